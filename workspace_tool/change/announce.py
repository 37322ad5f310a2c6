"""`messages announce`: tell each direct consumer about a change, as a request that it answers."""

from collections.abc import Sequence

from msgspec import UNSET

from workspace_tool.change.repo_change import RepoChange, read_change
from workspace_tool.change.tally import unreachable_finding
from workspace_tool.core.context import Context
from workspace_tool.map.graph_selection import Infer, load_graph
from workspace_tool.messages.broadcast import RecipientResult, broadcast
from workspace_tool.messages.compose import assign_uid, compose, find_by_key
from workspace_tool.messages.storage.groups import Indirect
from workspace_tool.messages.storage.packages import Change, Priority
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.routing import check_sender
from wsctl_graph.dependencies.affected import find_affected
from wsctl_graph.network import Graph
from wsctl_graph.queries import dependency_graph
from wsctl_graph.routes.router import Route
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.findings import Finding, Report, first_error
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.git_layout import find_layout

NOTICE_KIND = "change"
MAX_FILES = 200


class Announced(Report):
    """The notice's id, which is None if nobody had to be told, and its outcome for each consumer.

    `indirect` lists the repos that depend on this one only through others. They get no notice.
    """

    id: str | None
    recipients: list[RecipientResult]
    indirect: list[Indirect]
    dry_run: bool = False
    repeated: bool = False


def announce(
    context: Context,
    *,
    subject: str,
    body: str,
    services: Sequence[str] = (),
    since: str | None = None,
    priority: Priority = "normal",
    key: str | None = None,
    infer: Infer = None,
    dry_run: bool = False,
) -> Announced:
    """Notify all direct consumers, or those of `services`, or those affected `since` a commit."""
    request = compose(
        context, subject=subject, body=body, kind=NOTICE_KIND, priority=priority, refs=(), key=key
    )
    findings = check_sender(context)
    view = load_graph(context.without_repo(), infer=infer)
    provider = _node_of(context, view.graph)
    change = _read_change(context, provider, since, findings)
    spared = _spared_services(view.graph, provider, services, change if since else None)
    is_unchanged = since and change and not change.files
    affected = [] if is_unchanged else find_affected(view.graph, {provider: spared})
    direct = [repo.id for repo in affected if repo.distance == 1 and repo.id != provider]
    indirect = [Indirect(r.id, r.via) for r in affected if r.distance > 1 and r.id != provider]
    routes = [_route_to(context, view.graph, consumer) for consumer in direct]
    routes += [] if is_unchanged else _absent_consumers(context, spared)
    if change:
        request.change = _as_field(context, change, services)
    assign_uid(context, request)
    store = MailStore(context, "add")
    result = Announced(None, [], indirect, dry_run, findings=findings + view.findings)
    if routes or find_by_key(store, request):
        sent = broadcast(
            store,
            request,
            routes,
            indirect=indirect,
            unreadable=_unreadable_repos(context, routes),
            may_grow=True,
            dry_run=dry_run,
        )
        result.id, result.recipients, result.repeated = (
            sent.group.id,
            sent.recipients,
            sent.repeated,
        )
        unreachable = (each.repo for each in sent.recipients if each.outcome == "unreachable")
        result.findings += [unreachable_finding(context, repo, sent.group) for repo in unreachable]
    result.findings = list(dict.fromkeys(result.findings + store.findings))
    return result


def _node_of(context: Context, graph: Graph) -> str:
    for key, node in graph.nodes(data=True):
        if node["kind"] == "repo" and node["info"].path == context.repo.path:
            return key
    finding = context.scan.unscanned_finding(context.repo)
    raise NotFound("repo-unknown", f"{context.repo.id}: {finding.message}.", finding.hint)


def _read_change(
    context: Context, key: str, since: str | None, findings: list[Finding]
) -> RepoChange | None:
    """Return what git says has changed. It is an error if git cannot tell only with `since`."""
    folder = context.checkout.folder if context.checkout else context.repo.path
    try:
        change, warnings = read_change(key, folder, since)
    except BadInput:
        if since:
            raise
        return None
    findings += warnings
    return change


def _spared_services(
    graph: Graph, provider: str, named: Sequence[str], change: RepoChange | None
) -> set[str]:
    """Return the services whose consumers need no notice."""
    edges = dependency_graph(graph).pred[provider].values()
    used = {normalize_name(name): name for edge in edges for name in edge["services"]}
    declared = (
        d.service for d in graph.nodes[provider]["info"].declarations if d.kind == "provides"
    )
    known = {normalize_name(name): name for name in declared if name} | used
    for name in named:
        if normalize_name(name) not in known:
            hint = did_you_mean(name, known.values()) + "`wsctl deps list` shows the services."
            raise NotFound("service-unknown", f"{provider} has no service '{name}'.", hint)
    others = known.keys() - map(normalize_name, named) if named else set()
    return others.union(change.unchanged_services if change else ())


def _route_to(context: Context, graph: Graph, consumer: str) -> Route:
    """Return the route to a consumer, under the name by which this repo declares it, if any."""
    info = graph.nodes[consumer]["info"]
    name = info.id if graph.nodes[consumer]["kind"] == "repo" else consumer
    if len(context.scan.by_name(name)) > 1:
        routes = context.router.routes(context.repo)
        name = next((r.name for r in routes if r.target and r.target.path == info.path), consumer)
    return context.router.route(context.repo, name)


def _absent_consumers(context: Context, spared: set[str]) -> list[Route]:
    """Return the routes to declared consumers that cannot be found. Their notices are held."""
    unaffected = set(map(normalize_name, spared))
    return [
        route
        for route in context.router.routes(context.repo)
        if route.target is None and not route.is_external
        if any(
            d.kind == "provides" and normalize_name(d.service) not in unaffected
            for d in route.declarations
        )
    ]


def _unreadable_repos(context: Context, routes: Sequence[Route]) -> list[str]:
    """Return the repos that get no notice, but whose broken files may declare a dependency."""
    reached = {context.repo.path, *(route.target.path for route in routes if route.target)}
    others = (repo for repo in context.scan.repos if repo.path not in reached)
    return sorted(repo.id for repo in others if first_error(repo.file_findings))


def _as_field(context: Context, change: RepoChange, named: Sequence[str]) -> Change:
    checkout = context.checkout
    is_main = checkout is None or checkout.folder == context.repo.path
    layout = find_layout(checkout.folder) if checkout and not is_main else None
    return Change(
        base=change.base,
        head=change.head,
        dirty=change.dirty,
        services=list(named) or change.services,
        files=change.files[:MAX_FILES],
        more_files=max(0, len(change.files) - MAX_FILES),
        worktree=layout.worktree_name if layout and change.dirty else UNSET,
    )
