"""The entries that pre-approve wsctl's MCP tools. Each tool is named; no pattern is approved."""

import os
from dataclasses import dataclass

from workspace_tool.hosts.entries import host_files
from workspace_tool.hosts.entries.host_files import FileFormat, InstallTarget, exact_keys, value_at
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.documents.errors import Keys

# A host asks about every other tool: those that can destroy something, or run a repo's code.
APPROVED_TOOLS = (
    "destinations",
    "route",
    "status",
    "messages_send",
    "messages_check",
    "messages_sent",
    "messages_wait",
    "messages_show",
    "messages_reply",
    "messages_status",
    "messages_import",
    "messages_announce",
    "messages_tally",
    "change_status",
    "dependencies",
    "affected",
    "uses",
    "audit",
    "notes_list",
    "notes_show",
    "notes_post",
    "notes_reply",
    "notes_archive",
    "agents_join",
    "agents_leave",
    "agents_list",
    "agents_policy",
    "chat_post",
    "chat_read",
    "chat_log",
    "agents_send",
    "agents_reply",
    "agents_notify",
    "goals_view",
    "goals_work",
    "goals_review",
)


@dataclass(frozen=True)
class ApprovalLists:
    """Values in the lists of a settings file. They count as installed if `evidence` is there."""

    file: str
    format: FileFormat
    lists: dict[Keys, list[str]]
    evidence: dict[Keys, list[str]]

    def path(self, target: InstallTarget) -> str:
        """Return the path of the settings file."""
        return os.path.join(target.folder, *self.file.split("/"))

    def is_installed(self, editor: Editor) -> bool:
        """Return True if the file has every value of `evidence`."""
        for keys, values in self.evidence.items():
            present = value_at(editor, keys, list) or ()
            if not all(value in present for value in values):
                return False
        return True

    def is_edited(self, editor: Editor) -> bool:
        """Return False, because an edited rule cannot be told from any other."""
        return False

    def add(self, editor: Editor, target: InstallTarget) -> list[Finding]:
        """Add the values that are missing."""
        host_files.check_host_can_read(editor, self.format)
        host_files.initialize_if_blank(editor, {})
        for keys, values in self.lists.items():
            present = value_at(editor, keys, list) or ()
            missing = [value for value in values if value not in present]
            if missing:
                editor.extend(exact_keys(*keys), missing)
        return []

    def remove(self, editor: Editor) -> None:
        """Remove the values."""
        for keys, values in reversed(self.lists.items()) if self.is_installed(editor) else ():
            for index, value in reversed(list(enumerate(value_at(editor, keys, list) or ()))):
                if value in values:
                    host_files.remove_and_prune(editor, (*keys, index))
                    host_files.clear_if_blank(editor, {})
