"""The settings that scanning and routing obey. Higher layers fill them from `wsctl.toml`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Substrate = Literal["none", "embedded", "external"]


def setting(default: Any, description: str, **limits: int) -> Any:
    """A field whose description goes into the reference."""
    return field(default=default, metadata={"description": description, **limits})


@dataclass(frozen=True)
class ScanSettings:
    """Where to look for repos."""

    max_depth: int = setting(4, "How many folders below the root a repo may lie.", ge=0, le=64)
    exclude: tuple[str, ...] = setting((), "Folders not to enter, as gitignore patterns.")

    def __post_init__(self) -> None:
        self.exclusion()

    def exclusion(self) -> Callable[[str], bool]:
        """A test of a folder's path from the root. A bad pattern raises `ValueError`."""
        if not self.exclude:
            return lambda _: False
        from pathspec import GitIgnoreSpec

        lines = (pattern.replace("\\", "/").removeprefix("./") for pattern in self.exclude)
        try:
            return GitIgnoreSpec.from_lines(lines).match_file
        except (ValueError, re.error) as failure:
            raise ValueError(f"exclude has a bad pattern: {failure}") from None


@dataclass(frozen=True)
class RoutingSettings:
    """The gates that apply to every route in the tree."""

    require_mutual: bool = setting(False, "Refuse a request unless its target declares the sender.")
    external: tuple[str, ...] = setting((), "Names in manifests that are not repos.")


@dataclass(frozen=True)
class Switches:
    """Defaults for a workspace's agents. None leaves a switch to the other levels."""

    enabled: bool | None = setting(None, "Whether agents work at all.")
    listening: bool | None = setting(None, "Whether agents hear the lobby.")
    reply: bool | None = setting(None, "Whether agents may post in the lobby.")


@dataclass(frozen=True)
class WorkspaceSettings:
    """One workspace. A `substrate` of None was never stated, and acts as `none`."""

    substrate: Substrate | None = setting(None, "The live channel: embedded, external or none.")
    chat_hint: str = setting("", "What agents are told about an external substrate.")
    defaults: Switches = Switches()
    channels: dict[str, str] = field(
        default_factory=dict, metadata={"description": "The title of the channel with that role."}
    )
