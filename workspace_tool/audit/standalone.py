"""Audit one checkout without its siblings, optionally against an export of the whole tree."""

import os
import posixpath
from collections.abc import Iterator

import msgspec
from msgspec import Struct

from workspace_tool.audit.rule import ScopedFinding
from workspace_tool.audit.rules.declarations import ONE_SIDED
from workspace_tool.audit.rules.drift import alias_finding
from workspace_tool.core.context import Context
from wsctl_graph.router import Route, declared_name
from wsctl_graph.routes.queries import declared_routes
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.findings import Finding, Severity
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.document import read_bytes, text_of
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.repo.paths import self_and_parents

_MAX_EXPORT_BYTES = 64 * 2**20
_NEED_SIBLINGS = frozenset(
    {"workspace-undeclared", "substrate-unstated", "repo-unadopted"}
    | {"delivery-held", "delivery-unacknowledged", "mailbox-orphaned", "reply-uncollected"}
)


class _Node(Struct):
    id: str
    kind: str
    repo: str
    path: str | None = None
    aliases: list[str] = []


class _Edge(Struct):
    source: str
    target: str
    declared_by: list[str]


class _ExportFile(Struct):
    nodes: list[_Node]
    edges: list[_Edge]


class TreeExport:
    """The repos and routes in a file that `graph export --format json` wrote."""

    def __init__(self, path: str) -> None:
        hint = Hint("Write one at the tree's root with ", wsctl("graph export -o map.json"), ".")
        try:
            export = msgspec.json.decode(
                text_of(read_bytes(path, _MAX_EXPORT_BYTES)), type=_ExportFile
            )
        except FileNotFoundError:
            raise BadInput("file-invalid", f"{path} does not exist.", hint) from None
        except (ParseError, msgspec.DecodeError, RecursionError) as error:
            raise BadInput(
                "file-invalid", f"{path} is not an export of routes: {error}.", hint
            ) from None
        self.nodes = [node for node in export.nodes if node.kind in ("repo", "outside", "external")]
        self.declarations = {
            (e.source, e.target): e.declared_by for e in export.edges if e.declared_by
        }

    def named(self, name: str) -> list[_Node]:
        """Return the nodes with an id, or if there are none, those with that alias."""
        key = normalize_name(name)
        by_id = [node for node in self.nodes if normalize_name(node.repo) == key]
        return by_id or [node for node in self.nodes if key in map(normalize_name, node.aliases)]

    def targets_of(self, route: Route, source: _Node | None) -> list[_Node]:
        """Resolve a route as the tree would: by a declared path, or else by its name."""
        for declared in route.declarations:
            if declared.path and source and source.path:
                path = posixpath.normpath(posixpath.join(source.path, declared.path))
                if found := [node for node in self.nodes if node.path == path]:
                    return found
        return self.named(declared_name(route.declarations[0]))


def checkout_only(context: Context) -> Context:
    """Return a context whose tree is the git checkout around the current folder."""
    tops = (up for up in self_and_parents(context.cwd) if os.path.exists(os.path.join(up, ".git")))
    top = next(tops, None)
    if top and (tree := context.with_root(top)).scan.repos:
        return tree
    return context.with_root(context.repo.path)


def needs_siblings(tree: Context, item: ScopedFinding) -> bool:
    """Return whether a finding could be an effect of the other repos' absence."""
    return item.finding.code in _NEED_SIBLINGS or bool(item.route and _leaves(tree, item.route))


def check_outgoing(tree: Context, export: TreeExport | None) -> Iterator[ScopedFinding]:
    """Check the routes that leave the checkout, as far as that is possible."""
    for route in declared_routes(tree.graph):
        if _leaves(tree, route) and not route.is_external:
            findings = [*_absolute_paths(route), *(_against(route, export) if export else ())]
            yield from (ScopedFinding(finding, [route.source]) for finding in findings)
    for repo in tree.scan.repos if export else ():
        assert export
        for node in export.named(repo.id)[:1]:
            targets = {
                t.id for route in tree.router.routes(repo) for t in export.targets_of(route, node)
            }
            for (source, target), kinds in export.declarations.items():
                is_sibling = not tree.scan.by_name(source)
                if (
                    target == node.id
                    and source not in targets
                    and is_sibling
                    and "hub" not in kinds
                ):
                    message = f"{source} declares it, but it does not declare {source}"
                    hint = f"To make it mutual, name {source} under `provides` or `consumes`."
                    finding = Finding(ONE_SIDED, "info", repo.id, message, hint, repo.manifest.file)
                    yield ScopedFinding(finding, [repo])


def _leaves(tree: Context, route: Route) -> bool:
    if route.status == "target-ambiguous":
        return False
    return route.target is None or route.target not in tree.scan


def _absolute_paths(route: Route) -> Iterator[Finding]:
    for declared in route.declarations:
        if declared.is_absolute:
            message = f"the path to {route.name}, {declared.path}, works on one machine only"
            hint = "Make it relative to the repo."
            yield Finding(
                "peer-path-absolute",
                "warning",
                route.source.id,
                message,
                hint,
                declared.file,
                declared.line,
            )


def _against(route: Route, export: TreeExport) -> Iterator[Finding]:
    def finding(code: str, severity: Severity, message: str, hint: str) -> Finding:
        at = route.declarations[0]
        return Finding(code, severity, route.source.id, message, hint, at.file, at.line)

    own = (
        node
        for name in (route.source.id, *route.source.manifest.aliases)
        for node in export.named(name)
    )
    source = next(own, None)
    targets = export.targets_of(route, source)
    if not targets:
        hint = did_you_mean(route.name, (node.repo for node in export.nodes))
        message = f"it declares {route.name}, and the export has no repo of that name"
        yield finding("target-unresolved", "error", message, f"{hint}If it is new, export again.")
    elif len(targets) > 1:
        message = f"it declares {route.name}, and the export has {len(targets)} repos of that name"
        yield finding("target-ambiguous", "error", message, "Declare the right one by its path.")
    elif (target := targets[0]).kind == "repo":
        for declared in route.declarations:
            is_old = normalize_name(declared.name) in map(normalize_name, target.aliases)
            if is_old and declared.kind in ("consumes", "provides"):
                hint = f"Write {target.repo} instead."
                yield alias_finding(route, declared, target.repo).with_hint(hint)
        is_mutual = source and (target.id, source.id) in export.declarations
        if not is_mutual and "hub" not in route.declared_by:
            message = f"it declares {route.name}, which does not declare it"
            yield finding(
                ONE_SIDED, "info", message, f"To make it mutual, declare it in {route.name}."
            )
