"""Parse the JSON that a host passes to a hook. Uses only the standard library."""

import json
import os
import sys
import threading

from wsctl_manifests.paths import nearest_repo
from wsctl_manifests.worktrees import resolve_checkout

_STDIN_TIMEOUT_SECONDS = 2


class HookCall:
    """One call of a hook. A missing or invalid field gets a harmless default."""

    def __init__(self, payload: object, start: str = ".") -> None:
        fields = payload if isinstance(payload, dict) else {}
        cwd, session_id = fields.get("cwd"), fields.get("session_id")
        self.start = os.path.realpath(cwd if isinstance(cwd, str) and cwd else start)
        self.session_id = session_id if isinstance(session_id, str) else ""
        self.prompt = prompt if isinstance(prompt := fields.get("prompt"), str) else ""
        self.stop_hook_active = fields.get("stop_hook_active") is True
        self.is_cleared = fields.get("source") == "clear"
        folder = nearest_repo(self.start)
        self.checkout = resolve_checkout(folder) if folder else None


def read_host_json() -> object:
    """Return the JSON on stdin, or None. Time out if the host never closes stdin."""
    if sys.stdin is None or sys.stdin.isatty():
        return None
    # Unbuffered, because Python cannot exit while a thread waits inside a buffered read.
    source = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    chunks: list[bytes] = []

    def read() -> None:
        try:
            while chunk := source.read(65536):
                chunks.append(chunk)
        except OSError:
            return

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    reader.join(_STDIN_TIMEOUT_SECONDS)
    data = b"".join(chunks)
    try:
        return json.loads(data) if data.strip() else None
    except (ValueError, RecursionError):
        print("wsctl hook: stdin is not JSON, so the current folder is used", file=sys.stderr)
        return None
