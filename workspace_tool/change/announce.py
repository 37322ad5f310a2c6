"""`messages announce`: tell each direct consumer about a change, as a request that it answers."""

from collections.abc import Sequence

from msgspec import UNSET

from workspace_tool.change.consumers import (
    Indirect,
    find_consumers,
    provider_key,
    require_known_services,
    unreachable_finding,
)
from workspace_tool.change.model import Change, read_change
from workspace_tool.change.notice import NoticeState, version_of, working_folder
from workspace_tool.change.release.answers import find_group_of
from workspace_tool.core.context import Context
from workspace_tool.core.secrets import check_for_secrets
from workspace_tool.core.validation import validate_body
from workspace_tool.messages.broadcast import Broadcast, RecipientResult, ask_again, broadcast
from workspace_tool.messages.compose import assign_uid, compose, find_by_key
from workspace_tool.messages.reply import time_after
from workspace_tool.messages.storage import packages
from workspace_tool.messages.storage.groups import Audience, Group, Update
from workspace_tool.messages.storage.ids import IdIndex
from workspace_tool.messages.storage.packages import NOTICE_KIND, Priority
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.routing import check_sender
from workspace_tool.messages.transport.sync import ready_to_write
from wsctl_graph.model import Infer
from wsctl_graph.router import Route
from wsctl_manifests.base.errors import BadInput, NotFound, Refused, did_you_mean
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.repo.git_layout import find_layout

MAX_FILES = 200


class Announced(Report):
    """The notice's id, which is None if nobody had to be told, and its outcome for each consumer.

    `indirect` lists the repos that depend on this one only through others. They get no notice.
    If the notice was `updated`, `recipients` has only those that were asked again.
    """

    id: str | None
    recipients: list[RecipientResult]
    indirect: list[Indirect]
    dry_run: bool = False
    repeated: bool = False
    updated: bool = False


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
    allow_secret: bool = False,
) -> Announced:
    """Notify all direct consumers, or those of `services`, or those affected `since` a commit."""
    request = compose(
        context, subject=subject, body=body, kind=NOTICE_KIND, priority=priority, refs=(), key=key
    )
    findings = check_sender(context)
    tree = context.change_tree(infer)
    require_known_services(tree, context.repo, services)
    change = _read_change(tree, context, since)
    audience = Audience(list(services), by_files=since is not None)
    consumers = find_consumers(tree, context, audience, change)
    if change:
        findings += change.findings
        request.change = as_mail_field(change, services)
    findings += check_for_secrets(request, "the notice", allow=allow_secret, repo=context.repo.id)
    assign_uid(context, request)
    store = MailStore(context, "add")
    result = Announced(None, [], consumers.indirect, dry_run)
    if consumers.routes or find_by_key(store, request):
        version = version_of(tree, working_folder(context))
        sent = broadcast(
            store, request, consumers.routes, audience=audience, version=version, dry_run=dry_run
        )
        result.id, result.recipients, result.repeated = (
            sent.group.id,
            sent.recipients,
            sent.repeated,
        )
        findings += _unreachable(tree, context, sent)
    elif since is None and change and change.is_base_head:
        message = "nothing was compared, so the users of a package that was removed are not known"
        hint = "If one was removed or renamed, say what to compare with, such as --since v1.2.0."
        findings.append(Finding("base-is-head", "warning", context.repo.id, message, hint))
    result.findings = list(dict.fromkeys(findings + consumers.findings + store.findings))
    return result


def update_notice(
    context: Context,
    id: str,
    *,
    to: Sequence[str] = (),
    body: str | None = None,
    infer: Infer = None,
    dry_run: bool = False,
    allow_secret: bool = False,
) -> Announced:
    """Ask again under the same notice: those in `to`, or all not yet asked about these files."""
    body = None if body is None else validate_body(body)
    findings = check_for_secrets(body, "the update", allow=allow_secret, repo=context.repo.id)
    findings += check_sender(context)
    tree, store = context.change_tree(infer), MailStore(context, "add")
    with ready_to_write(store, dry_run=dry_run):
        group = _notice_to_update(store, id)
        state = NoticeState(tree, context, group, working_folder(context))
        routes = _named_routes(state, to) if to else state.routes_to_ask()
        services = group.audience.services if group.audience else []
        update = Update(
            created_at=time_after(store, store.threads.of_group(group)),
            body=body,
            change=as_mail_field(state.change, services) if state.change else None,
            version=version_of(tree, state.folder),
        )
        sent = ask_again(store, group, update, routes, dry_run=dry_run)
    findings += _unreachable(tree, context, sent) + state.consumers.findings + store.findings
    result = Announced(group.id, sent.recipients, state.consumers.indirect, dry_run, updated=True)
    result.findings = list(dict.fromkeys(findings))
    return result


def _notice_to_update(store: MailStore, id: str) -> Group:
    group = find_group_of(store, IdIndex(store.repo, store.threads), id)
    if group is None or group.audience is None:
        message = f"{id} is not a change notice that {store.repo.id} sent."
        raise BadInput(
            "usage", message, Hint(wsctl("messages sent"), " lists each request and its notice.")
        )
    if group.withdrawal:
        message = f"{group.id} was withdrawn, so it cannot be updated."
        raise Refused("request-withdrawn", message, "Announce the change anew.")
    return group


def _named_routes(state: NoticeState, names: Sequence[str]) -> list[Route]:
    routes = {}
    for name in names:
        route = state.route_named(name)
        if route is None:
            known = [each.name for each in state.routes()]
            hint = Hint(did_you_mean(name, known), wsctl("deps list"), " shows the consumers.")
            raise NotFound("repo-unknown", f"{state.group.id} has no consumer '{name}'.", hint)
        routes[route.name] = route
    return list(routes.values())


def _unreachable(tree: Context, context: Context, sent: Broadcast) -> list[Finding]:
    return [
        unreachable_finding(tree, context, each.repo, sent.group.id)
        for each in sent.recipients
        if each.outcome == "unreachable"
    ]


def _read_change(tree: Context, context: Context, since: str | None) -> Change | None:
    """Return what git says has changed. It is an error if git cannot tell only with `since`."""
    try:
        return read_change(tree, provider_key(tree, context.repo), working_folder(context), since)
    except BadInput:
        if since is not None:
            raise
        return None


def as_mail_field(change: Change, named: Sequence[str]) -> packages.Change:
    """Return what a notice says about a change. `named` are the services that it is for."""
    layout = find_layout(change.folder) if change.folder != change.path else None
    return packages.Change(
        base=change.base,
        head=change.head,
        dirty=change.dirty,
        services=list(named) or change.services,
        files=change.files[:MAX_FILES],
        more_files=max(0, len(change.files) - MAX_FILES),
        worktree=layout.worktree_name if layout and change.dirty else UNSET,
    )
