"""Durable writes: write a temporary file, sync it, rename it, then sync the folder.

A new file gets the user's umask, unless it is `private`, as all untracked state must be.
"""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.privacy import (
    PRIVATE_FILE,
    PRIVATE_FOLDER,
    give_to_folder_owner,
    make_private,
)

# On Windows a rename fails while a reader, an indexer or a virus scanner has the file open.
_RENAME_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4)
_NO_HARD_LINKS = {errno.EPERM, errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP}
TEMP_PREFIX = ".wsctl-tmp-"


def create_exclusive(path: str, data: bytes, *, private: bool = False) -> bool:
    """Create a file atomically. Return False if the name is already taken."""
    folder = os.path.dirname(path)
    with _temp_file(folder, data, private=private) as temp_path:
        try:
            os.link(temp_path, path)
        except FileExistsError:
            return False
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            if os.path.lexists(path):
                return False
            _rename(temp_path, path)
    _sync_folder(folder)
    return True


def replace_file(path: str, data: bytes, *, durable: bool = True, private: bool = False) -> None:
    """Replace a file's content atomically, preserving symlinks and the file's mode.

    If it need not be `durable`, nothing is synced or preserved. `private` overrides the mode.
    """
    if not durable:
        with _temp_file(os.path.dirname(path), data, private=private, sync=False) as temp_path:
            return _rename(temp_path, path)
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    try:
        kept_mode = None if private else stat.S_IMODE(os.stat(path).st_mode)
    except FileNotFoundError:
        kept_mode = None
    # The file may be private, so its new content is too until it has the same mode.
    with _temp_file(folder, data, private=private or kept_mode is not None) as temp_path:
        if kept_mode is not None:
            os.chmod(temp_path, kept_mode)
        _rename(temp_path, path)
    return _sync_folder(folder)


def write_resumably(path: str, data: bytes, *, private: bool = False) -> None:
    """Replace or create a file, so that a repeat after a kill gives the same result.

    A missing folder appears together with the file. An empty one could be taken for complete.
    """
    folder, name = os.path.split(path)
    if os.path.lexists(folder):
        _remove_unfinished(path, data)
        replace_file(path, data, private=private)
        return
    staging = os.path.join(os.path.dirname(folder), TEMP_PREFIX + os.path.basename(folder))
    os.makedirs(staging, _folder_mode(private=private), exist_ok=True)
    try:
        write_resumably(os.path.join(staging, name), data, private=private)
        move(staging, folder)
    except OSError:
        remove(os.path.join(staging, name))
        with suppress(OSError):
            os.rmdir(staging)
        raise


def _remove_unfinished(path: str, data: bytes) -> None:
    """Delete the temporary files that a killed attempt to write `data` to `path` left behind."""
    with suppress(OSError), os.scandir(os.path.dirname(os.path.realpath(path))) as entries:
        for entry in entries:
            with suppress(OSError):
                if entry.name.startswith(TEMP_PREFIX) and data.startswith(
                    read_file(entry.path, len(data))
                ):
                    os.unlink(entry.path)


def move(source: str, target: str) -> None:
    """Rename within one file system."""
    _rename(source, target)
    _sync_folder(os.path.dirname(target))


def remove(path: str) -> None:
    """Delete a file if it exists."""
    with suppress(FileNotFoundError):
        os.unlink(path)


def make_folders(base: str, path: str, *, private: bool = False, durable: bool = True) -> None:
    """Create `path` below `base`. Raise `OSError` if `base` no longer exists."""
    if path == base or os.path.isdir(path):
        return
    parent = os.path.dirname(path)
    make_folders(base, parent, private=private, durable=durable)
    with suppress(FileExistsError):
        os.mkdir(path, _folder_mode(private=private))
        if private:
            give_to_folder_owner(path)
    if durable:
        _sync_folder(parent)


def make_ignored_folder(path: str) -> None:
    """Create a private folder with its own `.gitignore`, so that git ignores it on every branch.

    If it exists and other users can read it, it is made private.
    """
    make_private(path)
    ignore_file = os.path.join(path, ".gitignore")
    if not os.path.exists(ignore_file):
        make_folders(os.path.dirname(path), path, private=True)
        create_exclusive(ignore_file, b"*\n", private=True)


def _folder_mode(*, private: bool) -> int:
    # On Windows, 0o700 would replace the inherited access list, and shut out an agent's sandbox.
    return PRIVATE_FOLDER if private and sys.platform != "win32" else 0o777


@contextmanager
def _temp_file(folder: str, data: bytes, *, private: bool, sync: bool = True) -> Iterator[str]:
    temp_path = os.path.join(folder, TEMP_PREFIX + os.urandom(6).hex())
    mode = PRIVATE_FILE if private else 0o666
    try:
        with open(temp_path, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if private:
                give_to_folder_owner(temp_path)
            file.write(data)
            file.flush()
            if sync:
                _sync(file.fileno())
        yield temp_path
    except OSError as error:
        if error.filename in (None, temp_path):
            error.filename = folder
        raise
    finally:
        with suppress(OSError):
            os.unlink(temp_path)


def _rename(source: str, target: str) -> None:
    for pause in _RENAME_PAUSES:
        try:
            return os.replace(source, target)
        except PermissionError:
            if not os.access(os.path.dirname(target), os.W_OK):
                raise
            time.sleep(pause)
    return os.replace(source, target)


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # There, `fsync` leaves the data in the drive's cache.
        import fcntl

        with suppress(OSError):  # Network file systems do not support it.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _sync_folder(folder: str) -> None:
    if sys.platform == "win32":
        return
    # Some network and virtual file systems cannot sync a folder; the file itself is synced.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        finally:
            os.close(descriptor)
