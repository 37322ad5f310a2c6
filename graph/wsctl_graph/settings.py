"""Settings for scanning, routing and workspaces. Higher layers load them from `wsctl.toml`."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

Substrate = Literal["none", "embedded", "external"]


def setting(default: Any, description: str, **limits: int) -> Any:
    """Declare a setting with its default, its description for the docs, and its limits."""
    return field(default=default, metadata={"description": description, **limits})


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class RoutingSettings:
    """The policy for every route in the tree."""

    require_mutual: bool = setting(False, "Refuse a request unless its target declares the sender.")
    external: tuple[str, ...] = setting((), "Names in manifests that are not repos.")


@dataclass(frozen=True)
class Switches:
    """Defaults for a workspace's agents. None leaves a switch to the other levels."""

    enabled: bool | None = setting(None, "Whether agents are enabled.")
    listening: bool | None = setting(None, "Whether agents receive lobby posts.")
    reply: bool | None = setting(None, "Whether agents may post in the lobby.")


@dataclass(frozen=True)
class WorkspaceSettings:
    """The settings of one workspace. An unset `substrate` behaves as `none`."""

    substrate: Substrate | None = setting(None, "The live channel: embedded, external or none.")
    chat_hint: str = setting("", "Instructions for agents about an external substrate.")
    defaults: Switches = Switches()
    channels: dict[str, str] = field(
        default_factory=dict, metadata={"description": "The title of the channel with that role."}
    )
