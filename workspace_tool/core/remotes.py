"""Find out whether a folder's mail is on another machine. The prompt hook loads this module."""

import json
import os

from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.repo.paths import self_and_parents
from wsctl_manifests.repo.worktrees import find_checkout

TYPE_CHECKING = False  # `collections.abc` is slow to import.
if TYPE_CHECKING:
    from collections.abc import Mapping

REMOTE_VARIABLE = "WSCTL_REMOTE"
_MAX_BYTES = 2**24


def remotes_file(env: "Mapping[str, str]") -> str:
    """Return the file in which `install --remote` keeps the address of each folder.

    It is the user's own, so a clone cannot bring one. It ignores `XDG_CONFIG_HOME`, which some
    hosts pass to their hooks but not to their MCP servers.
    """
    home = env.get("USERPROFILE" if os.name == "nt" else "HOME") or os.path.expanduser("~")
    return os.path.join(home, ".config", "wsctl", "remotes.json")


def remote_address(start: str, env: "Mapping[str, str]") -> str:
    """Return the address that applies at a real path, or "" if its mail is on this machine."""
    if env.get("WSCTL_UNATTENDED"):  # `dispatch` started this agent, for mail on this machine.
        return ""
    if REMOTE_VARIABLE in env:
        return env[REMOTE_VARIABLE]
    addresses = _read_addresses(remotes_file(env))
    return addresses.get(project_folder(start, env), "") if addresses else ""


def project_folder(start: str, env: "Mapping[str, str]") -> str:
    """Return the folder whose address applies at a real path. It need not be an adopted repo."""
    if checkout := find_checkout(start, ask_git=False):
        return checkout.paths.repo
    addresses, folders = _read_addresses(remotes_file(env)), self_and_parents(start)
    listed = [folder for folder in folders if folder in addresses]
    clones = [folder for folder in folders if os.path.lexists(os.path.join(folder, ".git"))]
    return (listed or clones or folders)[0]


def _read_addresses(path: str) -> dict[str, str]:
    try:
        addresses = json.loads(read_file(path, _MAX_BYTES) or "{}")
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return {}
    except (ValueError, RecursionError):
        addresses = None
    if isinstance(addresses, dict) and all(isinstance(a, str) for a in addresses.values()):
        return addresses
    from wsctl_manifests.base.errors import BadInput  # The prompt hook does not load it otherwise.

    message = f"{path} is not a JSON object that gives the address of each folder."
    raise BadInput("file-invalid", message, "Correct it, or delete it and install again.")
