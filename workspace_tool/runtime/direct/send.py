"""`wsctl agents send|reply|notify`. All three go through `deliver`."""

from collections.abc import Sequence
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from workspace_tool.core.context import Context
from workspace_tool.core.validation import validate_body
from workspace_tool.runtime.access import open_workspace
from workspace_tool.runtime.direct import limits
from workspace_tool.runtime.direct.frame import NOTIFICATION
from workspace_tool.runtime.direct.limits import allows_messaging, refusal_of
from workspace_tool.runtime.direct.outcomes import MAX_DIRECT_BYTES, OUTCOMES, Outcome
from workspace_tool.runtime.direct.targets import Target, author_of, suggest_target, targets_called
from workspace_tool.runtime.direct.wake import Wake, wake_all
from workspace_tool.runtime.store.auth import Caller
from workspace_tool.runtime.store.database import Transaction
from workspace_tool.runtime.store.events import append_event, find_event
from workspace_tool.runtime.store.sessions import Session
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.text import one_line, without_controls

MAX_NAMES = 50
Kind = Literal["message", "reply", "notification"]


class TargetResult(Struct, frozen=True):
    """What became of a message to one target. It has an `event` unless it was refused."""

    to: str
    outcome: Outcome
    retryable: bool
    event: int | None
    message: str
    hint: str


class DirectSendResult(Report):
    """A result for each target. If all were refused, `error` has the gravest refusal."""

    results: list[TargetResult]
    error: dict[str, str | bool] | UnsetType = UNSET

    @property
    def exit_code(self) -> int:
        """0 if every target has the message. A refusal for good outranks one worth retrying."""
        return min(filter(None, map(_exit_code, self.results)), default=0)


def send(context: Context, to: str | Sequence[str], body: str) -> DirectSendResult:
    """Send to sessions by handle, or to all of an agent's by its name."""
    return deliver(context, "message", [to] if isinstance(to, str) else to, body)


def reply(context: Context, event: int, body: str) -> DirectSendResult:
    """Send to the one session that wrote an event."""
    return deliver(context, "reply", event, body)


def notify(context: Context, to: str, body: str | None = None) -> DirectSendResult:
    """Ask an agent to look at what is waiting for it. Any `body` is refused."""
    return deliver(context, "notification", [to], body)


def deliver(
    context: Context,
    kind: Kind,
    to: Sequence[str] | int,
    body: str | None,
) -> DirectSendResult:
    """Pass the gates and keep the message, and only then try to wake those that it is for."""
    text = _validate_text(kind, body)
    names, reply_to = ([f"#{to}"], to) if isinstance(to, int) else (_validate_names(to), None)
    if context.credentials.token is None:
        return _sent([_result(name, "unverified") for name in names])
    try:
        with open_workspace(context) as (tx, caller):
            sender = caller.require_session()
            if reply_to is None:
                targets = targets_called(tx, sender, names)
            else:
                targets = [author_of(tx, sender, reply_to)]
            admitted = [
                _refused(context, tx, sender, target)
                or _keep(tx, sender, target, kind, text, reply_to)
                for target in targets
            ]
    except Refused as refusal:
        return _sent([_refused_whole(name, refusal) for name in names])
    woken = wake_all(context, tx.contract, [wake for wake in admitted if isinstance(wake, Wake)])
    sent = _sent([_woken(a, *woken[a.event.event]) if isinstance(a, Wake) else a for a in admitted])
    sent.findings = tx.findings
    return sent


def _validate_text(kind: Kind, body: str | None) -> str:
    if kind != "notification":
        text = validate_body(body or "", MAX_DIRECT_BYTES).replace("\r\n", "\n")
        return validate_body(without_controls(text.replace("\r", "\n")))
    if body is not None:
        message = "A notification carries only wsctl's own words, and takes no body."
        raise BadInput("body-not-allowed", message, "For words of yours, use `wsctl agents send`.")
    return NOTIFICATION


def _validate_names(names: Sequence[str]) -> list[str]:
    if not 0 < len(names) <= MAX_NAMES:
        hint = f"Name 1 to {MAX_NAMES}, from `wsctl agents list`."
        raise BadInput("usage", f"{len(names)} targets were named.", hint)
    return [one_line(name, 200).removeprefix("@") for name in names]


def _refused(
    context: Context, tx: Transaction, sender: Session, target: Target
) -> TargetResult | None:
    outcome = refusal_of(tx, sender, target)
    hint = suggest_target(context, tx, target.name) if outcome == "target-unknown" else ""
    if outcome == "switch-off":
        repos = dict.fromkeys(filter(None, (sender.agent.repo, target.repo)))
        off = " and ".join(repo for repo in repos if not allows_messaging(tx, repo))
        hint = f"It is off in the `.prd_plugin/config.json` of {off}. "
    return _result(target.name, outcome, hint=hint) if outcome else None


def _refused_whole(name: str, refusal: Refused) -> TargetResult:
    for outcome in OUTCOMES:
        if outcome == refusal.code:
            return _result(name, outcome, hint="" if outcome == "unverified" else refusal.hint)
    raise refusal


def _keep(
    tx: Transaction, sender: Session, target: Target, kind: Kind, text: str, reply_to: int | None
) -> Wake:
    assert target.session
    caller, to, data = Caller("session", sender), [target.session], {"to": target.name}
    appended = append_event(tx, caller, "direct", kind, text, to=to, reply_to=reply_to, data=data)
    limits.record(tx, appended.event, sender, target.session)
    event = find_event(tx, appended.event)
    assert event
    return Wake(event, sender, target.session)


def _woken(wake: Wake, outcome: Outcome, why: str) -> TargetResult:
    return _result(wake.target.handle, outcome, event=wake.event.event, hint=why)


def _result(to: str, outcome: Outcome, *, event: int | None = None, hint: str = "") -> TargetResult:
    meaning = OUTCOMES[outcome]
    return TargetResult(to, outcome, meaning.retryable, event, meaning.when, hint + meaning.hint)


def _sent(results: list[TargetResult]) -> DirectSendResult:
    gravest = min(results, key=_exit_code)
    error = OUTCOMES[gravest.outcome].error
    if error is None:
        return DirectSendResult(results)
    return DirectSendResult(
        results, error(gravest.outcome, gravest.message, gravest.hint).as_json()["error"]
    )


def _exit_code(result: TargetResult) -> int:
    return OUTCOMES[result.outcome].exit_code
