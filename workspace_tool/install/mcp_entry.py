"""Claude Desktop has no project folder and not the shell's PATH, so its entry spells all out."""

import glob
import os
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any

from workspace_tool.install import host_files
from workspace_tool.install.host_files import InstallTarget, exactly, value_at
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.editor import Editor

NAME = "wsctl"
VARIABLES_KEY = "env_vars"


@dataclass(frozen=True)
class ServerEntry:
    """An entry in a table of servers.

    Of several `files` or `tables`, the one in use is chosen, and else the first.
    """

    files: tuple[str, ...]
    tables: tuple[str, ...]
    entry: dict[str, Any]
    blank: dict[str, Any] = field(default_factory=dict)
    allows_comments: bool = False

    def path(self, site: InstallTarget) -> str:
        """The file that has the entry, or else one that exists."""
        paths = [os.path.join(site.folder, *name.split("/")) for name in self.files]
        existing = list(filter(os.path.lexists, paths))
        for path in existing:
            with suppress(BadInput):
                if self.configured(Editor(path)) is not None:
                    return path
        return (existing or paths)[0]

    def configured(self, editor: Editor) -> dict[str, Any] | None:
        """The entry called wsctl, whoever wrote it, or else another one that starts wsctl."""
        found: dict[str, Any] | None = value_at(editor, self._keys(editor), dict)
        return found

    def is_in(self, editor: Editor) -> bool:
        """Whether the entry starts wsctl in the way that `add` writes."""
        words = command_line(self.configured(editor) or {})
        return self._keys(editor)[-1] == NAME and self._is_ours(words)

    def add(self, editor: Editor, site: InstallTarget) -> list[Finding]:
        """Add the entry, or what it lacks. One with a command of the user's own stays as it is."""
        host_files.check_host_can_read(editor, allows_comments=self.allows_comments)
        keys, found, wanted = self._keys(editor), self.configured(editor), self._wanted(site)
        if found is None and editor.path.endswith(".toml"):
            host_files.add_table(editor, keys[0], NAME, wanted)
        elif found is None:
            host_files.start_if_blank(editor, self.blank)
            editor.set(exactly(*keys), wanted)
        elif self.is_in(editor):
            return self._update(editor, found, site)
        else:
            return [own_entry_kept(editor, site)]
        return []

    def remove(self, editor: Editor) -> None:
        """Take the entry out, with whatever was added to it."""
        if not self.is_in(editor):
            return
        keys = self._keys(editor)
        if editor.path.endswith(".toml"):
            host_files.remove_table(editor, keys[0], NAME)
        else:
            host_files.remove_and_prune(editor, keys)
            host_files.clear_if_blank(editor, self.blank)

    def _wanted(self, site: InstallTarget) -> dict[str, Any]:
        return self.entry

    def _is_ours(self, words: list[str]) -> bool:
        return words == command_line(self.entry)

    def _update(self, editor: Editor, found: dict[str, Any], site: InstallTarget) -> list[Finding]:
        keys = (*self._keys(editor), VARIABLES_KEY)
        for name in self.entry.get(VARIABLES_KEY, ()):
            if name not in (value_at(editor, keys, list) or ()):
                editor.append(exactly(*keys), name)
        return []

    def _keys(self, editor: Editor) -> tuple[str, ...]:
        usual, *others = (tuple(table.split(".")) for table in self.tables)
        if NAME in (value_at(editor, usual, dict) or {}):
            return (*usual, NAME)
        in_use = (table for table in others if _holds_servers(value_at(editor, table, dict)))
        table = next(in_use, usual)
        servers = value_at(editor, table, dict) or {}
        own = (name for name, entry in servers.items() if self._does_the_same(entry))
        return (*table, NAME if NAME in servers else next(own, NAME))

    def _does_the_same(self, entry: object) -> bool:
        """Whether an entry ends in our command, as `uv run wsctl mcp` does."""
        ours = command_line(self.entry)
        if not ours or not isinstance(entry, dict):
            return False
        tail = command_line(entry)[-len(ours) :]
        return tail[1:] == ours[1:] and is_wsctl(tail[0])


def command_line(entry: dict[str, Any]) -> list[str]:
    """The words that a host runs for an entry."""
    parts = (entry.get(key) or [] for key in ("command", "args"))
    return [str(word) for part in parts for word in (part if isinstance(part, list) else [part])]


def is_wsctl(program: str) -> bool:
    """Whether a name or a path, of any system, is that of the command."""
    return PureWindowsPath(program).stem.lower() == NAME


def own_entry_kept(editor: Editor, site: InstallTarget) -> Finding:
    """The finding for an entry that stands where wsctl's would, and that wsctl did not write."""
    message = "There is a wsctl server that you set up yourself, so it was left as it is."
    hint = "If you no longer want it, take it out by hand."
    return Finding("host-entry-kept", "warning", site.repo, message, hint, editor.path)


def _holds_servers(table: dict[str, Any] | None) -> bool:
    return table is not None and all(isinstance(value, dict) for value in table.values())


_AS_MODULE = ["-P", "-m", "workspace_tool"]
_SERVE = ["mcp", "--root"]


class DesktopEntry(ServerEntry):
    """One server for a whole tree, by absolute paths."""

    def _wanted(self, site: InstallTarget) -> dict[str, Any]:
        program, *arguments = _this_wsctl()
        return {"command": program, "args": [*arguments, *_SERVE, site.root]}

    def _is_ours(self, words: list[str]) -> bool:
        is_script = words[1:-1] == _SERVE and is_wsctl(words[0])
        return is_script or words[1:-1] == [*_AS_MODULE, *_SERVE]

    def _update(self, editor: Editor, found: dict[str, Any], site: InstallTarget) -> list[Finding]:
        for key, value in self._wanted(site).items():
            editor.set(exactly(*self._keys(editor), key), value)
        if (earlier := command_line(found)[-1]) == site.root:
            return []
        message = f"Claude Desktop serves one tree, and {site.root} takes the place of {earlier}."
        hint = "To serve both, give a folder that holds both as --root."
        return [Finding("host-root-replaced", "warning", None, message, hint, editor.path)]


def settings_folder(env: Mapping[str, str], platform: str = sys.platform) -> str:
    """Where Claude Desktop looks for its settings."""
    home = env.get("USERPROFILE" if platform == "win32" else "HOME") or os.path.expanduser("~")
    if platform == "darwin":
        return os.path.join(home, "Library", "Application Support", "Claude")
    if platform != "win32":
        return os.path.join(env.get("XDG_CONFIG_HOME") or os.path.join(home, ".config"), "Claude")
    # The packaged (MSIX) app reads a private copy of the roaming folder.
    local = env.get("LOCALAPPDATA") or os.path.join(home, "AppData", "Local")
    private = os.path.join("Packages", "Claude_*", "LocalCache", "Roaming", "Claude")
    packaged = sorted(glob.glob(os.path.join(glob.escape(local), private)))
    roaming = env.get("APPDATA") or os.path.join(home, "AppData", "Roaming")
    return packaged[0] if packaged else os.path.join(roaming, "Claude")


def _this_wsctl() -> list[str]:
    """The running wsctl. A link is kept, because it outlives an upgrade of what it points to."""
    started_as = shutil.which(sys.argv[0]) if is_wsctl(sys.argv[0]) else None
    script = started_as or shutil.which(os.path.join(sysconfig.get_path("scripts"), NAME))
    return [os.path.abspath(script)] if script else [sys.executable, *_AS_MODULE]
