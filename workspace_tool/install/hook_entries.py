"""The entries that make Claude Code or Codex run `wsctl hook`."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

from workspace_tool.install import host_files
from workspace_tool.install.host_files import InstallTarget, exactly, value_at
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.documents.errors import Keys

EVENTS = {"SessionStart": "session-start", "UserPromptSubmit": "prompt", "Stop": "stop"}
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class HookEntries:
    """One group of wsctl's own under each event, beside the groups of other tools."""

    file: str

    def path(self, site: InstallTarget) -> str:
        """The file of hooks."""
        return os.path.join(site.folder, *self.file.split("/"))

    def configured(self, editor: Editor, event: str) -> str | None:
        """The command that runs wsctl's hook for an event, however it names wsctl."""
        runs_it = re.compile(rf"""wsctl(?:\.exe)?["']? +hook +{EVENTS[event]}(?![\w-])""")
        return next((line for _, line in _commands(editor, event) if runs_it.search(line)), None)

    def is_in(self, editor: Editor) -> bool:
        """Whether any hook is just as `add` writes it."""
        return any(_ours(editor, event) for event in EVENTS)

    def add(self, editor: Editor, site: InstallTarget) -> list[Finding]:
        """Add a hook to each event that has none of wsctl's."""
        host_files.check_host_can_read(editor)
        host_files.start_if_blank(editor, {})
        for event in EVENTS:
            if self.configured(editor, event) is None:
                hook = {"type": "command", "command": _command(event), "timeout": TIMEOUT_SECONDS}
                editor.append(exactly("hooks", event), {"hooks": [hook]})
        return []

    def remove(self, editor: Editor) -> None:
        """Take wsctl's hooks out. A group that another tool shares stays."""
        for event in reversed(EVENTS):
            for keys in reversed(_ours(editor, event)):
                is_alone = len(editor.get(exactly(*keys[:-1]))) == 1
                host_files.remove_and_prune(editor, keys[:-2] if is_alone else keys)
                host_files.clear_if_blank(editor, {})


def _command(event: str) -> str:
    return f"wsctl hook {EVENTS[event]}"


def _ours(editor: Editor, event: str) -> list[Keys]:
    return [keys for keys, line in _commands(editor, event) if line == _command(event)]


def _commands(editor: Editor, event: str) -> Iterator[tuple[Keys, str]]:
    for at, group in enumerate(value_at(editor, ("hooks", event), list) or ()):
        hooks = group.get("hooks") if isinstance(group, dict) else None
        for within, hook in enumerate(hooks if isinstance(hooks, list) else ()):
            if isinstance(hook, dict) and isinstance(hook.get("command"), str):
                yield ("hooks", event, at, "hooks", within), hook["command"]
