"""Parse the JSON that a host passes to a hook. Uses only the standard library."""

import json
import os
import sys
import threading
import time

from workspace_tool.core.known_hosts import KNOWN_HOSTS
from workspace_tool.core.remotes import remote_address
from wsctl_manifests.base.bounded import LimitExceeded, read_chunks
from wsctl_manifests.repo.paths import (
    RUNTIME_FOLDER,
    is_within,
    nearest_repo,
    nearest_tree_file,
    real_path,
)
from wsctl_manifests.repo.worktrees import find_checkout

TYPE_CHECKING = False  # `collections.abc` is slow to import.
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_STDIN_BYTES = 16 * 2**20
_STDIN_TIMEOUT_SECONDS = 2


class HookCall:
    """One call of a hook. A missing or invalid field gets a harmless default."""

    def __init__(self, payload: object, start: str = ".") -> None:
        fields = payload if isinstance(payload, dict) else {}
        text = {name: value for name, value in fields.items() if isinstance(value, str)}
        self.at = time.time()
        self.event_name = text.get("hook_event_name", "")
        self.session_id = text.get("session_id", "")
        self.prompt = text.get("prompt", "")
        self.source = text.get("source", "")
        self.transcript = text.get("transcript_path", "")
        self.stop_hook_active = fields.get("stop_hook_active") is True
        self.start = self._project_folder(real_path(text.get("cwd") or start))
        self.checkout = find_checkout(self.start, ask_git=False)
        self.remote = remote_address(self.start, os.environ)
        self.retract_events: Callable[[], None] | None = None
        """Has the next hook announce the workspace's events that this one has announced."""

    def runtime_tree(self) -> str | None:
        """Return the folder that holds the workspace databases, if any exist."""
        tree_file = nearest_tree_file(self.checkout.paths.repo) if self.checkout else None
        tree = os.path.dirname(tree_file or "")
        return tree if tree and os.path.isdir(os.path.join(tree, RUNTIME_FOLDER)) else None

    def _project_folder(self, cwd: str) -> str:
        """Prefer the host's project to `cwd`, which follows the agent's `cd`."""
        for host in KNOWN_HOSTS.values():
            value = os.environ.get(host.project_variable) if host.project_variable else None
            project = real_path(value) if value else None
            if project and (nearest_repo(project) or remote_address(project, os.environ)):
                # Another host that was started from this one inherits its variables.
                chat = os.environ.get(host.chat_variable, self.session_id)
                if chat == self.session_id or is_within(cwd, project):
                    return project
        return cwd


def read_host_json() -> object:
    """Return the JSON on stdin, or None. Time out if the host never closes stdin."""
    if sys.stdin is None or sys.stdin.isatty():
        return None
    # Unbuffered, because Python cannot exit while a thread waits inside a buffered read.
    source = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    chunks: list[bytes] = []
    problems: list[str] = []

    def read() -> None:
        try:
            for chunk in read_chunks(source, MAX_STDIN_BYTES, "stdin"):
                chunks.append(chunk)
        except LimitExceeded as error:
            problems.append(str(error))
        except OSError:
            return

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(_STDIN_TIMEOUT_SECONDS)
    if not problems:
        data = b"".join(chunks)
        try:
            return json.loads(data) if data.strip() else None
        except (ValueError, RecursionError):
            problems.append("stdin is not JSON")
    print(f"wsctl hook: {problems[0]}, so the current folder is used", file=sys.stderr)
    return None
