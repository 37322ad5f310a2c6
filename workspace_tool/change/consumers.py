"""Work out whom a change notice is for. Announcing and tallying both ask here, so they agree."""

from collections.abc import Sequence

from msgspec import Struct

from workspace_tool.change.model import Change
from workspace_tool.change.spared import follow
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import find_gaps
from workspace_tool.messages.storage.groups import Audience
from wsctl_graph.dependencies.affected import AffectedRepo, find_affected
from wsctl_graph.dependencies.graph import with_requirements
from wsctl_graph.network import Graph, keys_by_path
from wsctl_graph.router import Route
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.errors import NotFound, did_you_mean
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, SuggestedCommand, wsctl
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.info import RepoInfo


class Indirect(Struct, frozen=True):
    """A repo that depends on the sender only through `via`, and so gets no notice."""

    repo: str
    via: str


class Consumers(Struct, frozen=True):
    """The repos that a notice concerns, and what could not be read in the tree."""

    routes: list[Route]
    """A route from the provider to each direct consumer. It may be refused, or held."""
    indirect: list[Indirect]
    findings: list[Finding]


def provider_key(tree: Context, repo: RepoInfo) -> str:
    """Return a repo's key in the dependency graph. Raise `NotFound` if the scan missed it."""
    key = keys_by_path(tree.dependencies).get(repo.path)
    if key is None or tree.dependencies.nodes[key]["kind"] != "repo":
        finding = tree.scan.unscanned_finding(repo.id, repo.path)
        raise NotFound("repo-unknown", f"{repo.id}: {finding.message}.", finding.full_hint)
    return key


def find_consumers(
    tree: Context, sender: Context, audience: Audience, change: Change | None
) -> Consumers:
    """Return the consumers of the sender's repo. Without a `change`, no files narrow them."""
    provider = provider_key(tree, sender.repo)
    graph = with_requirements(tree.dependencies, change.former_requirements if change else [])
    spared = _other_services(graph, provider, audience.services)
    narrowing = change if audience.by_files else None
    if narrowing:
        affected = follow(graph, [narrowing], tree.inference.scopes, spared).affected
        spared.update(map(normalize_name, narrowing.unchanged_services))
    else:
        affected = find_affected(graph, {provider: spared}, tree.inference.scopes)
    affected = [repo for repo in affected if repo.id != provider]
    routes = [_route_to(sender, graph, repo) for repo in affected if repo.distance == 1]
    if narrowing is None or narrowing.files:
        routes += _absent_consumers(sender, spared)
    distinct = {normalize_name(route.name): route for route in routes}
    indirect = [Indirect(repo.id, repo.via) for repo in affected if repo.distance > 1]
    gaps = find_gaps(tree, {sender.repo.path})
    return Consumers(list(distinct.values()), indirect, gaps.findings)


def require_known_services(tree: Context, repo: RepoInfo, named: Sequence[str]) -> None:
    """Raise `NotFound` unless the repo provides each of these services or packages."""
    known = _services(tree.dependencies, provider_key(tree, repo))
    for name in named:
        if normalize_name(name) not in known:
            hint = Hint(
                did_you_mean(name, known.values()), wsctl("deps list"), " shows the services."
            )
            raise NotFound("service-unknown", f"{repo.id} has no service '{name}'.", hint)


def update_command(sender: Context, notice: str) -> SuggestedCommand:
    """Return the command that asks a notice's stale and new consumers."""
    return wsctl("messages announce --update", notice, folder=sender.cwd)


def unreachable_finding(tree: Context, sender: Context, consumer: str, notice: str) -> Finding:
    """Explain why a consumer cannot get a notice, with the commands that declare it."""
    route = sender.router.route(sender.repo, consumer)
    cause = route_finding(route, sender.router)
    node = tree.dependencies.nodes.get(consumer, {})
    declare = wsctl("peers add", consumer, folder=sender.repo.path)
    if node.get("kind") == "plain":
        reason = "it is not adopted"
        steps = Hint("Run ", wsctl("init", folder=node["info"].path), " and ", declare, ".")
    elif cause:
        reason, steps = cause.message, cause.full_hint
    else:
        reason, steps = "it could not be reached", Hint("It can be reached now.")
    message = f"{consumer} has not been notified: {reason}"
    hint = Hint(steps, " Then run ", update_command(sender, notice), ".")
    return Finding("consumer-unreachable", "warning", sender.repo.id, message, hint)


def _services(graph: Graph, provider: str) -> dict[str, str]:
    declared = (d for d in graph.nodes[provider]["info"].declarations if d.kind == "provides")
    used = (name for edge in graph.pred[provider].values() for name in edge["services"])
    names = [*(declaration.service for declaration in declared), *used]
    return {normalize_name(name): name for name in names if name}


def _other_services(graph: Graph, provider: str, named: Sequence[str]) -> set[str]:
    return _services(graph, provider).keys() - map(normalize_name, named) if named else set()


def _route_to(sender: Context, graph: Graph, consumer: AffectedRepo) -> Route:
    """Return the route to a consumer, under the name by which the sender declares it, if any."""
    node = graph.nodes[consumer.id]
    name = node["info"].id if node["kind"] == "repo" else consumer.id
    if len(sender.scan.by_name(name)) > 1:
        routes = sender.router.routes(sender.repo)
        declared = (r.name for r in routes if r.target and r.target.path == node["info"].path)
        name = next(declared, consumer.id)
    return sender.router.route(sender.repo, name)


def _absent_consumers(sender: Context, spared: set[str]) -> list[Route]:
    """Return the routes to declared consumers that cannot be found. Their notices are held."""
    return [
        route
        for route in sender.router.routes(sender.repo)
        if route.target is None and not route.is_external
        if any(
            declared.kind == "provides" and normalize_name(declared.service) not in spared
            for declared in route.declarations
        )
    ]
