"""`messages send`: file a request and deliver it."""

import os
from collections.abc import Sequence
from typing import Literal, cast

from workspace_tool.core.context import Context
from workspace_tool.core.validation import (
    validate_body,
    validate_choice,
    validate_line,
    validate_subject,
)
from workspace_tool.messages.storage.filenames import UID_LENGTH
from workspace_tool.messages.storage.packages import (
    Priority,
    Request,
    digest,
    folder_for,
    new_uid,
    precise_stamp,
    request_package,
    seal,
)
from workspace_tool.messages.storage.records import next_label, record_requests
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.storage.threads import display_id
from workspace_tool.messages.transport.delivery import process_outbox
from workspace_tool.messages.transport.remote import RemoteRepos
from workspace_tool.messages.transport.routing import (
    Scope,
    check_route,
    check_sender,
    choose_route,
    no_target_finding,
)
from workspace_tool.waking.ledger import will_wake
from workspace_tool.waking.watchers import remember_asker
from wsctl_graph.route_errors import route_finding
from wsctl_graph.router import Route
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.declarations import relative_path

MAX_REFS = 100
_KEY_PART = UID_LENGTH // 2
SendOutcome = Literal["delivered", "held", "local"]


class SendResult(Report):
    """What became of a request. `repeated` means that its key had been used, and nothing is new."""

    outcome: SendOutcome
    id: str
    target_repo: str | None
    dry_run: bool = False
    repeated: bool = False
    watched: bool = False
    """Whether a session in the target repo will be woken for it."""


def send(
    context: Context,
    *,
    subject: str,
    body: str,
    to: str | None = None,
    scope: Scope | None = None,
    kind: str = "request",
    priority: Priority = "normal",
    refs: Sequence[str] = (),
    key: str | None = None,
    dry_run: bool = False,
) -> SendResult:
    """File a request, and deliver it or hold it. A refusal writes nothing anywhere."""
    validate_choice(priority, Priority, "priority")
    validate_choice(scope, Scope, "scope")
    request = Request(
        id="",
        uid=new_uid(),
        subject=validate_subject(subject),
        body=validate_body(body),
        kind=validate_line(kind, "kind"),
        priority=priority,
        created_at=precise_stamp(context.clock()),
        origin_repo=context.repo.id,
        scope=scope,
        refs=_portable(context, refs),
        key=None if key is None else validate_line(key, "key"),
    )
    findings = check_sender(context)
    route = choose_route(context, to, scope, request.subject)
    if route:
        request.target_repo = route.name
        request.to_hub = route.declared_by == ["hub"]
    if request.key:
        # The first half finds the key among file names. The second lets the receiver drop a
        # repeat even after the sender has lost every trace of the first.
        content = request.origin_repo, request.target_repo or "", request.subject, request.body
        request.uid = digest(request.key, length=_KEY_PART) + digest(*content, length=_KEY_PART)
    request.origin_seal = seal(request.uid, context.repo.path)
    desk = MailStore(context)
    if route and not _first_with_key(desk, request):
        findings += check_route(context, route)
    elif route is None and scope is None:
        findings.append(no_target_finding(context))
    is_watched = bool(route and route.target and will_wake(route.target.paths, context.repo.id))
    if route and not dry_run:
        remember_asker(context.repo.paths, request.uid, context.env)
    result = _predict(desk, request, route) if dry_run else _commit(desk, request, route)
    result.watched = is_watched and result.outcome == "delivered"
    result.findings = findings + desk.findings
    return result


def _predict(desk: MailStore, request: Request, route: Route | None) -> SendResult:
    desk.requests_file.require_valid()
    first = _first_with_key(desk, request)
    if route and (finding := route_finding(route, desk.context.router)):
        desk.warnings.append(finding)
    request.id = next_label(desk, "REQ")
    outcome = "local" if route is None else "delivered" if route.status == "ok" else "held"
    result = _result(cast(SendOutcome, outcome), first or request)
    result.dry_run, result.repeated = True, first is not None
    return result


def _commit(desk: MailStore, request: Request, route: Route | None) -> SendResult:
    if not os.path.isdir(desk.write_paths.local):
        desk.requests_file.require_valid()  # before the first command makes any folder
    with desk.locked():
        desk.requests_file.require_valid()
        if first := _first_with_key(desk, request):
            return _repeat(desk, first)
        request.id = next_label(desk, "REQ")
        if route is None:
            desk.require_main()
            record_requests(desk, [request])
            return _result("local", request)
        neighbours = RemoteRepos(desk)
        if request.key and route.target:
            # We may have lost every trace of the first send. Its target has not.
            there = neighbours.of(route.target).folders
            earlier = there.inbox.get(request.uid)
            request = package.request if earlier and (package := there.read(earlier)) else request
        slot = desk.put("outbox", folder_for(route.name), request_package(request))
        outcome = process_outbox(desk, neighbours, [slot], is_new=not request.key)[slot.uid]
        targets = [route.target] if route.target else []
        neighbours.remember(targets, written_to=targets, replace=False)
    result = _result(cast(SendOutcome, outcome), request)
    if route.target and outcome == "delivered":
        # After a fresh clone our numbers start again, while the target still has the old ones.
        uid = neighbours.of(route.target).folders.first_with(request.origin_repo, request.id)
        result.id = display_id(request.origin_repo, request.id, request.uid, uid or request.uid)
    return result


def _first_with_key(desk: MailStore, request: Request) -> Request | None:
    """The earlier request with this key, if it says the same. If not, refuse."""
    if not request.key:
        return None
    threads, wanted = desk.threads, request.uid[:_KEY_PART]
    used = (t for t in threads.by_uid.values() if t.side == "asker" and t.uid.startswith(wanted))
    first = next((found for thread in used if (found := threads.request(thread))), None)
    if first and _content(first) != _content(request):
        raise Refused(
            "key-reused",
            f"The key '{request.key}' was used for {first.origin_repo}:{first.id}, which differs.",
            "Give each new request a key of its own.",
        )
    return first


def _content(request: Request) -> tuple[object, ...]:
    target = normalize_name(request.target_repo or "")
    return target, request.subject, request.body, request.kind, request.priority, request.refs


def _repeat(desk: MailStore, first: Request) -> SendResult:
    outcome: SendOutcome = "local"
    if first.target_repo:
        from workspace_tool.messages.transport.sync import sync_store

        sync_store(desk)
        outcome = "held" if desk.threads.by_uid[first.uid].delivery == "held" else "delivered"
    result = _result(outcome, first)
    result.repeated = True
    return result


def _result(outcome: SendOutcome, request: Request) -> SendResult:
    return SendResult(outcome, f"{request.origin_repo}:{request.id}", request.target_repo)


def _portable(context: Context, refs: Sequence[str]) -> list[str]:
    """Refs as paths from the repo, because they go into a tracked file."""
    if len(refs) > MAX_REFS:
        message = f"There are {len(refs)} refs; the limit is {MAX_REFS}."
        raise BadInput("ref-invalid", message, "Name their folder instead.")
    top = context.checkout.folder if context.checkout else context.cwd
    portable = []
    for ref in (validate_line(ref, "ref") for ref in refs):
        path = os.path.join(context.cwd, ref)
        is_file = os.path.isabs(ref) or os.path.exists(path)
        portable.append(relative_path(os.path.realpath(path), top) if is_file else ref)
    return portable
