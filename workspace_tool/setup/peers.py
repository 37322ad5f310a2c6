"""`wsctl peers`: list and edit the declarations under `requests.peers`."""

import itertools
import os
from collections.abc import Sequence

from msgspec import Struct, structs

from workspace_tool.audit.pin import check_id
from workspace_tool.core.context import Context
from workspace_tool.core.repo_names import find_repo, typed_folder
from wsctl_graph.router import Route, Status, declared_name
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.errors import BadInput, NotFound, Refused, did_you_mean
from wsctl_manifests.base.findings import Finding, Report, first_error
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.repo import edits
from wsctl_manifests.repo.declarations import Kind, relative_path
from wsctl_manifests.repo.info import RepoInfo


class Peer(Struct, frozen=True):
    """One entry of `requests.peers`. `path` is the value as written."""

    id: str
    path: str | None
    status: Status
    mutual: bool


class PeerList(Report):
    """A repo's peers."""

    repo: str
    peers: list[Peer]


class PeerAdded(Report):
    """The result of `peers add`."""

    repo: str
    id: str
    path: str
    dry_run: bool
    changes: list[FileChange]


class PeerRemoved(Report):
    """The result of `peers remove`. The route remains if `still_declared_by` is not empty."""

    repo: str
    id: str
    still_declared_by: list[Kind]
    dry_run: bool
    changes: list[FileChange]


class Connected(Report):
    """The result of `peers connect`."""

    root: str
    repos: list[str]
    dry_run: bool
    changes: list[FileChange]


def list_peers(context: Context) -> PeerList:
    """List the current repo's peers and the status of each route."""
    repo = context.repo
    routes = [route for route in context.router.routes(repo) if "peers" in route.declared_by]
    peers = [
        Peer(declared_name(declared), declared.path or None, route.status, route.mutual)
        for route in routes
        for declared in route.declarations
        if declared.kind == "peers"
    ]
    return PeerList(repo.id, peers, findings=repo.file_findings + _warnings(context, routes))


def add_peer(
    context: Context, name: str, path: str | None = None, *, dry_run: bool = False
) -> PeerAdded:
    """Declare a peer. With no `path`, the repo is looked up by its name."""
    repo, name = context.repo, name.strip()
    if path:
        target = _repo_at(context, name, path)
    else:
        declared = context.router.route(repo, name).target
        target = declared or find_repo(context, name)
        name = name if declared and not declared.answers_to(name) else target.id
    check_id(name)
    if target is repo:
        raise BadInput(
            "declaration-self", f"{repo.id} cannot be its own peer.", "Name another repo."
        )
    changes, written_path = Changes(context.root), relative_path(target.path, repo.path)
    if not _has_working_path(context.router.route(repo, name), target):
        edits.add_peer(changes, repo, name, written_path)
    written = changes.finish(dry_run=dry_run)
    findings = []
    if not dry_run:
        after = context.reloaded()
        findings = _warnings(after, [after.router.route(after.repo, name)])
    return PeerAdded(repo.id, name, written_path, dry_run, written, findings=findings)


def remove_peer(context: Context, name: str, *, dry_run: bool = False) -> PeerRemoved:
    """Remove a peer from the config, under all of its names."""
    repo = context.repo
    route = context.router.route(repo, name)
    peers = [declared for declared in repo.declarations if declared.kind == "peers"]
    to_remove = [declared for declared in peers if declared in route.declarations]
    if not to_remove:
        if error := first_error(repo.config.findings):
            raise BadInput(error.code, error.describe(), error.hint)
        hint: str = Hint(
            did_you_mean(name, map(declared_name, peers)), "See ", wsctl("peers list"), "."
        )
        if other := next((declared for declared in route.declarations if declared.file), None):
            hint = f"It is declared as {other.kind} at {other.file}:{other.line}; edit that."
        raise NotFound("peer-unknown", f"{repo.id} has no peer '{name}'.", hint)
    changes = Changes(context.root)
    for declared in reversed(to_remove):  # keeps the remaining list indexes valid
        edits.remove_declaration(changes, declared)
    remaining: list[Kind] = [kind for kind in route.declared_by if kind != "peers"]
    return PeerRemoved(repo.id, route.name, remaining, dry_run, changes.finish(dry_run=dry_run))


def connect(context: Context, names: Sequence[str], *, dry_run: bool = False) -> Connected:
    """Add the declarations that are missing between each pair of these repos."""
    tree = context.without_repo()
    repos = list(dict.fromkeys(find_repo(tree, name) for name in names))
    if len(repos) < 2:
        hint = Hint("For example: ", wsctl("peers connect storefront billing", complete=False), ".")
        raise BadInput("usage", "Name at least two different repos.", hint)
    changes = Changes(tree.root)
    for source, target in itertools.permutations(repos, 2):
        if not tree.router.declares(source, target):
            _check_name_is_free(tree, source, target, repos)
            edits.add_peer(changes, source, target.id, relative_path(target.path, source.path))
    written = changes.finish(dry_run=dry_run)
    findings = []
    if not dry_run:
        after = tree.without_repo()
        pairs = itertools.permutations((after.scan.one(repo.path) for repo in repos), 2)
        findings = _warnings(after, list(itertools.starmap(after.router.route_to, pairs)))
    return Connected(tree.root, [repo.id for repo in repos], dry_run, written, findings=findings)


def _repo_at(context: Context, name: str, path: str) -> RepoInfo:
    """Return the repo at a path relative to the current folder, or else to the current repo."""
    folders = [typed_folder(start, path) for start in (context.cwd, context.repo.path)]
    target = next(filter(None, map(context.scan.at, folders)), None)
    if target is None and any(map(os.path.isdir, folders)):
        adopt = wsctl("init .", folder=next(filter(os.path.isdir, folders)))
        hint = Hint("Adopt it first, with ", adopt, ".")
        raise NotFound("target-not-prd", f"{path} is not a repo.", hint)
    if target is None:
        raise NotFound("target-unreachable", f"There is no folder {path}.", "Check the path.")
    if target.manifest.id and not target.answers_to(name):
        message = f"{path} holds the repo '{target.id}', not '{name}'."
        raise BadInput("target-id-mismatch", message, "Use that id, or correct the path.")
    return target


def _has_working_path(route: Route, target: RepoInfo) -> bool:
    paths = [d for d in route.declarations if d.kind == "peers" and d.path and not d.is_absolute]
    return route.target is target and bool(paths) and not route.broken_paths


def _check_name_is_free(
    tree: Context, source: RepoInfo, target: RepoInfo, repos: list[RepoInfo]
) -> None:
    check_id(target.id)
    same_named = [other for other in repos if other.key == target.key and other is not source]
    for route in tree.router.routes(source):
        if route.target and any(normalize_name(d.name) == target.key for d in route.declarations):
            same_named.append(route.target)
    if conflict := next((other for other in same_named if other is not target), None):
        paths = " and ".join(tree.scan.relative(repo.path) for repo in (conflict, target))
        raise Refused(
            "identity-duplicate",
            f"{source.id} would refer to both {paths} as '{target.id}'.",
            Hint(
                "Change the id of one: ", wsctl("audit identity --pin PATH=ID", complete=False), "."
            ),
        )


def _warnings(context: Context, routes: list[Route]) -> list[Finding]:
    """Return a warning for each route that does not deliver yet. The edit itself succeeded."""
    found = filter(None, (route_finding(route, context.router) for route in routes))
    return [structs.replace(finding, severity="warning") for finding in found]
