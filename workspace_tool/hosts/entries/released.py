"""Recognize what this release or an earlier one wrote, so that a user's edit is never undone."""

import hashlib
from typing import Any

# The SHA-256 of each text that an earlier release wrote: skills, blocks, plugins and policies.
# Before changing one after a release, add the hash that `is_own_text` gives the old text.
_RELEASED_TEXTS = frozenset(
    {
        "0c77980cf651832eb161c0f41bd0c7ac3241d6ed021c08ad502d056a4fec0ecc",
        "f59fb5883b268759e7a9b8ec46c9474e3bb33222a0dfd8518659f2e9d3821b3d",
        "e585b7a5d98be41462013db39938870920f65e4002e6cf46eba187efae96438a",
        "829699e69c9fac49691df6512fa26236ddb94b328586a758ef67cff2a4cc9055",
        "eaf939740f48e6b7f0eae1b18c165a346760245fb56a86c857a12062c13c8496",
    }
)
ENVIRONMENT_KEYS = ("env", "environment")
RETIRED_VARIABLES = {"WSCTL_MCP_PAGE_SIZE": "60000"}


def is_own_text(text: str, current: str) -> bool:
    """Return True if `text` is `current`, or what an earlier release wrote in its place."""
    text = text.replace("\r\n", "\n").rstrip("\n")
    digest = hashlib.sha256(text.encode()).hexdigest()
    return text == current.rstrip("\n") or digest in _RELEASED_TEXTS


def without_retired(server: dict[str, Any]) -> dict[str, Any]:
    """Return a server's entry without the variables that only earlier releases wrote."""
    current = dict(server)
    for key in ENVIRONMENT_KEYS:
        variables = current.get(key, {})
        if isinstance(variables, dict):
            current[key] = {
                name: value
                for name, value in variables.items()
                if (name, value) not in RETIRED_VARIABLES.items()
            }
    return current
