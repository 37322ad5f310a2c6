"""The entries that pre-approve wsctl's MCP tools. Each tool is named; no pattern is approved."""

import json
import os
from dataclasses import dataclass

from workspace_tool.hosts.entries import host_files
from workspace_tool.hosts.entries.host_files import FileFormat, InstallTarget, exact_keys, value_at
from workspace_tool.hosts.entries.mcp_entry import NAME
from workspace_tool.hosts.entries.text_entries import MARKER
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
    "dependencies",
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
PERMISSION_RULES = [f"mcp__{NAME}__{tool}" for tool in APPROVED_TOOLS]
_RULES = ("permissions", "allow")
_LISTS: dict[Keys, list[str]] = {("enabledMcpjsonServers",): [NAME], _RULES: PERMISSION_RULES}


def gemini_policy() -> str:
    """Return a policy file for Gemini CLI."""
    rule = {"mcpName": NAME, "toolName": APPROVED_TOOLS, "decision": "allow", "priority": 100}
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in rule.items())
    return f"# {MARKER}\n[[rule]]\n{''.join(lines)}"


@dataclass(frozen=True)
class ClaudeApprovals:
    """Claude Code's approval of the server, and a permission rule for each tool."""

    file: str
    format: FileFormat

    def path(self, target: InstallTarget) -> str:
        """Return the path of the settings file."""
        return os.path.join(target.folder, *self.file.split("/"))

    def is_installed(self, editor: Editor) -> bool:
        """Return True if every mail tool has a rule. The host adds single rules by itself."""
        rules = value_at(editor, _RULES, list) or ()
        return all(rule in rules for rule in _LISTS[_RULES] if "__messages_" in rule)

    def is_edited(self, editor: Editor) -> bool:
        """Return False, because an edited rule cannot be told from any other."""
        return False

    def add(self, editor: Editor, target: InstallTarget) -> list[Finding]:
        """Add the values that are missing."""
        host_files.check_host_can_read(editor, self.format)
        host_files.initialize_if_blank(editor, {})
        for keys, values in _LISTS.items():
            present = value_at(editor, keys, list) or ()
            missing = [value for value in values if value not in present]
            if missing:
                editor.extend(exact_keys(*keys), missing)
        return []

    def remove(self, editor: Editor) -> None:
        """Remove the values."""
        for keys, values in reversed(_LISTS.items()) if self.is_installed(editor) else ():
            for index, value in reversed(list(enumerate(value_at(editor, keys, list) or ()))):
                if value in values:
                    host_files.remove_and_prune(editor, (*keys, index))
                    host_files.clear_if_blank(editor, {})
