"""The entry that makes a host start wsctl's MCP server."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from workspace_tool.hosts.entries import host_files, toml_tables
from workspace_tool.hosts.entries.host_files import FileFormat, InstallTarget, exact_keys, value_at
from workspace_tool.hosts.entries.released import (
    ENVIRONMENT_KEYS,
    RETIRED_VARIABLES,
    without_retired,
)
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.programs import is_wsctl
from wsctl_manifests.documents.editor import Editor
from wsctl_manifests.documents.errors import Keys

NAME = "wsctl"
VARIABLES_KEY = "env_vars"


@dataclass(frozen=True)
class ServerEntry:
    """An entry in a host's object of MCP servers.

    Of several `files` or `tables`, the one already in use is chosen; the default is the first.
    """

    files: tuple[str, ...]
    tables: tuple[str, ...]
    entry: dict[str, Any]
    blank: dict[str, Any] = field(default_factory=dict)
    format: FileFormat = field(default_factory=FileFormat)
    may_be_flat: bool = False
    """Whether the host also reads servers from the top level of a file that has no table."""

    def path(self, target: InstallTarget) -> str:
        """Return the file that has the entry, else one that exists, else the default."""
        paths = [os.path.join(target.folder, *name.split("/")) for name in self.files]
        existing = list(filter(os.path.lexists, paths))
        for path in existing:
            with suppress(BadInput):
                if self.find(Editor(path)) is not None:
                    return path
        return (existing or paths)[0]

    def find(self, editor: Editor) -> dict[str, Any] | None:
        """Return the entry named wsctl, whoever wrote it, or another entry that starts wsctl."""
        found: dict[str, Any] | None = value_at(editor, self._keys(editor), dict)
        return found

    def is_installed(self, editor: Editor) -> bool:
        """Return True if the entry starts wsctl with the command that `add` writes."""
        argv = command_line(self.find(editor) or {})
        return self._keys(editor)[-1] == NAME and self._is_generated(argv)

    def is_edited(self, editor: Editor) -> bool:
        """Return True if the entry has anything that `add` does not write.

        A variable or a working folder can change what runs as much as the command can.
        """
        found = self.find(editor)
        if found is None:
            return False
        if not self.is_installed(editor):
            return True
        command = {key: found.get(key) for key in ("command", "args")}
        own = without_retired(command | self.entry)
        return not host_files.is_part_of(without_retired(found), own)

    def add(self, editor: Editor, target: InstallTarget) -> list[Finding]:
        """Add or complete the entry. Leave an entry with the user's own command unchanged."""
        host_files.check_host_can_read(editor, self.format)
        keys, found, desired = self._keys(editor), self.find(editor), self._desired(target)
        if found is None and editor.path.endswith(".toml"):
            toml_tables.add_table(editor, keys[0], NAME, desired)
        elif found is None:
            host_files.initialize_if_blank(editor, self.blank)
            editor.set(exact_keys(*keys), desired)
        elif self.is_installed(editor):
            return self._update(editor, found, target)
        else:
            return [user_entry_warning(editor, target)]
        return []

    def remove(self, editor: Editor) -> None:
        """Remove the entry, including any keys that were added to it."""
        if not self.is_installed(editor):
            return
        keys = self._keys(editor)
        if editor.path.endswith(".toml"):
            toml_tables.remove_table(editor, keys[0], NAME)
        else:
            host_files.remove_and_prune(editor, keys)
            host_files.clear_if_blank(editor, self.blank)

    def _desired(self, target: InstallTarget) -> dict[str, Any]:
        return self.entry

    def _is_generated(self, argv: list[str]) -> bool:
        return argv == command_line(self.entry)

    def _update(
        self, editor: Editor, found: dict[str, Any], target: InstallTarget
    ) -> list[Finding]:
        keys = (*self._keys(editor), VARIABLES_KEY)
        for name in self.entry.get(VARIABLES_KEY, ()):
            if name not in (value_at(editor, keys, list) or ()):
                editor.append(exact_keys(*keys), name)
        for key in ENVIRONMENT_KEYS:
            self._update_variables(editor, (*self._keys(editor), key), self.entry.get(key, {}))
        return []

    def _update_variables(self, editor: Editor, table: Keys, wanted: dict[str, str]) -> None:
        present = value_at(editor, table, dict) or {}
        for name, value in wanted.items():
            if name not in present:
                editor.set(exact_keys(*table, name), value)
        for name, value in RETIRED_VARIABLES.items():
            if present.get(name) == value:
                host_files.remove_and_prune(editor, (*table, name))

    def _keys(self, editor: Editor) -> tuple[str, ...]:
        default, *others = (tuple(table.split(".")) for table in self.tables)
        if self.may_be_flat and _is_flat(host_files.parse(editor)):
            default = ()
        if NAME in (value_at(editor, default, dict) or {}):
            return (*default, NAME)
        in_use = (table for table in others if _holds_servers(value_at(editor, table, dict)))
        table = next(in_use, default)
        servers = value_at(editor, table, dict) or {}
        equivalent = (name for name, entry in servers.items() if self._starts_wsctl(entry))
        return (*table, NAME if NAME in servers else next(equivalent, NAME))

    def _starts_wsctl(self, entry: object) -> bool:
        """Return True if an entry ends with wsctl's command, as `uv run wsctl mcp` does."""
        expected = command_line(self.entry)
        if not expected or not isinstance(entry, dict):
            return False
        tail = command_line(entry)[-len(expected) :]
        return tail[1:] == expected[1:] and is_wsctl(tail[0])


def command_line(entry: dict[str, Any]) -> list[str]:
    """Return the argument list that a host runs for an entry."""
    parts = (entry.get(key) or [] for key in ("command", "args"))
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def user_entry_warning(editor: Editor, target: InstallTarget) -> Finding:
    """Build the warning for a wsctl server entry that the user wrote."""
    message = "This wsctl server is not the one that wsctl writes, so it was left unchanged."
    hint = "If it is not yours, or you no longer want it, remove it by hand."
    return Finding("host-entry-kept", "warning", target.repo, message, hint, editor.path)


def _is_flat(content: dict[str, Any]) -> bool:
    entries = (entry for entry in content.values() if isinstance(entry, dict))
    return "mcpServers" not in content and any({"command", "url"} & e.keys() for e in entries)


def _holds_servers(table: dict[str, Any] | None) -> bool:
    return table is not None and all(isinstance(value, dict) for value in table.values())
