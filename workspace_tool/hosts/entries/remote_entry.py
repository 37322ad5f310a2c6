"""The entry that gives a folder the address of its repo on another machine."""

from dataclasses import dataclass

from workspace_tool.core.remotes import remotes_file
from workspace_tool.hosts.entries import host_files
from workspace_tool.hosts.entries.host_files import FileFormat, InstallTarget, exact_keys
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
