"""The entries that give a folder the address of its repo on another machine."""

import os
from dataclasses import dataclass

from workspace_tool.core.remotes import REMOTE_VARIABLE, remotes_file
from workspace_tool.hosts.entries import host_files
from workspace_tool.hosts.entries.host_files import FileFormat, InstallTarget, exact_keys, value_at
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.editor import Editor


@dataclass(frozen=True)
class RemoteEntry:
    """One key of the user's `remotes.json`. It applies to every host that runs in the folder."""

    key: str
    address: str = ""

    def path(self, target: InstallTarget) -> str:
        """Return the path of the file."""
        return remotes_file(target.env)

    def is_installed(self, editor: Editor) -> bool:
        """Return True if the folder has any address."""
        return self.key in host_files.parse(editor)

    def is_edited(self, editor: Editor) -> bool:
        """Return False, because any address is as good as another."""
        return False

    def add(self, editor: Editor, target: InstallTarget) -> list[Finding]:
        """Set the folder's address."""
        host_files.check_host_can_read(editor, FileFormat(dict[str, str]))
        host_files.initialize_if_blank(editor, {})
        editor.set(exact_keys(self.key), self.address)
        return []

    def remove(self, editor: Editor) -> None:
        """Remove the folder's address."""
        if self.is_installed(editor):
            editor.remove(exact_keys(self.key))
            host_files.clear_if_blank(editor, {})


@dataclass(frozen=True)
class RemoteVariable:
    """`WSCTL_REMOTE` in a host's untracked settings, which stay with a folder that is moved."""

    file: str
    format: FileFormat

    def path(self, target: InstallTarget) -> str:
        """Return the path of the settings file."""
        return os.path.join(target.folder, *self.file.split("/"))

    def is_installed(self, editor: Editor) -> bool:
        """Return True if the file sets the variable."""
        is_named = REMOTE_VARIABLE in editor.text  # Otherwise a broken file is not our concern.
        return is_named and REMOTE_VARIABLE in (value_at(editor, ("env",), dict) or ())

    def is_edited(self, editor: Editor) -> bool:
        """Return False, because any address is as good as another."""
        return False

    def add(self, editor: Editor, target: InstallTarget) -> list[Finding]:
        """Set the variable to the target's address."""
        host_files.check_host_can_read(editor, self.format)
        host_files.initialize_if_blank(editor, {})
        editor.set(exact_keys("env", REMOTE_VARIABLE), target.remote)
        return []

    def remove(self, editor: Editor) -> None:
        """Remove the variable."""
        if self.is_installed(editor):
            host_files.remove_and_prune(editor, ("env", REMOTE_VARIABLE))
            host_files.clear_if_blank(editor, {})
