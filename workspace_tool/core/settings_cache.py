"""Cache validated settings, because importing their validator takes as long as a whole send.

An entry holds its own inputs, and is used only if they are equal, so it cannot go stale.
"""

import os
from contextlib import suppress

import msgspec
from msgspec import Raw, Struct

from workspace_tool.core.settings import Settings
from workspace_tool.version import VERSION
from wsctl_manifests.base.atomic import replace_file
from wsctl_manifests.base.bounded import read_file

_FILE_NAME = "settings-cache.json"
_MAX_BYTES = 16 * 1024 * 1024


class _Entry(Struct):
    inputs: Raw
    settings: Raw


def read_cached(folder: str, inputs: object) -> Settings | None:
    """Return the settings that were validated from these inputs, if the folder has them."""
    with suppress(OSError, ValueError, RecursionError, msgspec.DecodeError):
        data = read_file(os.path.join(folder, _FILE_NAME), _MAX_BYTES)
        entry = msgspec.json.decode(data, type=_Entry)
        if entry.inputs == _encode(inputs):
            return msgspec.json.decode(entry.settings, type=Settings)
    return None


def write_cached(folder: str, inputs: object, settings: Settings) -> None:
    """Save validated settings, if the folder can be written."""
    with suppress(OSError, ValueError):
        entry = _Entry(_encode(inputs), Raw(msgspec.json.encode(settings)))
        replace_file(os.path.join(folder, _FILE_NAME), msgspec.json.encode(entry), durable=False)


def _encode(inputs: object) -> Raw:
    return Raw(msgspec.json.encode([VERSION, Settings(), inputs]))
