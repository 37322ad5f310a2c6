"""What the pieces of a host's set-up have in common."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.editor import Editor


@dataclass(frozen=True)
class Site:
    """Where a host is set up: one checkout of a repo, or the user's own settings."""

    repo: str | None
    folder: str
    root: str
    env: Mapping[str, str]


class Part(Protocol):
    """wsctl's share of one file."""

    def path(self, site: Site) -> str:
        """The file, which need not exist."""

    def is_in(self, editor: Editor) -> bool:
        """Whether the file has anything that `remove` would take out."""

    def add(self, editor: Editor, site: Site) -> list[Finding]:
        """Add what is missing. Raises `BadInput` for a file that the host could not read."""

    def remove(self, editor: Editor) -> None:
        """Take wsctl out. If that leaves nothing of anyone else's, the text becomes empty."""
