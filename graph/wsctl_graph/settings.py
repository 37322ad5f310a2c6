"""Settings for scanning, routing and workspaces. Higher layers load them from `wsctl.toml`."""

import re
from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import Meta, Struct

Substrate = Literal["none", "embedded", "external"]


class ScanSettings(Struct, frozen=True):
    """Where to look for repos."""

    max_depth: Annotated[
        int, Meta(description="The maximum depth of a repo below the root.", ge=0, le=64)
    ] = 4
    exclude: Annotated[
        tuple[str, ...], Meta(description="Folders to skip, as gitignore patterns.")
    ] = ()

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


class RoutingSettings(Struct, frozen=True):
    """The policy for every route in the tree."""

    require_mutual: Annotated[
        bool, Meta(description="Refuse a request unless its target declares the sender.")
    ] = False
    external: Annotated[
        tuple[str, ...], Meta(description="Names in manifests that are not repos.")
    ] = ()


class Switches(Struct, frozen=True):
    """Defaults for a workspace's agents. None leaves a switch to the other levels."""

    enabled: Annotated[bool | None, Meta(description="Whether agents are enabled.")] = None
    listening: Annotated[bool | None, Meta(description="Whether agents receive lobby posts.")] = (
        None
    )
    reply: Annotated[bool | None, Meta(description="Whether agents may post in the lobby.")] = None


class WorkspaceSettings(Struct, frozen=True):
    """The settings of one workspace. An unset `substrate` behaves as `none`."""

    substrate: Annotated[
        Substrate | None, Meta(description="The live channel: embedded, external or none.")
    ] = None
    chat_hint: Annotated[
        str, Meta(description="Instructions for agents about an external substrate.")
    ] = ""
    defaults: Switches = Switches()
    channels: Annotated[
        dict[str, str], Meta(description="The title of the channel with that role.")
    ] = {}
