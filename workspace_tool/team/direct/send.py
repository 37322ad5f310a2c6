"""`wsctl agents send|reply|notify`. All three go through `deliver`."""

from collections.abc import Sequence
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from workspace_tool.core.context import Context
from workspace_tool.core.validation import validate_body
from workspace_tool.team.access import open_workspace
from workspace_tool.team.direct import limits
from workspace_tool.team.direct.frame import NOTIFICATION
from workspace_tool.team.direct.limits import allows_messaging, check_message
from workspace_tool.team.direct.outcomes import MAX_DIRECT_BYTES, OUTCOMES, Outcome
from workspace_tool.team.direct.targets import Target, author_of, resolve_targets, suggest_target
from workspace_tool.team.direct.wake import Wake, wake_all
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction
from workspace_tool.team.store.events import append_event, find_event
from workspace_tool.team.store.sessions import Session
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import one_line, without_controls

MAX_NAMES = 50
Kind = Literal["message", "reply", "notification"]


class TargetResult(Struct, frozen=True):
    """The outcome for one target. `event` is None if the message was refused."""

    to: str
    outcome: Outcome
    retryable: bool
    event: int | None
    message: str
    hint: str


class DirectSendResult(Report):
    """A result for each target. If all were refused, `error` is the most severe refusal."""

    results: list[TargetResult]
    error: dict[str, str | bool] | UnsetType = UNSET

    @property
    def exit_code(self) -> int:
        """0 if no target was refused. A permanent refusal outranks a retryable one."""
        return min(filter(None, map(_exit_code, self.results)), default=0)


def send(context: Context, to: str | Sequence[str], body: str) -> DirectSendResult:
    """Send to sessions by handle, or to all of an agent's sessions by its name."""
    return deliver(context, "message", [to] if isinstance(to, str) else to, body)


def reply(context: Context, event: int, body: str) -> DirectSendResult:
    """Send to the one session that wrote an event."""
    return deliver(context, "reply", event, body)


def notify(context: Context, to: str, body: str | None = None) -> DirectSendResult:
    """Ask an agent to check its unread messages. Passing a `body` is an error."""
    return deliver(context, "notification", [to], body)


def deliver(
    context: Context,
    kind: Kind,
    to: Sequence[str] | int,
    body: str | None,
) -> DirectSendResult:
    """Check policy and store the message, then try to wake its targets."""
    text = _validate_text(kind, body)
    names, reply_to = ([f"#{to}"], to) if isinstance(to, int) else (_validate_names(to), None)
    if context.credentials.token is None:
        return _combine([_result(name, "unverified") for name in names])
    try:
        with open_workspace(context) as (tx, caller):
            sender = caller.require_session()
            if reply_to is None:
                targets = resolve_targets(tx, sender, names)
            else:
                targets = [author_of(tx, sender, reply_to)]
            checked = [
                _check_target(context, tx, sender, target)
                or _store_message(tx, sender, target, kind, text, reply_to)
                for target in targets
            ]
    except Refused as refusal:
        return _combine([_refusal_result(name, refusal) for name in names])
    woken = wake_all(context, tx.contract, [wake for wake in checked if isinstance(wake, Wake)])
    sent = _combine(
        [_wake_result(a, *woken[a.event.event]) if isinstance(a, Wake) else a for a in checked]
    )
    sent.findings = tx.findings
    return sent


def _validate_text(kind: Kind, body: str | None) -> str:
    if kind != "notification":
        text = validate_body(body or "", MAX_DIRECT_BYTES).replace("\r\n", "\n")
        return validate_body(without_controls(text.replace("\r", "\n")))
    if body is not None:
        message = "A notification has a fixed text and takes no body."
        raise BadInput(
            "body-not-allowed",
            message,
            Hint("To send your own text, use ", wsctl("agents send", complete=False), "."),
        )
    return NOTIFICATION


def _validate_names(names: Sequence[str]) -> list[str]:
    if not 0 < len(names) <= MAX_NAMES:
        hint = Hint(f"Pass 1 to {MAX_NAMES}, from ", wsctl("agents list"), ".")
        raise BadInput("usage", f"{len(names)} targets were specified.", hint)
    return [one_line(name, 200).removeprefix("@") for name in names]


def _check_target(
    context: Context, tx: Transaction, sender: Session, target: Target
) -> TargetResult | None:
    outcome = check_message(tx, sender, target)
    hint = suggest_target(context, tx, target.name) if outcome == "target-unknown" else ""
    if outcome == "switch-off":
        repos = dict.fromkeys(filter(None, (sender.agent.repo, target.repo)))
        off = " and ".join(repo for repo in repos if not allows_messaging(tx, repo))
        hint = f"It is off in the `.prd_plugin/config.json` of {off}. "
    return _result(target.name, outcome, hint=hint) if outcome else None


def _refusal_result(name: str, refusal: Refused) -> TargetResult:
    for outcome in OUTCOMES:
        if outcome == refusal.code:
            return _result(name, outcome, hint="" if outcome == "unverified" else refusal.hint)
    raise refusal


def _store_message(
    tx: Transaction, sender: Session, target: Target, kind: Kind, text: str, reply_to: int | None
) -> Wake:
    assert target.session
    caller, to, data = Caller("session", sender), [target.session], {"to": target.name}
    appended = append_event(tx, caller, "direct", kind, text, to=to, reply_to=reply_to, data=data)
    limits.record(tx, appended.event, sender, target.session)
    event = find_event(tx, appended.event)
    assert event
    return Wake(event, sender, target.session)


def _wake_result(wake: Wake, outcome: Outcome, reason: str) -> TargetResult:
    return _result(wake.target.handle, outcome, event=wake.event.event, hint=reason)


def _result(to: str, outcome: Outcome, *, event: int | None = None, hint: str = "") -> TargetResult:
    info = OUTCOMES[outcome]
    return TargetResult(
        to=to,
        outcome=outcome,
        retryable=info.retryable,
        event=event,
        message=info.when,
        hint=f"{hint}{info.hint}",
    )


def _combine(results: list[TargetResult]) -> DirectSendResult:
    most_severe = min(results, key=_exit_code)
    error = OUTCOMES[most_severe.outcome].error
    if error is None:
        return DirectSendResult(results)
    return DirectSendResult(
        results,
        error(most_severe.outcome, most_severe.message, most_severe.hint).as_json()["error"],
    )


def _exit_code(result: TargetResult) -> int:
    return OUTCOMES[result.outcome].exit_code
