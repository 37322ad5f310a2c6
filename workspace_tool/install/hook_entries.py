"""The entries that make Claude Code or Codex run `wsctl hook`."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from workspace_tool.install import host_files
from workspace_tool.install.host_files import InstallTarget, exact_keys, value_at
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.documents.errors import Keys

EVENTS = {"SessionStart": "session-start", "UserPromptSubmit": "prompt", "Stop": "stop"}
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class HookEntries:
    """One hook group per event, alongside other tools' groups."""

    file: str

    def path(self, target: InstallTarget) -> str:
        """Return the path of the hooks file."""
        return os.path.join(target.folder, *self.file.split("/"))

    def find(self, editor: Editor, event: str) -> str | None:
        """Return the command that runs wsctl's hook for an event, however it starts wsctl."""
        pattern = re.compile(rf"""wsctl(?:\.exe)?["']? +hook +{EVENTS[event]}(?![\w-])""")
        return next((line for _, line in _commands(editor, event) if pattern.search(line)), None)

    def is_installed(self, editor: Editor) -> bool:
        """Return True if any hook is exactly as `add` writes it."""
        return any(_installed_keys(editor, event) for event in EVENTS)

    def add(self, editor: Editor, target: InstallTarget) -> list[Finding]:
        """Add a hook to each event that has no wsctl hook."""
        host_files.check_host_can_read(editor)
        host_files.initialize_if_blank(editor, {})
        for event in EVENTS:
            if self.find(editor, event) is None:
                hook = {"type": "command", "command": _command(event), "timeout": TIMEOUT_SECONDS}
                editor.append(exact_keys("hooks", event), {"hooks": [hook]})
        return []

    def remove(self, editor: Editor) -> None:
        """Remove wsctl's hooks, keeping any group that also holds another tool's hook."""
        for event in reversed(EVENTS):
            for keys in reversed(_installed_keys(editor, event)):
                is_alone = len(editor.get(exact_keys(*keys[:-1]))) == 1
                host_files.remove_and_prune(editor, keys[:-2] if is_alone else keys)
                host_files.clear_if_blank(editor, {})


def _command(event: str) -> str:
    return f"wsctl hook {EVENTS[event]}"


def _installed_keys(editor: Editor, event: str) -> list[Keys]:
    return [keys for keys, line in _commands(editor, event) if line == _command(event)]


def _commands(editor: Editor, event: str) -> Iterator[tuple[Keys, str]]:
    for group_index, group in enumerate(value_at(editor, ("hooks", event), list) or ()):
        hooks = group.get("hooks") if isinstance(group, dict) else None
        for hook_index, hook in enumerate(hooks if isinstance(hooks, list) else ()):
            if isinstance(hook, dict) and isinstance(hook.get("command"), str):
                yield ("hooks", event, group_index, "hooks", hook_index), hook["command"]
