"""The entries that make a host run `wsctl hook`."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from workspace_tool.hosts.install import host_files
from workspace_tool.hosts.install.host_files import InstallTarget, exact_keys, value_at
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.document import Document
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.documents.errors import Keys

EVENTS = {"SessionStart": "session-start", "UserPromptSubmit": "prompt", "Stop": "stop"}
TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class HookEntries:
    """One hook group per event, alongside other tools' groups.

    `events` maps each of the host's events to the arguments of `wsctl hook`. The host also reads
    hooks from `other_files` in the repo and from `user_files` in the user's settings.
    """

    file: str
    events: Mapping[str, str] = field(default_factory=lambda: EVENTS)
    options: Mapping[str, Any] = field(default_factory=lambda: {"timeout": TIMEOUT_SECONDS})
    other_files: tuple[str, ...] = ()
    user_files: tuple[str, ...] = ()
    allows_comments: bool = False

    def path(self, target: InstallTarget) -> str:
        """Return the path of the hooks file."""
        return os.path.join(target.folder, *self.file.split("/"))

    def find(self, editor: Editor, event: str) -> list[str]:
        """Return the commands that run wsctl's hook for an event, however they start wsctl."""
        arguments = re.escape(self.events[event].split()[0])
        pattern = re.compile(rf"""wsctl(?:\.exe)?["']? +hook +{arguments}(?![\w-])""")
        return [line for _, line in _commands(editor, event) if pattern.search(line)]

    def find_elsewhere(self, target: InstallTarget, event: str) -> list[tuple[str, str]]:
        """Return the path and command of each such hook in the other files that the host reads."""
        paths = [os.path.join(target.folder, *name.split("/")) for name in self.other_files]
        paths += (os.path.join(target.user_folder, name) for name in self.user_files)
        found = []
        for path in dict.fromkeys(paths):
            with suppress(BadInput):  # The host skips that file too.
                if path != self.path(target):
                    self.check_host_can_read(editor := Editor(path))
                    found += [(path, command) for command in self.find(editor, event)]
        return found

    def check_host_can_read(self, editor: Editor) -> None:
        """Raise `BadInput` if the host would skip the file, or all the hooks in it."""
        host_files.check_host_can_read(editor, allows_comments=self.allows_comments)
        for event, groups in (value_at(editor, ("hooks",), dict) or {}).items():
            is_event = event[:1].isupper() and isinstance(groups, list)
            for index, group in enumerate(groups if is_event else ()):
                if problem := _group_problem(group):
                    line = Document(editor.path, editor.text).line_of(("hooks", event, index))
                    cause = f"a {event} hook {problem}, so the host skips this file's hooks"
                    raise host_files.invalid_file_error(editor, cause, line)

    def is_installed(self, editor: Editor) -> bool:
        """Return True if any hook is exactly as `add` writes it."""
        return any(self._installed_keys(editor, event) for event in self.events)

    def add(self, editor: Editor, target: InstallTarget) -> list[Finding]:
        """Add a hook to each event for which the host runs no wsctl hook."""
        self.check_host_can_read(editor)
        for event in self.events:
            if not self.find(editor, event) and not self.find_elsewhere(target, event):
                host_files.initialize_if_blank(editor, {})
                editor.append(exact_keys("hooks", event), self.group(event))
        return []

    def group(self, event: str) -> dict[str, Any]:
        """Return the hook group that `add` writes for an event."""
        return {"hooks": [{"type": "command", "command": self._command(event), **self.options}]}

    def remove(self, editor: Editor) -> None:
        """Remove wsctl's hooks, keeping any group that also holds another tool's hook."""
        for event in reversed(list(self.events)):
            for keys in reversed(self._installed_keys(editor, event)):
                is_alone = len(editor.get(exact_keys(*keys[:-1]))) == 1
                host_files.remove_and_prune(editor, keys[:-2] if is_alone else keys)
                host_files.clear_if_blank(editor, {})

    def _command(self, event: str) -> str:
        return f"wsctl hook {self.events[event]}"

    def _installed_keys(self, editor: Editor, event: str) -> list[Keys]:
        return [keys for keys, line in _commands(editor, event) if line == self._command(event)]


def _group_problem(group: object) -> str | None:
    if not isinstance(group, dict) or not isinstance(group.get("hooks"), list):
        return 'is not an object with a list of "hooks"'
    if not isinstance(group.get("matcher") or "", str):
        return 'has a "matcher" that is not a string'
    for hook in group["hooks"]:
        if not isinstance(hook, dict) or not isinstance(hook.get("type"), str):
            return 'has no "type"'
        if hook["type"] == "command" and not isinstance(hook.get("command"), str):
            return 'has a "command" that is not a string'
        if not isinstance(hook.get("timeout") or 0, int | float):
            return 'has a "timeout" that is not a number'
    return None


def _commands(editor: Editor, event: str) -> Iterator[tuple[Keys, str]]:
    for group_index, group in enumerate(value_at(editor, ("hooks", event), list) or ()):
        hooks = group.get("hooks") if isinstance(group, dict) else None
        for hook_index, hook in enumerate(hooks if isinstance(hooks, list) else ()):
            if isinstance(hook, dict) and isinstance(hook.get("command"), str):
                yield ("hooks", event, group_index, "hooks", hook_index), hook["command"]
