"""What taking wsctl out of a file cannot give back by itself.

Nearly always the reverse edit restores the earlier bytes, and nothing is kept. It cannot know that
an empty table, file or folder was there before, so in those cases install leaves a memo.
"""

import hashlib
import os
from contextlib import suppress

import msgspec

from workspace_tool.install.host_files import InstallTarget
from wsctl_manifests.base import atomic
from wsctl_manifests.paths import RepoPaths


class Backup(msgspec.Struct, frozen=True):
    """A file before wsctl came.

    `text` is None if there was no file. It applies as long as the reverse edit gives `reverted`,
    which means that nobody else has changed the file. `folder` is the nearest one that existed.
    """

    text: str | None
    reverted: str
    folder: str


class Backups:
    """The memos of one site. They may quote a host's keys, so git and other users are kept out."""

    def __init__(self, site: InstallTarget) -> None:
        self._base = site.folder
        self._parent = RepoPaths(site.folder).local if site.repo else site.folder
        self._folder = os.path.join(self._parent, "before-install" if site.repo else "before-wsctl")
        self._ignore_file = os.path.join(self._folder, ".gitignore")
        self._owns_parent = site.repo is not None

    def keep(self, path: str, original: Backup) -> None:
        """Write the memo for a file."""
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        atomic.create_exclusive(self._ignore_file, b"*\n")
        atomic.replace_file(self._memo(path), msgspec.json.encode(original))

    def recall(self, path: str) -> Backup | None:
        """The memo for a file. Without one, the reverse edit has to do."""
        with suppress(OSError, ValueError, msgspec.MsgspecError), open(self._memo(path), "rb") as f:
            return msgspec.json.decode(f.read(), type=Backup)
        return None

    def forget(self, path: str) -> None:
        """Delete a file's memo, and the folder with the last one."""
        with suppress(OSError):
            os.unlink(self._memo(path))
            if os.listdir(self._folder) == [".gitignore"]:
                os.unlink(self._ignore_file)
                os.rmdir(self._folder)
                if self._owns_parent:
                    os.rmdir(self._parent)

    def _memo(self, path: str) -> str:
        name = os.fsencode(os.path.relpath(path, self._base))
        return os.path.join(self._folder, f"{hashlib.sha256(name).hexdigest()[:16]}.json")
