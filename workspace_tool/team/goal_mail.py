"""Join goals to mail: send request tasks, and apply the answers that goals wait for."""

from __future__ import annotations

import functools
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Concatenate, ParamSpec, TypeVar

from workspace_tool.core.context import Context
from workspace_tool.messages.reply import reply
from workspace_tool.messages.send import SendResult
from workspace_tool.messages.send import send as send_request
from workspace_tool.messages.sent import list_sent
from workspace_tool.messages.show import show
from workspace_tool.messages.transport import sync as mail
from workspace_tool.messages.transport.sync import Synced
from workspace_tool.team.goal_state.views import GoalDetail
from workspace_tool.team.goals import claimed, requests
from workspace_tool.team.goals.query import show_goal
from workspace_tool.team.goals.requests import GoalRequest
from workspace_tool.team.goals.wait import GoalUpdates, wait_for_goals
from wsctl_manifests.base.errors import BadInput, NotFound, Refused, TryAgain, WsctlError
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import Hint, wsctl

P = ParamSpec("P")
R = TypeVar("R")
DEFAULT_WAIT_SECONDS = 300.0
_FAILED = "goal-request-failed"


class Exchanged(Report):
    """The goals whose request was sent, answered or withdrawn. A failure is a finding."""

    sent: list[str] = []
    answered: list[str] = []
    withdrawn: list[str] = []


def exchange(context: Context, *, send: bool = True) -> Exchanged:
    """Apply the answers to the current repo's goal requests. With `send`, also send and withdraw.

    This does nothing in a repo that has no such requests, or no runtime.
    """
    result = Exchanged()
    try:
        if requests.has_requests(context, unsent=send):
            with requests.exchange_lock(context):
                _apply_answers(context, result)
                if send:
                    _send_and_withdraw(context, result)
    except (WsctlError, OSError) as error:
        result.findings.append(_failure(context, "goals could not be updated from mail", error))
    return result


def reading(use_case: Callable[Concatenate[Context, P], R]) -> Callable[Concatenate[Context, P], R]:
    """Wrap a goals use case so that it first applies the answers that have arrived."""
    return _wrap(use_case, send=False)


def writing(use_case: Callable[Concatenate[Context, P], R]) -> Callable[Concatenate[Context, P], R]:
    """Wrap a goals use case like `reading`. If it succeeds, also send the requests that are due."""
    return _wrap(use_case, send=True)


def block(
    context: Context,
    id: str,
    reason: str = "",
    *,
    on: str | None = None,
    attempt: int | None = None,
) -> GoalDetail:
    """Block a leaf with a reason, or `on` a request from this repo until that is resolved."""
    if on is None:
        return claimed.block(context, id, reason, attempt=attempt)
    thread = show(context, on, peek=True)
    if not thread.target_repo or not context.repo.answers_to(thread.origin_repo):
        message = f"{thread.id} is not a request that {context.repo.id} sent to another repo."
        raise BadInput(
            "usage", message, Hint("Choose one from ", wsctl("messages sent --open"), ".")
        )
    reason = reason or f"waits for {thread.target_repo} to answer {thread.id}"
    goal = claimed.block(context, id, reason, attempt=attempt, request_id=thread.id)
    if verdict := thread.resolution:
        message = f"{goal.id} is not blocked, because {thread.id} is already resolved as {verdict}"
        hint = Hint(
            "Read the answer with ", wsctl("messages show", thread.id, folder=context.cwd), "."
        )
        finding = Finding("request-already-resolved", "info", None, message, hint)
        goal.findings = [*goal.findings, finding]
    return goal


def wait(
    context: Context,
    *,
    timeout: float = DEFAULT_WAIT_SECONDS,
    cancelled: threading.Event | None = None,
) -> GoalUpdates:
    """Wait for a ready task or a goal event, sending requests and applying answers meanwhile."""
    findings: list[Finding] = []

    def exchange_mail(current: Context) -> None:
        findings[:] = [f for f in exchange(current).findings if f.code == _FAILED]

    try:
        updates = wait_for_goals(context, timeout, cancelled, exchange_mail)
    except TryAgain as error:
        if error.code != "timeout" or not findings:
            raise
        message = f"{error.message} Note that {findings[0].message}."
        raise TryAgain("timeout", message, findings[0].full_hint) from None
    updates.findings = updates.findings + findings
    return updates


def sync(context: Context, *, every_repo: bool = False) -> Synced:
    """Sync the mail of this repo or of every repo, then exchange the requests of their goals."""
    result, contexts = mail.sync_all(context) if every_repo else mail.sync(context), [context]
    if every_repo:
        tree = context.without_repo()
        contexts = [tree.with_repo(repo) for repo in tree.scan.repos if repo.workspace]
    result.findings = result.findings + [f for each in contexts for f in exchange(each).findings]
    return result


def _wrap(
    use_case: Callable[Concatenate[Context, P], R], *, send: bool
) -> Callable[Concatenate[Context, P], R]:
    @functools.wraps(use_case)
    def run(context: Context, /, *args: P.args, **kwargs: P.kwargs) -> R:
        exchanged = exchange(context, send=False)
        result = use_case(context, *args, **kwargs)
        if send and not getattr(result, "dry_run", False):
            exchanged = exchange(context)
            if isinstance(result, GoalDetail):
                _refresh(context, result, exchanged)
        if isinstance(result, Report | GoalDetail):
            result.findings = result.findings + exchanged.findings
        return result

    return run


def _refresh(context: Context, goal: GoalDetail, exchanged: Exchanged) -> None:
    """Update a command's result if the exchange that followed the command may have changed it."""
    if goal.request or goal.id in exchanged.answered:
        current = show_goal(context, goal.id)
        for name in set(GoalDetail.__struct_fields__) - {"findings"}:
            setattr(goal, name, getattr(current, name))


def _apply_answers(context: Context, result: Exchanged) -> None:
    awaited = [r for r in requests.list_requests(context) if r.is_wanted and r.request_id]
    if not awaited:
        return
    context = context.keeping_git_status()
    unresolved = {sent.id for sent in list_sent(context, open=True, limit=sys.maxsize).requests}
    for request in awaited:
        if request.request_id and request.request_id not in unresolved:
            try:
                thread = show(context, request.request_id, peek=True)
            except (NotFound, BadInput) as error:
                problem = f"{request.goal}: {request.request_id} could not be read"
                result.findings.append(_failure(context, problem, error))
                continue
            if resolution := thread.resolution:
                answers = [entry.body for entry in thread.thread if entry.resolution == resolution]
                if requests.record_answer(context, request, resolution, "".join(answers[-1:])):
                    result.answered.append(request.goal)


def _send_and_withdraw(context: Context, result: Exchanged) -> None:
    for request in requests.list_requests(context):
        if not request.is_wanted:
            try:
                withdrawn = _withdraw(context, request)
            except WsctlError as error:
                problem = f"{request.goal}: its request could not be withdrawn"
                result.findings.append(_failure(context, problem, error))
                continue
            requests.forget(context, request, withdrawn=withdrawn)
            result.withdrawn += [request.goal] * withdrawn
    requests.plan_sends(context)
    for request in requests.list_requests(context):
        if request.is_due:
            try:
                sent = _send(context, request)
            except (Refused, BadInput) as error:
                requests.record_refusal(context, request, f"{error.message} {error.hint}")
                result.findings.append(_failure(context, f"{request.goal} is now blocked", error))
                continue
            requests.record_sent(context, request, sent.id)
            result.sent.append(request.goal)
            result.findings += sent.findings


def _send(context: Context, request: GoalRequest, *, dry_run: bool = False) -> SendResult:
    return send_request(
        context,
        to=request.target,
        subject=request.subject,
        body=request.body,
        key=request.key,
        dry_run=dry_run,
    )


def _withdraw(context: Context, request: GoalRequest) -> bool:
    """Withdraw a request task's request, if it was sent and is unresolved. Return True if so."""
    if request.key is None:
        return False  # The request of `block --on` belongs to whoever sent it.
    if request.request_id is None:
        # A command may have been killed after the send. One that is refused was never sent.
        with suppress(Refused):
            earlier = _send(context, request, dry_run=True)
            request.request_id = earlier.id if earlier.repeated else None
    with suppress(NotFound):
        if request.request_id and not show(context, request.request_id, peek=True).resolution:
            reply(
                context, request.request_id, "The plan no longer needs this.", resolve="withdrawn"
            )
            return True
    return False


def _failure(context: Context, problem: str, error: WsctlError | OSError) -> Finding:
    cause = error.message.rstrip(".") if isinstance(error, WsctlError) else str(error)
    hint = (
        error.full_hint if isinstance(error, WsctlError) else "Fix that, and run the command again."
    )
    return Finding(_FAILED, "warning", context.repo.id, f"{problem}: {cause}", hint)
