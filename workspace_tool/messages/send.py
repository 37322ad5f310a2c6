"""`messages send`: record a request and deliver it."""

import os
from collections.abc import Sequence
from typing import Literal, cast

from workspace_tool.core.context import Context
from workspace_tool.core.secrets import check_for_secrets
from workspace_tool.core.validation import validate_choice
from workspace_tool.messages.broadcast import RecipientResult, broadcast
from workspace_tool.messages.compose import assign_uid, compose, find_by_key, key_reused
from workspace_tool.messages.storage.groups import Group
from workspace_tool.messages.storage.ids import display_id
from workspace_tool.messages.storage.numbers import issue_labels, next_labels
from workspace_tool.messages.storage.packages import Priority, Request, folder_for, request_package
from workspace_tool.messages.storage.records import expect_record, save_record
from workspace_tool.messages.storage.store import MailStore
from workspace_tool.messages.transport.outbox import process_outbox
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
from wsctl_graph.router import Route
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.text import normalize_name

SendOutcome = Literal["delivered", "held", "local"]


class SendResult(Report):
    """The outcome of a send. `repeated` means that its key had been used, and nothing is new.

    `watched` means that a session in the target will be woken. With several targets, `id` is the
    group's, `target_repo` is None, and the outcome is `held` if any is held.
    """

    outcome: SendOutcome
    id: str
    target_repo: str | None
    dry_run: bool = False
    repeated: bool = False
    watched: bool = False
    recipients: list[RecipientResult] = []


def send(
    context: Context,
    *,
    subject: str,
    body: str,
    to: str | Sequence[str] | None = None,
    scope: Scope | None = None,
    kind: str = "request",
    priority: Priority = "normal",
    refs: Sequence[str] = (),
    key: str | None = None,
    dry_run: bool = False,
    allow_secret: bool = False,
) -> SendResult:
    """Record a request, and deliver or hold it. If any target is refused, nothing is written."""
    validate_choice(scope, Scope, "scope")
    request = compose(
        context, subject=subject, body=body, kind=kind, priority=priority, refs=refs, key=key
    )
    request.scope = scope
    findings = check_for_secrets(request, "the request", allow=allow_secret, repo=context.repo.id)
    findings += check_sender(context)
    names: Sequence[str | None] = [to] if isinstance(to, str) or to is None else [*to] or [None]
    chosen = filter(None, [choose_route(context, name, scope, request.subject) for name in names])
    routes = list({normalize_name(route.name): route for route in chosen}.values())
    if len(routes) == 1:
        request.target_repo, request.to_hub = routes[0].name, routes[0].declared_by == ["hub"]
    assign_uid(context, request)
    store = MailStore(context, "add")
    if routes and not find_by_key(store, request):
        findings += [finding for route in routes for finding in check_route(context, route)]
    elif not routes and scope is None:
        findings.append(no_target_finding(context))
    route = routes[0] if routes else None
    if len(routes) > 1:
        result = _send_to_several(store, request, routes, dry_run=dry_run)
    else:
        result = _send_to_one(store, request, route, dry_run=dry_run)
    result.watched = bool(result.recipients) and all(each.watched for each in result.recipients)
    result.dry_run, result.findings = dry_run, list(dict.fromkeys(findings + store.findings))
    return result


def _send_to_one(
    store: MailStore, request: Request, route: Route | None, *, dry_run: bool
) -> SendResult:
    # Asked first, because a session stops watching as soon as it is woken.
    is_watched = bool(route and route.target and will_wake(route.target.paths, store.repo.id))
    if route and not dry_run:
        remember_asker(store.repo.paths, [request.uid], store.context.env)
    result = _predict(store, request, route) if dry_run else _commit(store, request, route)
    if result.target_repo and result.outcome != "local":
        is_watched &= result.outcome == "delivered"
        result.recipients = [
            RecipientResult(result.target_repo, result.id, result.outcome, is_watched)
        ]
    return result


def _send_to_several(
    store: MailStore, request: Request, routes: list[Route], *, dry_run: bool
) -> SendResult:
    sent = broadcast(store, request, routes, dry_run=dry_run)
    is_held = any(recipient.outcome == "held" for recipient in sent.recipients)
    outcome: SendOutcome = "held" if is_held else "delivered"
    return SendResult(
        outcome, sent.group.id, None, repeated=sent.repeated, recipients=sent.recipients
    )


def _predict(store: MailStore, request: Request, route: Route | None) -> SendResult:
    store.requests_file.require_valid()
    first = _first_with_key(store, request)
    if route and (finding := route_finding(route, store.context.router)):
        store.warnings.append(finding)
    [request.id] = next_labels(store, "REQ")
    outcome = "local" if route is None else "delivered" if route.status == "ok" else "held"
    return _result(cast(SendOutcome, outcome), first or request, repeated=first is not None)


def _commit(store: MailStore, request: Request, route: Route | None) -> SendResult:
    if not os.path.isdir(store.write_paths.local):
        store.requests_file.require_valid()  # A refusal must not create the first folders.
    with store.locked():
        store.requests_file.require_valid()
        if first := _first_with_key(store, request):
            return _repeat(store, first)
        [request.id] = issue_labels(store, "REQ")
        if route is None:
            save_record(store, request)
            return _result("local", request)
        remotes = RemoteRepos(store)
        target = remotes.of(route.target) if route.target else None
        if request.key and target and (earlier := target.folders.inbox.get(request.uid)):
            # This repo has lost every trace of the first send, but its target has not.
            request = package.request if (package := target.folders.read(earlier)) else request
        expect_record(store, request.uid)
        file = store.put("outbox", folder_for(route.name), request_package(request))
        outcome = process_outbox(store, remotes, [file], is_new=not request.key)[file.uid]
        remotes.watch([route])
    result = _result(cast(SendOutcome, outcome), request)
    if target and outcome == "delivered":
        # A fresh clone may repeat a number that the target already has.
        first_uid = target.plain_id_holder(request)
        result.id = display_id(request.origin_repo, request.id, request.uid, first_uid)
    return result


def _first_with_key(store: MailStore, request: Request) -> Request | None:
    first = find_by_key(store, request)
    if isinstance(first, Group):
        raise key_reused(first.request)
    return first


def _repeat(store: MailStore, first: Request) -> SendResult:
    outcome: SendOutcome = "local"
    if first.target_repo:
        # Loaded late, because a send needs it only when it is repeated.
        from workspace_tool.messages.transport.sync import sync_store

        sync_store(store)
        outcome = "held" if store.threads.by_uid[first.uid].delivery == "held" else "delivered"
    return _result(outcome, first, repeated=True)


def _result(outcome: SendOutcome, request: Request, *, repeated: bool = False) -> SendResult:
    id = f"{request.origin_repo}:{request.id}"
    return SendResult(outcome, id, request.target_repo, repeated=repeated)
