"""Writes that survive a kill or a power cut: write aside, sync, publish, sync the folder."""

import errno
import os
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

# On Windows a rename fails while a reader, an indexer or a virus scanner has the file open.
_RENAME_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4)
_NO_HARD_LINKS = {errno.EPERM, errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP}
_ASIDE_PREFIX = ".wsctl-tmp-"


def create_exclusive(path: str, data: bytes) -> bool:
    """Publish a whole file, never over another. False means that the name was taken."""
    folder = os.path.dirname(path)
    with _temp_file(folder, data) as aside:
        try:
            os.link(aside, path)
        except FileExistsError:
            return False
        except OSError as failure:
            if failure.errno not in _NO_HARD_LINKS:
                raise
            if os.path.lexists(path):
                return False
            _rename(aside, path)
    _sync_folder(folder)
    return True


def replace_file(path: str, data: bytes) -> None:
    """Swap in new content all at once. A link stays a link, and the file keeps its mode."""
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    with _temp_file(folder, data) as aside:
        with suppress(FileNotFoundError):
            os.chmod(aside, stat.S_IMODE(os.stat(path).st_mode))
        _rename(aside, path)
    _sync_folder(folder)


def move(source: str, target: str) -> None:
    """Rename within one file system."""
    _rename(source, target)
    _sync_folder(os.path.dirname(target))


def remove(path: str) -> None:
    """Delete a file, if it is still there."""
    with suppress(FileNotFoundError):
        os.unlink(path)


def make_folders(base: str, path: str) -> None:
    """Create `path` below `base`. A `base` that has gone is an error, and is not recreated."""
    if path == base or os.path.isdir(path):
        return
    parent = os.path.dirname(path)
    make_folders(base, parent)
    with suppress(FileExistsError):
        os.mkdir(path)
    _sync_folder(parent)


def make_ignored_folder(path: str) -> None:
    """Create a folder that keeps itself out of git, whatever branch is checked out."""
    ignore_file = os.path.join(path, ".gitignore")
    if not os.path.exists(ignore_file):
        make_folders(os.path.dirname(path), path)
        create_exclusive(ignore_file, b"*\n")


@contextmanager
def _temp_file(folder: str, data: bytes) -> Iterator[str]:
    aside = os.path.join(folder, _ASIDE_PREFIX + os.urandom(6).hex())
    try:
        with open(aside, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        yield aside
    except OSError as failure:
        if failure.filename in (None, aside):
            failure.filename = folder
        raise
    finally:
        with suppress(OSError):
            os.unlink(aside)


def _rename(source: str, target: str) -> None:
    for pause in _RENAME_PAUSES:
        try:
            return os.replace(source, target)
        except PermissionError:
            if not os.access(os.path.dirname(target), os.W_OK):
                raise
            time.sleep(pause)
    return os.replace(source, target)


def _sync_folder(folder: str) -> None:
    if sys.platform == "win32":
        return
    # Some network and virtual file systems cannot sync a folder; the file itself is synced.
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
