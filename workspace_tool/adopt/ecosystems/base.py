"""A package file in the terms that all ecosystems share."""

import glob
import os
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

from wsctl_manifests.documents.document import Document, kind_of
from wsctl_manifests.documents.errors import ParseError


class Requirement(Struct, frozen=True):
    """One direct dependency."""

    names: tuple[str, ...]
    """What to look for, as the ecosystem compares names; the best match first."""
    text: str
    """How the file says it."""
    is_dev: bool = False
    folder: str | None = None
    """Where the file says that it is. This outranks the name."""


class PackageInfo(Struct, frozen=True):
    """What one file publishes and requires, and the package files of its workspace's members."""

    name: str
    names: tuple[str, ...]
    requirements: list[Requirement]
    members: list[str] = []


class PackageFile:
    """A JSON or TOML package file. What is absent reads as empty; a wrong shape is `ParseError`."""

    def __init__(self, path: str) -> None:
        self._document = Document.read(path)
        self.folder, self._name = os.path.split(path)

    def get(self, *keys: str) -> Any:
        """A value of any shape, or None."""
        return self.table(*keys[:-1]).get(keys[-1]) if keys else self._document.value

    def table(self, *keys: str) -> dict[str, Any]:
        """A table."""
        return dict(self._expect(keys, dict, "a table") or {})

    def text(self, *keys: str) -> str:
        """A string."""
        return str(self._expect(keys, str, "text") or "").strip()

    def texts(self, *keys: str) -> list[str]:
        """The strings in a list."""
        items = self._expect(keys, list, "a list") or ()
        return [item.strip() for item in items if isinstance(item, str)]

    def beside(self, path: object) -> str | None:
        """Where a path in the file leads, if it is one."""
        if not isinstance(path, str) or "\0" in path:
            return None
        return os.path.join(self.folder, os.path.expanduser(path.replace("\\", "/")))

    def members(self, patterns: Iterable[str], excluded: Iterable[str] = ()) -> list[str]:
        """The package files in the folders that a workspace's patterns match."""
        return sorted(self._matches(patterns) - self._matches(excluded))

    def fault(self, keys: tuple[str, ...], problem: str) -> ParseError:
        """The error for a value that cannot be understood."""
        return ParseError(f"{'.'.join(keys)} {problem}", self._document.line_of(keys))

    def _expect(self, keys: tuple[str, ...], shape: type, wanted: str) -> Any:
        value = self.get(*keys)
        if value and not isinstance(value, shape):
            raise self.fault(keys, f"should be {wanted}, but is {kind_of(value)}")
        return value

    def _matches(self, patterns: Iterable[str]) -> set[str]:
        return {
            os.path.normpath(os.path.join(self.folder, found))
            for pattern in patterns
            for shallow in _without_recursion(pattern.replace("\0", ""))
            for found in glob.glob(os.path.join(shallow, self._name), root_dir=self.folder)
            if "node_modules" not in found
        }


def _without_recursion(pattern: str) -> list[str]:
    """`**` goes three levels down, so that it neither walks installed packages nor loops."""
    return list({pattern.replace("**", levels) for levels in (".", "*", "*/*", "*/*/*")})
