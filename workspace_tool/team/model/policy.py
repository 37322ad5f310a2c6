"""The three policy switches, and the precedence of the levels that set them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, get_args

from msgspec import Struct

from workspace_tool.team.model.channels import Role

Switch = Literal["enabled", "listening", "reply"]
Switches = dict[Switch, bool]
"""The switches that one level sets. Lower levels decide the ones that are absent."""
Level = Sequence[tuple[str, Switches]]
"""Switches of equal precedence, each with the name of its source."""

SWITCHES: tuple[Switch, ...] = get_args(Switch)
CHANNEL_SWITCHES: tuple[Switch, ...] = ("listening", "reply")
"""The switches that each channel has for itself. Without a channel, they are the lobby's."""
ALL_OFF: Switches = dict.fromkeys(SWITCHES, False)
_MEANINGS: dict[Switch, dict[bool, str]] = {
    "enabled": {
        True: "It can receive work and post.",
        False: "It receives no new events or work and cannot post. It may finish its claims.",
    },
    "listening": {
        True: "It receives posts in {place}.",
        False: "It receives no posts in {place}, not even mentions.",
    },
    "reply": {
        True: "It may post in {place}.",
        False: "Its posts in {place} are refused.",
    },
}


class Decision(Struct, frozen=True):
    """One switch's state. `configured` is its value before any override or suspension."""

    configured: bool
    effective: bool
    source: str


def decide(
    *,
    suspended: bool,
    override: Switches,
    profiles: Level,
    defaults: Level,
    overridable: Collection[Switch],
) -> dict[Switch, Decision]:
    """Return each switch's value, taken from the highest level that sets it."""
    decisions = {}
    for switch in SWITCHES:
        stated = _strictest(profiles, switch) or _strictest(defaults, switch)
        configured, source = stated or (True, "built-in")
        effective, requested = configured, override.get(switch)
        if requested is not None and (requested <= configured or switch in overridable):
            effective, source = requested, "override"
        if suspended and switch == "enabled":
            effective, source = False, "suspension"
        decisions[switch] = Decision(configured, effective, source)
    return decisions


def format_switches(switches: Switches) -> str:
    """Format switches as in `listening off, reply on`."""
    return ", ".join(f"{s} {'on' if switches[s] else 'off'}" for s in SWITCHES if s in switches)


def format_by_channel(by_channel: Mapping[Role, Switches]) -> str:
    """Format switches as in `reply on; listening off in decisions`. The lobby is not named."""
    return "; ".join(
        format_switches(switches) + ("" if channel == "lobby" else f" in {channel}")
        for channel, switches in by_channel.items()
        if switches
    )


def meaning_of(switch: Switch, value: bool, channel: Role) -> str:
    """Return a sentence that says what a switch does to an agent."""
    return _MEANINGS[switch][value].format(place=place_of(channel))


def place_of(channel: Role) -> str:
    """Return a channel's name as it follows "in" in a sentence."""
    return "the lobby" if channel == "lobby" else channel


def _strictest(level: Level, switch: Switch) -> tuple[bool, str] | None:
    return min(
        ((switches[switch], source) for source, switches in level if switch in switches),
        default=None,
    )
