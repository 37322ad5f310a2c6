"""Settings for scanning, routing and workspaces. Higher layers load them from `wsctl.toml`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar, dataclass_transform

Substrate = Literal["none", "embedded", "external"]
ChannelRole = Literal["lobby", "work-log", "decisions", "facts", "cases"]
_T = TypeVar("_T")


@dataclass_transform(frozen_default=True)
def section(cls: type[_T]) -> type[_T]:
    """Make a table of settings a dataclass, which both pydantic and msgspec can load.

    Only the type checker keeps it frozen, because each generated method slows every command.
    """
    return dataclass(cls, eq=False, repr=False)


def setting(default: Any, description: str, **bounds: int) -> Any:
    """Declare a setting. The bounds of a number are `ge` and `le`, as in pydantic."""
    metadata = {"description": description, **bounds}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


@section
class ScanSettings:
    """Where to look for repos."""

    max_depth: int = setting(4, "The maximum depth of a repo below the root.", ge=0, le=64)
    exclude: tuple[str, ...] = setting((), "Folders to skip, as gitignore patterns.")

    def __post_init__(self) -> None:
        self.exclusion()

    def exclusion(self) -> Callable[[str], bool]:
        """Return a predicate for excluded paths. Raise `ValueError` if a pattern is invalid."""
        if not self.exclude:
            return lambda _: False
        from pathspec import GitIgnoreSpec

        lines = (pattern.replace("\\", "/").removeprefix("./") for pattern in self.exclude)
        try:
            return GitIgnoreSpec.from_lines(lines).match_file
        except (ValueError, re.error) as error:
            raise ValueError(f"exclude has a bad pattern: {error}") from None


@section
class RoutingSettings:
    """The policy for every route in the tree."""

    require_mutual: bool = setting(False, "Refuse a request unless its target declares the sender.")
    external: tuple[str, ...] = setting((), "Names in manifests that are not repos.")


@section
class ChannelSwitches:
    """Whether agents receive one channel's posts, and may post in it."""

    listening: bool | None = setting(None, "Whether agents receive that channel's posts.")
    reply: bool | None = setting(None, "Whether agents may post in that channel.")


@section
class Switches:
    """Whether agents are enabled, receive lobby posts, and may post in the lobby.

    A switch that is not set is left to the other levels.
    """

    enabled: bool | None = setting(None, "Whether agents are enabled.")
    listening: bool | None = setting(None, "Whether agents receive lobby posts.")
    reply: bool | None = setting(None, "Whether agents may post in the lobby.")
    channels: dict[str, ChannelSwitches] = field(default_factory=dict, metadata={"key": "CHANNEL"})


@section
class WorkspaceSettings:
    """The settings of one workspace. An unset `substrate` behaves as `none`."""

    substrate: Substrate | None = setting(None, "The live channel: embedded, external or none.")
    chat_hint: str = setting("", "Instructions for agents about an external substrate.")
    defaults: Switches = field(default_factory=Switches)
    channels: dict[str, str] = setting({}, "The title of the channel with that role.")
