"""Settings elsewhere in a repo that keep a host from running what is installed."""

import os
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from workspace_tool.hosts.install.host_file import content_of
from workspace_tool.hosts.install.part import Site
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.documents.editor import Editor


@dataclass(frozen=True)
class Switch:
    """A setting that is off if it is `off`, or is a list that holds it.

    Of several `files`, the first one that has a single value decides. Lists add up.
    """

    files: tuple[str, ...]
    key: str
    off: bool | str

    def why_off(self, site: Site) -> str | None:
        """The setting and the file that switch it off, if any do."""
        for file in self.files:
            value = self._value_in(os.path.join(site.folder, *file.split("/")))
            if self.off in (value if isinstance(value, list) else [value]):
                return f"it is switched off by {self.key} in {file}"
            if isinstance(value, bool):
                break
        return None

    def _value_in(self, path: str) -> Any:
        with suppress(BadInput):
            value: Any = content_of(Editor(path))
            for key in self.key.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            return value
        return None
