"""Claude Desktop has no project folder and not the shell's PATH, so its entry spells all out."""

import glob
import os
import shutil
import sys
import sysconfig
from collections.abc import Mapping
from typing import Any

from workspace_tool.hosts.install.host_file import exactly
from workspace_tool.hosts.install.part import Site
from workspace_tool.hosts.install.server_entry import NAME, ServerEntry, command_line, is_wsctl
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.editor import Editor

_AS_MODULE = ["-P", "-m", "workspace_tool"]
_SERVE = ["mcp", "--root"]


class DesktopEntry(ServerEntry):
    """One server for a whole tree, by absolute paths."""

    def _wanted(self, site: Site) -> dict[str, Any]:
        program, *arguments = _this_wsctl()
        return {"command": program, "args": [*arguments, *_SERVE, site.root]}

    def _is_ours(self, words: list[str]) -> bool:
        is_script = words[1:-1] == _SERVE and is_wsctl(words[0])
        return is_script or words[1:-1] == [*_AS_MODULE, *_SERVE]

    def _update(self, editor: Editor, found: dict[str, Any], site: Site) -> list[Finding]:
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
