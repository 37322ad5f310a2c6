"""Keep outlines by blob id, so that a file is parsed once however often it is compared."""

import hashlib
import os
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Raw

from workspace_tool.change.symbols.outline import Outline
from workspace_tool.version import VERSION
from wsctl_manifests.base.atomic import replace_file
from wsctl_manifests.base.bounded import read_file

_MAX_BYTES = 256 * 2**20
_MAX_FOLDER_BYTES = 512 * 2**20
_FORMAT = 4  # Raise it when a reader's output changes between releases.


class OutlineCache:
    """The outlines of one checkout in one language. A damaged cache counts as empty."""

    def __init__(self, cache_folder: Path | None, checkout: Path, language: str) -> None:
        digest = hashlib.sha256(os.fsencode(checkout.absolute())).hexdigest()[:16]
        self._file = cache_folder / "symbols" / f"{digest}-{language}" if cache_folder else None
        self._stored = self._load()
        self._used: dict[str, Outline] = {}
        self._has_news = False

    def get(self, key: str) -> Outline | None:
        """Return the outline that was stored under `key`, if there is one."""
        if key not in self._used and key in self._stored:
            with suppress(msgspec.DecodeError):
                self._used[key] = msgspec.msgpack.decode(self._stored[key], type=Outline)
        return self._used.get(key)

    def put(self, key: str, outline: Outline) -> None:
        """Add an outline. It reaches the disk in `save`."""
        self._used[key] = outline
        self._has_news = True

    def save(self) -> None:
        """Write the outlines that were used, and as many older ones for other branches."""
        if self._file is None or not self._has_news:
            return
        older = [(key, raw) for key, raw in self._stored.items() if key not in self._used]
        content = msgspec.msgpack.encode({**self._used, **dict(older[: len(self._used)])})
        with suppress(OSError):  # A cache that cannot be written only costs time.
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_file(str(self._file), _header(content) + b"\n" + content, durable=False)
            _prune(self._file.parent)
        self._has_news = False

    def _load(self) -> dict[str, Raw]:
        if self._file is not None:
            with suppress(OSError, msgspec.DecodeError):
                header, _, content = read_file(str(self._file), _MAX_BYTES).partition(b"\n")
                if header == _header(content):
                    return msgspec.msgpack.decode(content, type=dict[str, Raw])
        return {}


def _prune(folder: Path) -> None:
    """Delete the files that were written longest ago, until the rest fit."""
    files = {file: file.stat() for file in folder.iterdir()}
    total = 0
    for file in sorted(files, key=lambda file: -files[file].st_mtime):
        total += files[file].st_size
        if total > _MAX_FOLDER_BYTES:
            file.unlink()


def _header(content: bytes) -> bytes:
    return f"wsctl {VERSION} {_FORMAT} {zlib.crc32(content)}".encode()
