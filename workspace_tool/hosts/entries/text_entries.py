"""Entries in plain text files: a whole file that wsctl owns, and lines in a shared one."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from workspace_tool.hosts.entries.host_files import InstallTarget, detect_newline, edited_warning
from workspace_tool.hosts.entries.released import is_own_text
from wsctl_manifests.base.bounded import read_packaged
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.editor import Editor

MARKER = "Written by `wsctl install`, which leaves this file alone once you edit it."


def packaged(module_file: str, name: str) -> Callable[[], str]:
    """Return a function that reads a file that ships with wsctl, beside a module."""
    return lambda: read_packaged(module_file, name)


@dataclass(frozen=True)
class OwnedFile:
    """A file that is wsctl's for as long as nobody edits it."""

    file: str
    content: Callable[[], str]

    def path(self, target: InstallTarget) -> str:
        """Return the path of the file."""
        return os.path.join(target.folder, *self.file.split("/"))

    def is_installed(self, editor: Editor) -> bool:
        """Return True if the file is wsctl's."""
        return is_own_text(editor.text, self.content())

    def is_edited(self, editor: Editor) -> bool:
        """Return True if the file is the user's."""
        return bool(editor.text) and not self.is_installed(editor)

    def add(self, editor: Editor, target: InstallTarget) -> list[Finding]:
        """Write the file, unless the user has made it their own."""
        if editor.before is None or self.is_installed(editor):
            editor.text = self.content().replace("\n", detect_newline(editor.text))
            return []
        return [edited_warning(editor, target, "file")]

    def remove(self, editor: Editor) -> None:
        """Remove the file."""
        if self.is_installed(editor):
            editor.text = ""


SKILL = OwnedFile(".agents/skills/wsctl/SKILL.md", packaged(__file__, "SKILL.md"))
"""The skill, in the folder that most hosts read."""


@dataclass(frozen=True)
class Lines:
    """Consecutive lines in a file that lists one thing on each line."""

    file: str
    lines: tuple[str, ...]

    def path(self, target: InstallTarget) -> str:
        """Return the path of the file."""
        return os.path.join(target.folder, *self.file.split("/"))

    def is_installed(self, editor: Editor) -> bool:
        """Return True if the file contains the lines."""
        return self._pattern.search(editor.text) is not None

    def is_edited(self, editor: Editor) -> bool:
        """Return False, because an edited line cannot be told from any other."""
        return False

    def add(self, editor: Editor, target: InstallTarget) -> list[Finding]:
        """Append the lines."""
        if not self.is_installed(editor):
            newline, text = detect_newline(editor.text), editor.text
            gap = newline if text and not text.endswith("\n") else ""
            editor.text = text + gap + "".join(line + newline for line in self.lines)
        return []

    def remove(self, editor: Editor) -> None:
        """Remove the lines."""
        editor.text = self._pattern.sub("", editor.text)

    @property
    def _pattern(self) -> re.Pattern[str]:
        lines = r"\r?\n".join(map(re.escape, self.lines))
        return re.compile(rf"^{lines}(?:\r?\n|\Z)", re.MULTILINE)
