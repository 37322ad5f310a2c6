"""What can become of a direct message, and the limits. Help, tools and docs are made from this."""

from typing import Literal, NamedTuple

from wsctl_manifests.base.errors import NotFound, Refused, TryAgain, WsctlError

PAUSE_SECONDS = 10
MOST_TARGETS = 4
TURN_SECONDS = 5 * 60
MOST_WAITING = 16
MOST_PASTES = 6
PASTE_WINDOW_SECONDS = 10 * 60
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


class Meaning(NamedTuple):
    """When an outcome is given, and for a refusal, which kind of error it is."""

    when: str
    error: type[WsctlError] | None = None
    hint: str = ""

    @property
    def retryable(self) -> bool:
        """Whether sending the same again can help."""
        return self.error is not None and self.error.retryable

    @property
    def exit_code(self) -> int:
        """How a command ends with it."""
        return self.error.exit_code if self.error else 0


_SEE_LIST = "`wsctl agents list` shows who is here."
OUTCOMES: dict[Outcome, Meaning] = {
    "unverified": Meaning("The sender has no valid token.", Refused),
    "no-substrate": Meaning("The workspace has no substrate.", Refused),
    "unsupported-on-this-substrate": Meaning("The workspace uses an external substrate.", Refused),
    "switch-off": Meaning(
        "`agents.messaging` is not `true` in both repos.",
        Refused,
        "That is the owner's choice. Mention the agent with `wsctl chat post` instead.",
    ),
    "agent-disabled": Meaning("The sender is disabled.", Refused, "See `wsctl agents policy`."),
    "self-send": Meaning("The target is the sender.", Refused, _SEE_LIST),
    "target-unknown": Meaning("No agent or session has that name.", NotFound, _SEE_LIST),
    "target-gone": Meaning("The target has left.", Refused, _SEE_LIST),
    "target-disabled": Meaning("The target is disabled.", Refused, _SEE_LIST),
    "rate-limited": Meaning(
        f"The sender reached this target less than {PAUSE_SECONDS} seconds ago.",
        TryAgain,
        "Wait, and put all that you have to say in one message.",
    ),
    "fan-out-exceeded": Meaning(
        f"The sender has reached {MOST_TARGETS} other targets in this turn, "
        f"or in {TURN_SECONDS // 60} minutes if it reports no turns.",
        TryAgain,
        "Send it in a later turn, or reach many at once with `wsctl chat post`.",
    ),
    "queue-full": Meaning(
        f"{MOST_WAITING} direct messages are waiting for the target.",
        TryAgain,
        "Send it once the target has read them.",
    ),
    "queued": Meaning("Kept, and not pasted. The target is told at its next hook."),
    "delivered": Meaning("Pasted, and the target started a turn."),
    "unconfirmed": Meaning(
        f"Kept and pasted, but not seen to be taken as a prompt within {CONFIRM_SECONDS} seconds."
    ),
}
LIMITS = (
    f"A body holds up to {MAX_DIRECT_BYTES // 1024} KiB. After {MOST_PASTES} pastes from one agent "
    f"to another in {PASTE_WINDOW_SECONDS // 60} minutes, the rest are only queued."
)


def as_lines() -> list[str]:
    """One sentence for each outcome, in the order of the gates."""
    return [
        f"{outcome}: {meaning.when}{' Retry later.' if meaning.retryable else ''}"
        for outcome, meaning in OUTCOMES.items()
    ]
