"""The credentials that a caller presents to the workspace runtime."""

import os
import sys
from collections.abc import Mapping

from msgspec import Struct

from workspace_tool.core.known_hosts import DAEMON_CHAT_VARIABLES, INHERITED_CHAT_VARIABLES

TOKEN_VARIABLE = "WSCTL_AGENT_TOKEN"
OPERATOR_VARIABLE = "WSCTL_OPERATOR"


class Credentials(Struct, frozen=True):
    """A session token, and whether the caller may act as the operator (never over MCP)."""

    token: str | None = None
    operator: bool = False
    host_session: str | None = None
    """The host's id for the caller's chat. In an MCP server it is stale after `/clear`."""
    daemon_chat: str | None = None
    """The same, from a host with a shared daemon. Unlike a token, it is always the caller's."""


ANONYMOUS = Credentials()


def local_credentials(env: Mapping[str, str], token: str | None = None) -> Credentials:
    """Return the credentials of a command or script, from its environment and its terminal."""
    is_operator = env.get(OPERATOR_VARIABLE) == "1" or _has_terminal()
    if token is not None:
        return Credentials(token, is_operator)
    return inherited_credentials(env, is_operator=is_operator)


def inherited_credentials(env: Mapping[str, str], *, is_operator: bool = False) -> Credentials:
    """Return the token in an environment, with the ids that tell whether it is the caller's."""
    return Credentials(
        token=env.get(TOKEN_VARIABLE) or None,
        operator=is_operator,
        host_session=next(filter(None, map(env.get, INHERITED_CHAT_VARIABLES)), None),
        daemon_chat=next(filter(None, map(env.get, DAEMON_CHAT_VARIABLES)), None),
    )


def _has_terminal() -> bool:
    try:
        if sys.platform == "win32":  # On Windows, isatty() is also true for NUL.
            return bool(os.get_terminal_size(sys.stderr.fileno()))
        return any(stream and stream.isatty() for stream in (sys.stdin, sys.stderr))
    except (OSError, ValueError):
        return False
