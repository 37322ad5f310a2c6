"""Declarations: one repo naming another, which allows it to write to that repo's inbox."""

import os
import re
from typing import Literal

from msgspec import Struct

from wsctl_manifests.documents.fields import Field

Kind = Literal["consumes", "provides", "peers", "hub"]
KINDS: tuple[Kind, ...] = ("consumes", "provides", "peers", "hub")
HUB_VARIABLE = "PRD_UPSTREAM_HUB"

_WINDOWS_PATH = re.compile(r"[A-Za-z]:|//")


class Declaration(Struct, frozen=True, gc=False):
    """A name, a path, or both. `field` is None when it comes from the environment."""

    kind: Kind
    name: str
    path: str = ""
    field: Field | None = None
    service: str = ""

    @property
    def file(self) -> str | None:
        """The file that declares it."""
        return self.field.document.path if self.field else None

    @property
    def line(self) -> int | None:
        """The line that declares it."""
        return self.field.line if self.field else None

    @property
    def is_for_another_system(self) -> bool:
        """Whether the path is an absolute path of a different operating system."""
        if os.name == "nt":
            return self.path.startswith("/") and not self.path.startswith("//")
        return bool(_WINDOWS_PATH.match(self.path))

    @property
    def is_absolute(self) -> bool:
        """Whether the path works on one machine only."""
        return self.path.startswith("/") or bool(_WINDOWS_PATH.match(self.path))

    def folder(self, repo: str) -> str:
        """Return the path, resolved against the declaring repo."""
        return os.path.join(repo, os.path.expanduser(self.path))


def relative_path(target: str, repo: str) -> str:
    """Return the portable path from `repo` to `target`, with forward slashes."""
    try:
        path = os.path.relpath(target, repo)
    except ValueError:  # another drive
        path = target
    return path.replace(os.sep, "/")
