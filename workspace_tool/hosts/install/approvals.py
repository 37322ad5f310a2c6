"""The entries that pre-approve wsctl's MCP tools. Each tool is named; no pattern is approved."""

import json
import os
from dataclasses import dataclass

from workspace_tool.hosts.install import host_files
from workspace_tool.hosts.install.host_files import InstallTarget, exact_keys, value_at
from workspace_tool.hosts.install.mcp_entry import NAME
from workspace_tool.hosts.install.text_entries import MARKER
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.documents.errors import Keys

_RULES = ("permissions", "allow")


def approved_tools() -> list[str]:
    """Return the names of the tools to approve. The host still asks about destructive ones."""
    from workspace_tool.mcp_server.registry import EVERY_TOOL

    return [tool.name for tool in EVERY_TOOL.values() if not tool.destructive]


def gemini_policy() -> str:
    """Return a policy file for Gemini CLI."""
    rule = {"mcpName": NAME, "toolName": approved_tools(), "decision": "allow", "priority": 100}
    lines = (f"{key} = {json.dumps(value)}\n" for key, value in rule.items())
    return f"# {MARKER}\n[[rule]]\n{''.join(lines)}"


@dataclass(frozen=True)
class ClaudeApprovals:
    """Claude Code's approval of the server, and a permission rule for each tool."""

    file: str

    def path(self, target: InstallTarget) -> str:
        """Return the path of the settings file."""
        return os.path.join(target.folder, *self.file.split("/"))

    def is_installed(self, editor: Editor) -> bool:
        """Return True if every mail tool has a rule. The host adds single rules by itself."""
        rules = value_at(editor, _RULES, list) or ()
        return all(rule in rules for rule in _lists()[_RULES] if "__messages_" in rule)

    def add(self, editor: Editor, target: InstallTarget) -> list[Finding]:
        """Add the values that are missing."""
        host_files.check_host_can_read(editor)
        host_files.initialize_if_blank(editor, {})
        for keys, values in _lists().items():
            present = value_at(editor, keys, list) or ()
            for value in values:
                if value not in present:
                    editor.append(exact_keys(*keys), value)
        return []

    def remove(self, editor: Editor) -> None:
        """Remove the values."""
        for keys, values in reversed(_lists().items()) if self.is_installed(editor) else ():
            for index, value in reversed(list(enumerate(value_at(editor, keys, list) or ()))):
                if value in values:
                    host_files.remove_and_prune(editor, (*keys, index))
                    host_files.clear_if_blank(editor, {})


def _lists() -> dict[Keys, list[str]]:
    rules = [f"mcp__{NAME}__{tool}" for tool in approved_tools()]
    return {("enabledMcpjsonServers",): [NAME], _RULES: rules}
