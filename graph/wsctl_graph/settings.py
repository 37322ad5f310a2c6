"""The settings that scanning and routing obey. Higher layers fill them from `wsctl.toml`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

Substrate = Literal["none", "embedded", "external"]


@dataclass(frozen=True)
class ScanSettings:
    """Where to look for repos."""

    max_depth: int = field(default=4, metadata={"ge": 0, "le": 64})
    exclude: tuple[str, ...] = ()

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

    require_mutual: bool = False
    external: tuple[str, ...] = ()


@dataclass(frozen=True)
class Switches:
    """Defaults for a workspace's agents. None leaves a switch to the other levels."""

    enabled: bool | None = None
    listening: bool | None = None
    reply: bool | None = None


@dataclass(frozen=True)
class WorkspaceSettings:
    """One workspace. A `substrate` of None was never stated, and acts as `none`."""

    substrate: Substrate | None = None
    chat_hint: str = ""
    defaults: Switches = Switches()
    channels: dict[str, str] = field(default_factory=dict)
