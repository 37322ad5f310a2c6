"""Where a user's consent is kept for hosts that have no private settings file in a repo.

Their hook or plugin is in the user's own settings, so it runs in every project. A list beside it
names the repos that it is for.
"""

import os
from collections.abc import Mapping

from wsctl_manifests.base.bounded import read_file

WAKE_LIST = "wsctl-wake-repos.txt"
_MAX_LIST_BYTES = 2**24


def user_settings_folder(host: str, env: Mapping[str, str]) -> str:
    """Return the folder of a host's user-level settings."""
    home = os.path.expanduser("~")
    home = env.get("USERPROFILE" if os.name == "nt" else "HOME") or home
    config = env.get("XDG_CONFIG_HOME") or os.path.join(home, ".config")
    folders = {
        "claude-code": env.get("CLAUDE_CONFIG_DIR") or os.path.join(home, ".claude"),
        "codex": env.get("CODEX_HOME") or os.path.join(home, ".codex"),
        "opencode": os.path.join(config, "opencode"),
        "gemini": os.path.join(env.get("GEMINI_CLI_HOME") or home, ".gemini"),
    }
    return os.path.abspath(folders.get(host) or os.path.join(home, f".{host}"))


def is_listed(host: str, repo: str, env: Mapping[str, str]) -> bool:
    """Return whether the user has turned waking on for the repo at this path."""
    try:
        data = read_file(os.path.join(user_settings_folder(host, env), WAKE_LIST), _MAX_LIST_BYTES)
    except OSError:
        return False
    return repo in data.decode("utf-8-sig", errors="replace").splitlines()
