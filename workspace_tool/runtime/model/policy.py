"""The three switches, and which level decides each. Nothing here reads or writes."""

from collections.abc import Collection, Sequence
from typing import Literal, get_args

from msgspec import Struct

Switch = Literal["enabled", "listening", "reply"]
Switches = dict[Switch, bool]
"""What one level says. A switch that is absent is left to the levels below."""
Level = Sequence[tuple[str, Switches]]
"""Switches of equal rank, each with the name of its source."""

SWITCHES: tuple[Switch, ...] = get_args(Switch)
ALL_OFF: Switches = dict.fromkeys(SWITCHES, False)
MEANINGS: dict[Switch, dict[bool, str]] = {
    "enabled": {
        True: "It can be given work, and can post.",
        False: "It gets no new deliveries or work and cannot post. It may finish what it keeps.",
    },
    "listening": {
        True: "It hears the lobby.",
        False: "Nothing from the lobby reaches it, not even a mention.",
    },
    "reply": {
        True: "It may speak in the lobby.",
        False: "Its lobby posts are refused.",
    },
}


class Decision(Struct, frozen=True):
    """One switch. `configured` is what the files give, before any override or suspension."""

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
    """Each switch, from the highest level that states it."""
    decisions = {}
    for switch in SWITCHES:
        stated = _strictest(profiles, switch) or _strictest(defaults, switch)
        configured, source = stated or (True, "built-in")
        effective, wanted = configured, override.get(switch)
        if wanted is not None and (wanted <= configured or switch in overridable):
            effective, source = wanted, "override"
        if suspended and switch == "enabled":
            effective, source = False, "suspension"
        decisions[switch] = Decision(configured, effective, source)
    return decisions


def format_switches(switches: Switches) -> str:
    """`listening off, reply on`."""
    return ", ".join(f"{s} {'on' if switches[s] else 'off'}" for s in SWITCHES if s in switches)


def _strictest(level: Level, switch: Switch) -> tuple[bool, str] | None:
    return min(((said[switch], source) for source, said in level if switch in said), default=None)
