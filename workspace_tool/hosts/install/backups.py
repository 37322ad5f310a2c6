"""Backups for the cases in which removing wsctl's entry does not restore a file.

The reverse edit nearly always restores the original bytes, so no backup is needed. It cannot tell
whether an empty object, file or folder existed before the install; those cases get a backup.
"""

import hashlib
import os
from contextlib import suppress

import msgspec

from workspace_tool.core.remotes import remotes_file
from workspace_tool.hosts.entries.host_files import InstallTarget
from wsctl_manifests.base import atomic, privacy
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.repo.paths import RepoPaths

_MAX_BYTES = 64 * 2**20


class Backup(msgspec.Struct, frozen=True):
    """The state of a file before the install.

    `text` is None if the file did not exist. The backup applies only while the reverse edit
    produces `reverted`, which means that nobody else has changed the file. `folder` is the nearest
    parent folder that existed.
    """

    text: str | None
    reverted: str
    folder: str


class Backups:
    """One target's backups. They may contain API keys, so they are private and git-ignored."""

    def __init__(self, target: InstallTarget) -> None:
        paths = RepoPaths(target.folder)
        self._base, self._owns_parent = target.folder, target.repo is not None
        self._parent = paths.local if target.repo else target.folder
        if target.repo and target.remote and not os.path.isdir(paths.plugin_dir):
            # Creating `.prd_plugin/` would adopt the folder of an agent that needs no repo here.
            self._base = self._parent = os.path.dirname(remotes_file(target.env))
            self._owns_parent = False
        name = "before-install" if self._owns_parent else "before-wsctl"
        self._folder = os.path.join(self._parent, name)
        self._ignore_file = os.path.join(self._folder, ".gitignore")

    def save(self, path: str, backup: Backup) -> None:
        """Save the backup of a file."""
        # A clone can bring a link, which would put the copy where git or other users see it.
        if self._is_linked():
            return
        os.makedirs(self._folder, mode=privacy.PRIVATE_FOLDER, exist_ok=True)
        self.make_private()
        atomic.write_resumably(self._ignore_file, b"*\n", private=True)
        atomic.write_resumably(self._backup_path(path), msgspec.json.encode(backup), private=True)

    def make_private(self) -> None:
        """Close the backups to other users, also those that an earlier release saved."""
        if not self._is_linked():
            with suppress(OSError):
                for name in (os.curdir, *os.listdir(self._folder)):
                    privacy.make_private(os.path.join(self._folder, name))

    def load(self, path: str) -> Backup | None:
        """Return the backup of a file, or None if it is missing or unreadable."""
        with suppress(OSError, ValueError, msgspec.MsgspecError):
            return msgspec.json.decode(read_file(self._backup_path(path), _MAX_BYTES), type=Backup)
        return None

    def delete(self, path: str) -> None:
        """Delete a file's backup, and the backup folder if that was the last one."""
        if self._is_linked():
            return
        with suppress(OSError):
            os.unlink(self._backup_path(path))
        with suppress(OSError):
            if os.listdir(self._folder) == [".gitignore"]:
                os.unlink(self._ignore_file)
            os.rmdir(self._folder)
        if self._owns_parent:
            with suppress(OSError):
                os.rmdir(self._parent)

    def _is_linked(self) -> bool:
        return os.path.islink(self._folder) or (self._owns_parent and os.path.islink(self._parent))

    def _backup_path(self, path: str) -> str:
        name = os.fsencode(os.path.relpath(path, self._base))
        return os.path.join(self._folder, f"{hashlib.sha256(name).hexdigest()[:16]}.json")
