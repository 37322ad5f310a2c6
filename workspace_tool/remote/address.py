"""The address of a repo on another machine."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import one_line
from wsctl_manifests.base.urls import excerpt

_PARTS = re.compile(
    r"ssh://(?:(?P<user>[^/]*)@)?(?P<host>\[[^/]*\]|[^/:]*)(?::(?P<port>[^/]*))?(?P<path>/.*)?",
    re.DOTALL,
)
# ssh passes both names to a shell if the user has a ProxyCommand, so few characters are safe.
_USER = re.compile(r"\w[\w.@-]*", re.ASCII)
_HOST = re.compile(r"\w[\w.-]*|\[[0-9a-fA-F:.]+\]", re.ASCII)
_MAX_PORT = 65535


@dataclass(frozen=True)
class Address:
    """The parts of `ssh://[USER@]HOST[:PORT]/PATH`. The path starts with `/` or `~`."""

    user: str
    host: str
    port: str
    path: str


def parse_address(text: str) -> Address:
    """Return the parts of an address, or raise `BadInput` with the cause."""
    parts = _PARTS.fullmatch(text)
    if parts is None:
        raise _invalid(text, "it does not start with ssh://")
    user, host, port = parts["user"], parts["host"], parts["port"]
    path = unquote(parts["path"] or "", errors="surrogateescape")
    if host.startswith("-") or (user or "").startswith("-"):
        raise _invalid(text, "ssh would read it as an option")
    if ":" in (user or ""):
        raise _invalid(text, "it holds a password, and wsctl works only with keys")
    if user is not None and not _USER.fullmatch(user):
        raise _invalid(text, "what comes before the @ is not a user's name")
    if not _HOST.fullmatch(host):
        raise _invalid(text, "it has no valid host name")
    if port is not None and not (re.fullmatch("[0-9]{1,5}", port) and 0 < int(port) <= _MAX_PORT):
        raise _invalid(text, f"the port is not a number from 1 to {_MAX_PORT}")
    if not path.strip("/"):
        raise _invalid(text, "it lacks the path of the repo")
    if not path.isprintable():
        raise _invalid(text, "its path holds a character that cannot be printed")
    return Address(user or "", host.strip("[]"), port or "", re.sub("^/~", "~", path))


def _invalid(text: str, cause: str) -> BadInput:
    message = f"'{one_line(excerpt(text, 200))}' is not the address of a repo: {cause}."
    return BadInput("remote-invalid", message, "Write it as ssh://USER@HOST:PORT/PATH.")
