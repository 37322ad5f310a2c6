"""`messages tally`: each recipient's answer to a change notice, or to any other request."""

import threading
from typing import NamedTuple

from msgspec import Struct, structs

from workspace_tool.change.consumers import provider_key, unreachable_finding, update_command
from workspace_tool.change.notice import NoticeState, working_folder
from workspace_tool.change.release.advice import advise
from workspace_tool.change.release.answers import (
    IN_PROGRESS,
    SIGNED_OFF,
    TallyRow,
    find_group_of,
    member_row,
    thread_row,
)
from workspace_tool.change.release.assessment import Dependant, assess
from workspace_tool.change.release.model import Release, release_of_notice
from workspace_tool.change.release.requests import Requests, add_notice, find_requests
from workspace_tool.change.release.rules import Basis, State
from workspace_tool.change.testing.results import Verdict
from workspace_tool.core.context import Context
from workspace_tool.messages.storage.groups import Group
from workspace_tool.messages.storage.ids import IdIndex, parse_id
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.wait import poll
from wsctl_graph.model import Infer
from wsctl_graph.router import Route
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import pluralize


class IndirectRow(Struct, frozen=True):
    """A repo that depends on the sender only through `via`, as `change status` judges it."""

    repo: str
    via: str
    state: State
    basis: Basis | None
    verdict: Verdict | None
    reason: str


class Tally(Report):
    """For a notice, `complete` means that every dependant is `ready` for the present files.

    It is false for a notice that was withdrawn, and while a repo that may be a consumer is unread.
    For any other request, it means that every recipient has signed off.
    """

    id: str
    subject: str
    complete: bool
    recipients: list[TallyRow]
    indirect: list[IndirectRow]
    withdrawn: bool = False


class Judged(NamedTuple):
    """A notice's tally, with the change that it is about and the facts about each dependant."""

    tally: Tally
    release: Release
    dependants: dict[str, Dependant]
    requests: Requests


def tally(
    context: Context,
    id: str,
    *,
    wait: float = 0,
    allow_untested: bool = False,
    infer: Infer = None,
    cancelled: threading.Event | None = None,
) -> Tally:
    """Sync, and tally the answers. Wait up to `wait` seconds for those that are still expected.

    Outside a repo, a full id names the repo to act as.
    """
    if context.current_repo is None and (origin := parse_id(id).origin):
        context = context.with_repo(context.scan.one(origin))
    for store in poll(context, wait, cancelled):
        ids = IdIndex(store.repo, store.threads)
        group = find_group_of(store, ids, id)
        result = _tally_answers(store, ids, group) if group else _tally_request(store, ids, id)
        if all(row.state not in IN_PROGRESS for row in result.recipients):
            break
    if group:
        tree = context.change_tree(infer)
        result = tally_group(tree, store, ids, group, allow_untested=allow_untested)
    result.findings = list(dict.fromkeys(result.findings + store.findings))
    return result


def is_answered(store: MailStore, ids: IdIndex, group: Group) -> bool:
    """Return whether all who were asked have signed off, whatever has changed since."""
    rows = _tally_answers(store, ids, group).recipients
    return all(row.state in (*SIGNED_OFF, "withdrawn") for row in rows)


def tally_group(
    tree: Context,
    store: MailStore,
    ids: IdIndex,
    group: Group,
    *,
    allow_untested: bool = False,
) -> Tally:
    """Tally a group from the threads that the store has. This only reads.

    A notice is compared with the checkout of the store's context.
    """
    if group.audience is None or group.withdrawal:
        return _tally_answers(store, ids, group)
    state = NoticeState(tree, store.context, group, working_folder(store.context))
    return judge_notice(store, ids, state, allow_untested=allow_untested).tally


def judge_notice(
    store: MailStore, ids: IdIndex, state: NoticeState, *, allow_untested: bool = False
) -> Judged:
    """Tally a notice that has not been withdrawn. This only reads."""
    group, answers = state.group, _list_answers(store, ids, state)
    consumers = [state.key_of(route) for route, _ in answers]
    indirect = state.consumers.indirect
    release = release_of_notice(state, [*filter(None, consumers), *(e.repo for e in indirect)])
    requests = find_requests(release, release.dependants)
    add_notice(requests, release, provider_key(state.tree, store.repo), store, ids, state)
    dependants, findings = assess(release, requests, allow_untested=allow_untested)

    rows = [
        _with_status(row, dependants[key], requests) if key else row
        for key, (_, row) in zip(consumers, answers, strict=True)
    ]
    is_comparable = state.is_comparable
    is_withdrawn = bool(rows) and all(row.state == "withdrawn" for row in rows)
    is_complete = (
        is_comparable
        and release.is_known
        and all(row.status or row.state in SIGNED_OFF for row in rows)
        and all(each.state == "ready" for each in dependants.values())
    )
    findings += _next_steps(state, rows, is_comparable=is_comparable) + state.consumers.findings
    result = Tally(
        id=group.id,
        subject=group.request.subject,
        complete=is_complete and not is_withdrawn,
        recipients=rows,
        indirect=[_indirect_row(each.via, dependants[each.repo], requests) for each in indirect],
        withdrawn=is_withdrawn,
        findings=list(dict.fromkeys(findings + release.unknown)),
    )
    return Judged(result, release, dependants, requests)


def _list_answers(
    store: MailStore, ids: IdIndex, state: NoticeState
) -> list[tuple[Route, TallyRow]]:
    """Return a row for each repo that was asked, and for each consumer that was not."""
    rows = []
    for recipient in state.recipients:
        route, row = state.route_of(recipient), member_row(store, ids, state.group, recipient)
        if row.state == "unreachable":
            if not state.is_consumer(recipient):
                continue
            row = _unasked_row(route)
        elif row.state in (*SIGNED_OFF, "declined") and state.is_current(recipient) is False:
            row = structs.replace(row, state="stale")
        rows.append((route, row))
    return rows + [(route, _unasked_row(route)) for route in state.unasked]


def _unasked_row(route: Route) -> TallyRow:
    return TallyRow(route.name, None, "unreachable" if route.verdict == "refused" else "new", None)


def _with_status(row: TallyRow, dependant: Dependant, requests: Requests) -> TallyRow:
    """Add the rule's result. Tests that pass with the present files renew a stale answer."""
    resolution = row.answer.resolution if row.answer else None
    is_renewed = row.state == "stale" and dependant.basis == "tests"
    return structs.replace(
        row,
        state=resolution if is_renewed and resolution else row.state,
        verdict=dependant.facts.verdict,
        status=dependant.state,
        basis=dependant.basis,
        reason=advise(dependant, requests).reason,
    )


def _indirect_row(via: str, each: Dependant, requests: Requests) -> IndirectRow:
    reason = advise(each, requests).reason
    return IndirectRow(each.repo, via, each.state, each.basis, each.facts.verdict, reason)


def _next_steps(state: NoticeState, rows: list[TallyRow], *, is_comparable: bool) -> list[Finding]:
    """Return findings that say how to ask those who have not been asked about these files."""
    sender, id = state.sender, state.group.id
    rows = [row for row in rows if row.status != "ready"]
    findings = [
        unreachable_finding(state.tree, sender, row.repo, id)
        for row in rows
        if row.state == "unreachable"
    ]
    problems = []
    if count := sum(row.state == "stale" for row in rows):
        problems.append(f"its files changed after {pluralize(count, 'answer')} to {id}")
    if count := sum(row.state == "new" for row in rows):
        problems.append(f"{pluralize(count, 'consumer')} did not get {id}")
    if not is_comparable:
        problems.append(f"its files cannot be compared with those that {id} was about")
    if problems:
        hint = Hint("Ask again with ", update_command(sender, id), ".")
        message = ", and ".join(problems)
        findings.append(Finding("notice-outdated", "warning", sender.repo.id, message, hint))
    return findings


def _tally_answers(store: MailStore, ids: IdIndex, group: Group) -> Tally:
    """Tally those who were asked, by their answers alone."""
    rows = [member_row(store, ids, group, recipient) for recipient in group.latest_recipients]
    return _with_rows(group.id, group.request.subject, rows, is_withdrawn=bool(group.withdrawal))


def _tally_request(store: MailStore, ids: IdIndex, id: str) -> Tally:
    thread = ids.find(id, prefer=lambda thread: thread.side == "asker").thread
    request = store.threads.request(thread)
    if thread.side != "asker" or not thread.peer or request is None:
        message = f"{id} is not a request that {store.repo.id} sent to another repo."
        raise BadInput("usage", message, Hint(wsctl("messages sent"), " lists those."))
    row = thread_row(store, ids, request.target_repo or thread.peer, thread)
    is_withdrawn = thread.resolution == "withdrawn"
    return _with_rows(ids.of_thread(thread), request.subject, [row], is_withdrawn=is_withdrawn)


def _with_rows(id: str, subject: str, rows: list[TallyRow], *, is_withdrawn: bool) -> Tally:
    complete = not is_withdrawn and all(row.state in SIGNED_OFF for row in rows)
    return Tally(id, subject, complete, rows, [], is_withdrawn)
