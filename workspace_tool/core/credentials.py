"""The credentials that a caller presents to the workspace runtime."""

import os
import sys
from collections.abc import Mapping

from msgspec import Struct

TOKEN_VARIABLE = "WSCTL_AGENT_TOKEN"
OPERATOR_VARIABLE = "WSCTL_OPERATOR"


class Credentials(Struct, frozen=True):
    """A session token, and whether the caller may act as the operator (never over MCP)."""

    token: str | None = None
    operator: bool = False


ANONYMOUS = Credentials()


def local_credentials(env: Mapping[str, str], token: str | None = None) -> Credentials:
    """Return the credentials of a command or script, from its environment and its terminal."""
    if token is None:
        token = env.get(TOKEN_VARIABLE) or None
    return Credentials(token, env.get(OPERATOR_VARIABLE) == "1" or _has_terminal())


def _has_terminal() -> bool:
    try:
        if sys.platform == "win32":  # On Windows, isatty() is also true for NUL.
            return bool(os.get_terminal_size(sys.stderr.fileno()))
        return any(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    except (OSError, ValueError):
        return False
