"""Cache validated settings, because importing their validator takes as long as a whole send.

An entry holds its own inputs, and is used only if they are the same, so it cannot go stale.
"""

import os
from collections.abc import Mapping
from contextlib import suppress

import msgspec
from msgspec import Raw, Struct

from workspace_tool.core.settings import Settings
from workspace_tool.version import VERSION
from wsctl_manifests.base.atomic import replace_file
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.documents.errors import MAX_BYTES


class _Entry(Struct):
    inputs: Raw
    settings: Raw


class SettingsCache:
    """The cache in one folder, for one settings file and set of variables."""

    def __init__(self, folder: str, source: str | None, variables: Mapping[str, str]) -> None:
        self._path = os.path.join(folder, "settings-cache.json")
        self._source = source
        self._variables = variables
        self._inputs = self._read_inputs()
        self._is_current = False

    def read(self) -> Settings | None:
        """Return the settings that were validated from the same inputs, if there are any."""
        with suppress(OSError, ValueError, RecursionError, msgspec.DecodeError):
            entry = msgspec.json.decode(read_file(self._path, 4 * MAX_BYTES), type=_Entry)
            if entry.inputs == self._inputs:
                settings = msgspec.json.decode(entry.settings, type=Settings)
                self._is_current = True
                return settings
        return None

    def write(self, settings: Settings) -> None:
        """Save settings, unless their file has changed since they were loaded."""
        if not self._is_current and self._inputs and self._inputs == self._read_inputs():
            with suppress(OSError, ValueError):
                entry = _Entry(self._inputs, Raw(msgspec.json.encode(settings)))
                replace_file(self._path, msgspec.json.encode(entry), durable=False, private=True)
            self._is_current = True

    def _read_inputs(self) -> Raw | None:
        with suppress(OSError, ValueError):
            text = read_file(self._source, MAX_BYTES) if self._source else None
            inputs = VERSION, Settings(), self._source, text, self._variables
            return Raw(msgspec.json.encode(inputs))
        return None
