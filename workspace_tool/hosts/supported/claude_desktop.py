"""Claude Desktop, which has one server for a whole tree."""

import glob
import os
import sys
from collections.abc import Mapping
from typing import Any

from workspace_tool.hosts.entries.host_files import InstallTarget, exact_keys
from workspace_tool.hosts.entries.mcp_entry import ServerEntry, command_line
from workspace_tool.hosts.host import Host
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.programs import AS_MODULE, is_wsctl, wsctl_command
from wsctl_manifests.documents.editor import Editor

_SERVE = ["mcp", "--root"]


class _DesktopEntry(ServerEntry):
    """One server for a whole tree.

    Claude Desktop has neither a project folder nor the shell's PATH, so all paths are absolute.
    """

    def _desired(self, target: InstallTarget) -> dict[str, Any]:
        program, *arguments = wsctl_command()
        return {"command": program, "args": [*arguments, *_SERVE, target.root], **self.entry}

    def _is_generated(self, argv: list[str]) -> bool:
        is_script = argv[1:-1] == _SERVE and is_wsctl(argv[0])
        return is_script or argv[1:-1] == [*AS_MODULE, *_SERVE]

    def _update(
        self, editor: Editor, found: dict[str, Any], target: InstallTarget
    ) -> list[Finding]:
        super()._update(editor, found, target)
        for key in ("command", "args"):
            editor.set(exact_keys(*self._keys(editor), key), self._desired(target)[key])
        if (previous := command_line(found)[-1]) == target.root:
            return []
        message = f"Claude Desktop serves one tree, and {target.root} replaces {previous}."
        hint = "To serve both, pass a folder that contains both as --root."
        return [Finding("host-root-replaced", "warning", None, message, hint, editor.path)]


def settings_folder(env: Mapping[str, str], platform: str = sys.platform) -> str:
    """Return Claude Desktop's settings folder."""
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


HOST = Host(
    name="claude-desktop",
    title="Claude Desktop",
    user_folder=settings_folder,
    server=_DesktopEntry(
        files=("claude_desktop_config.json",),
        tables=("mcpServers",),
        entry={},
    ),
    context_entry=None,
    steps=("Quit Claude Desktop (closing its window is not enough) and start it again.",),
    is_per_user=True,
)
