"""Routing rules: a send along each declared route must be deliverable."""

from collections.abc import Iterator

from msgspec import structs

from workspace_tool.audit.fixes import FixPlan
from workspace_tool.audit.rule import Fix, Rule, ScopedFinding
from workspace_tool.core.context import Context
from wsctl_graph.router import declared_name
from wsctl_graph.routes.errors import route_finding
from wsctl_graph.routes.queries import broken_routes
from wsctl_graph.unadopted import adoption_hints
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo import edits
from wsctl_manifests.repo.declarations import Declaration, relative_path
from wsctl_manifests.repo.info import RepoInfo


def repoint(plan: FixPlan, item: ScopedFinding, declared: Declaration, target: RepoInfo) -> None:
    """Plan to replace a declared path with the relative path to `target`."""
    repo = plan.latest(item.repos[0])
    path = relative_path(target.path, repo.path)
    if path != declared.path and target.path != repo.path and not plan.is_replaced(repo, declared):
        with plan.batch.attempt(repo) as changes:
            edits.repoint(changes, declared, path)
            plan.replace(repo, declared, structs.replace(declared, path=path))
            message = f"change the path to {target.id} from {declared.path} to {path}"
            plan.record(item.finding.code, repo, message)


def _broken(tree: Context) -> Iterator[ScopedFinding]:
    adoption = adoption_hints(tree.scan)
    for route in broken_routes(tree.graph):
        finding = route_finding(route, tree.router)
        assert finding
        if route.status == "target-unresolved":
            finding = finding.with_hint(adoption.get(normalize_name(route.name), finding.full_hint))
        yield ScopedFinding(finding, [route.source], route)


def _follow_move(plan: FixPlan, item: ScopedFinding) -> None:
    assert item.route
    for declared in item.route.broken_paths:
        matches = plan.tree.scan.by_name(declared_name(declared))
        if len(matches) == 1:
            repoint(plan, item, declared, matches[0])


def _add_inbox(plan: FixPlan, item: ScopedFinding) -> None:
    assert item.route
    assert item.route.target
    target = item.route.target
    with plan.batch.attempt(target) as changes:
        if target not in plan.tree.scan:
            message = f"{target.path} is outside the tree, so no inbox was created."
            hint = Hint("Create it with ", wsctl("init", folder=target.path), ".")
            raise Refused("folder-outside", message, hint)
        edits.add_inbox(changes, target.paths)
        plan.record(item.finding.code, target, "create its inbox")


_FOLLOW_MOVE = Fix("Updates the path, if exactly one repo in the tree has the name.", _follow_move)

RULES = (
    Rule(
        "target-unresolved",
        "error",
        "A declaration names a repo, and none in the tree has that id or alias. Sends are held.",
        "Correct the name, clone the repo into the tree, adopt it with `wsctl init`, or specify "
        "its path with `wsctl peers add ID PATH`. If it lies deep in the tree, raise "
        "`scan.max_depth`. If it is not a repo at all, list it in `routing.external`.",
        _broken,
    ),
    Rule(
        "target-ambiguous",
        "error",
        "A declaration names several repos at once. Sends are held, since wsctl does not guess.",
        "Use distinct ids for the repos, or pick one with `wsctl peers add ID PATH`.",
        _broken,
    ),
    Rule(
        "target-unreachable",
        "error",
        "A declared path does not exist, is not accessible, or is written for another operating "
        "system. Sends are held.",
        "Restore the repo, or set the path again with `wsctl peers add ID PATH`.",
        _broken,
        _FOLLOW_MOVE,
    ),
    Rule(
        "target-not-prd",
        "error",
        "A declared path exists, but has no `.prd_plugin/`. Sends are held.",
        "Run `wsctl init` in that folder, or correct the path.",
        _broken,
        _FOLLOW_MOVE,
    ),
    Rule(
        "target-id-mismatch",
        "error",
        "A declared path leads to a repo that has a different id from the declared one. "
        "Sends are held, so that they do not reach the wrong repo.",
        "Correct the path or the name. If the repo was renamed, add the old id to its "
        "`repository.aliases`.",
        _broken,
        _FOLLOW_MOVE,
    ),
    Rule(
        "target-no-inbox",
        "error",
        "The target has no `.prd_plugin/inbox/`, which a sender never creates. Sends are held.",
        "Run `wsctl init` in the target, and commit what it writes.",
        _broken,
        Fix("Creates the inbox, if the target is in the tree.", _add_inbox),
    ),
    Rule(
        "target-unreadable",
        "error",
        "The target's manifest or config is broken, so its id and its accept policy are "
        "unknown. Sends are held.",
        "Correct the target's file. `wsctl audit identity` shows the line.",
        _broken,
    ),
    Rule(
        "mutual-required",
        "error",
        'The target has `"accept": "mutual"`, or the tree has `routing.require_mutual`, and the '
        "target does not declare the sender. Sends are refused.",
        "If its owner agrees, run `wsctl peers add SENDER` in the target.",
        _broken,
    ),
)
