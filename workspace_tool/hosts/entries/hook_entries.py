"""The entries that make a host run `wsctl hook`."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from workspace_tool.hosts.entries import host_files
from workspace_tool.hosts.entries.host_files import FileFormat, InstallTarget, exact_keys, value_at
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.documents.errors import Keys

EVENTS = {"SessionStart": "session-start", "UserPromptSubmit": "prompt", "Stop": "stop"}
TIMEOUT_SECONDS = 30
# About 23 days. A JavaScript host's timers overflow at 2**31 milliseconds.
WATCH_TIMEOUT_SECONDS = 2_000_000


@dataclass(frozen=True)
class HookEntries:
    """One hook group per event, alongside other tools' groups.

    `events` maps each of the host's events to the arguments of `wsctl hook`. The host also reads
    hooks from `other_files` in the repo and from `user_files` in the user's settings.
    `group_schema` is the shape of each item in an event's list.
    """

    file: str
    format: FileFormat
    group_schema: Any
    events: Mapping[str, str] = field(default_factory=lambda: EVENTS)
    options: Mapping[str, Any] = field(default_factory=lambda: {"timeout": TIMEOUT_SECONDS})
    other_files: tuple[str, ...] = ()
    user_files: tuple[str, ...] = ()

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
        # A TOML file holds all of the host's settings, so `format` does not describe it.
        is_toml = editor.path.endswith(".toml")
        host_files.check_host_can_read(editor, FileFormat() if is_toml else self.format)
        for event, groups in (value_at(editor, ("hooks",), dict) or {}).items():
            if event[:1].isupper():  # Other keys are settings, or comments.
                host_files.check_shape(editor, ("hooks", event), groups, list)
                for index, group in enumerate(groups):
                    keys = ("hooks", event, index)
                    host_files.check_shape(editor, keys, group, self.group_schema)

    def is_installed(self, editor: Editor) -> bool:
        """Return True if any hook has the command that `add` writes."""
        return any(self._installed_keys(editor, event) for event in self.events)

    def is_edited(self, editor: Editor) -> bool:
        """Return True if a hook that runs wsctl has anything that `add` does not write."""
        return any(self.is_event_edited(editor, event) for event in self.events)

    def is_event_edited(self, editor: Editor, event: str) -> bool:
        """Return the answer of `is_edited` for the hooks of one event."""
        own = self.group(event)["hooks"][0]
        commands = self.find(editor, event)
        for keys, line in _commands(editor, event):
            if line in commands and not host_files.is_part_of(editor.get(exact_keys(*keys)), own):
                return True
        return False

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


def _commands(editor: Editor, event: str) -> Iterator[tuple[Keys, str]]:
    for group_index, group in enumerate(value_at(editor, ("hooks", event), list) or ()):
        hooks = group.get("hooks") if isinstance(group, dict) else None
        for hook_index, hook in enumerate(hooks if isinstance(hooks, list) else ()):
            if isinstance(hook, dict) and isinstance(hook.get("command"), str):
                yield ("hooks", event, group_index, "hooks", hook_index), hook["command"]
