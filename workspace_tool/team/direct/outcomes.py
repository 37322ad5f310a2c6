"""The outcomes and limits of direct messages. Help, MCP tools and docs are generated from this."""

from typing import Literal, NamedTuple

from workspace_tool.waking.ledger import MAX_WAKES_PER_PAIR, PAIR_WINDOW_SECONDS
from wsctl_manifests.base.errors import NotFound, Refused, TryAgain, WsctlError

PAUSE_SECONDS = 10
MAX_TARGETS = 4
TURN_SECONDS = 5 * 60
MAX_WAITING = 16
MAX_PASTES = MAX_WAKES_PER_PAIR
PASTE_WINDOW_SECONDS = PAIR_WINDOW_SECONDS
CONFIRM_SECONDS = 5
MAX_DIRECT_BYTES = 16 * 1024

Outcome = Literal[
    "unverified",
    "no-substrate",
    "unsupported-on-this-substrate",
    "switch-off",
    "agent-disabled",
    "self-send",
    "target-unknown",
    "target-gone",
    "target-disabled",
    "rate-limited",
    "fan-out-exceeded",
    "queue-full",
    "queued",
    "delivered",
    "unconfirmed",
]


class OutcomeInfo(NamedTuple):
    """When an outcome applies and, for a refusal, its error type."""

    when: str
    error: type[WsctlError] | None = None
    hint: str = ""

    @property
    def retryable(self) -> bool:
        """Whether sending the same message again can succeed."""
        return self.error is not None and self.error.retryable

    @property
    def exit_code(self) -> int:
        """The command's exit code for this outcome."""
        return self.error.exit_code if self.error else 0


_SEE_LIST = "`wsctl agents list` shows who is here."
OUTCOMES: dict[Outcome, OutcomeInfo] = {
    "unverified": OutcomeInfo("The sender has no valid token.", Refused),
    "no-substrate": OutcomeInfo("The workspace has no substrate.", Refused),
    "unsupported-on-this-substrate": OutcomeInfo(
        "The workspace uses an external substrate.", Refused
    ),
    "switch-off": OutcomeInfo(
        "`agents.messaging` is not `true` in both repos.",
        Refused,
        "That is the owner's choice. Mention the agent with `wsctl chat post` instead.",
    ),
    "agent-disabled": OutcomeInfo("The sender is disabled.", Refused, "See `wsctl agents policy`."),
    "self-send": OutcomeInfo("The target is the sender.", Refused, _SEE_LIST),
    "target-unknown": OutcomeInfo("No agent or session has that name.", NotFound, _SEE_LIST),
    "target-gone": OutcomeInfo("The target has left.", Refused, _SEE_LIST),
    "target-disabled": OutcomeInfo("The target is disabled.", Refused, _SEE_LIST),
    "rate-limited": OutcomeInfo(
        f"The sender messaged this target less than {PAUSE_SECONDS} seconds ago.",
        TryAgain,
        "Wait, then send everything in one message.",
    ),
    "fan-out-exceeded": OutcomeInfo(
        f"The sender has messaged {MAX_TARGETS} other targets in this turn, "
        f"or in {TURN_SECONDS // 60} minutes if it reports no turns.",
        TryAgain,
        "Send it in a later turn, or reach many at once with `wsctl chat post`.",
    ),
    "queue-full": OutcomeInfo(
        f"{MAX_WAITING} direct messages are waiting for the target.",
        TryAgain,
        "Send it once the target has read them.",
    ),
    "queued": OutcomeInfo("Stored. The target's watcher or next hook announces it."),
    "delivered": OutcomeInfo("The target was woken for it."),
    "unconfirmed": OutcomeInfo(
        f"Stored and pasted, but no turn started within {CONFIRM_SECONDS} seconds."
    ),
}
LIMITS = (
    f"The maximum body size is {MAX_DIRECT_BYTES // 1024} KiB. "
    f"After {MAX_PASTES} wakes from one agent "
    f"to another in {PASTE_WINDOW_SECONDS // 60} minutes, the rest are only queued."
)


def as_lines() -> list[str]:
    """Return one sentence for each outcome, in the order of the checks."""
    return [
        f"{outcome}: {info.when}{' Retry later.' if info.retryable else ''}"
        for outcome, info in OUTCOMES.items()
    ]
