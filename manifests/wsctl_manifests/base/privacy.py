"""Keep untracked state private to its owner: mail, journals, caches, logs and databases.

Windows has no such modes. There, a new file inherits the access list of its folder. The prompt
hook loads this module, so it imports only modules that are built into Python.
"""

import os
import stat
import sys

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
_OTHER_USERS = stat.S_IRWXG | stat.S_IRWXO


def make_private(path: str) -> None:
    """Close a file, or a folder and all that it holds, to other users. No link is followed.

    A folder that is closed already is not searched, so the usual cost is one `lstat`. What cannot
    be changed, as in a sandbox or on a disk without modes, is left for a later command.
    """
    if sys.platform == "win32":
        return
    if _close_to_others(path):
        for folder, folders, files in os.walk(path):
            for name in folders + files:
                _close_to_others(os.path.join(folder, name))


def give_to_folder_owner(path: str) -> None:
    """Hand over what root has created in a user's folder, so that the user can still read it."""
    if sys.platform == "win32" or os.geteuid() != 0:
        return
    try:
        folder = os.stat(os.path.dirname(path))
        if folder.st_uid != 0:
            os.lchown(path, folder.st_uid, folder.st_gid)
    except OSError:
        pass  # A network file system may not trust root.


def belongs_to_another_user(folder: str, own_file: str) -> bool:
    """Return whether the owner of `folder` could not read a private file that we put there.

    Some mounts show one owner for everything, so the owner of one of our files counts as us.
    """
    if sys.platform == "win32" or os.geteuid() == 0:
        return False
    return os.stat(folder).st_uid not in (0, os.geteuid(), os.stat(own_file).st_uid)


def _close_to_others(path: str) -> bool:
    """Remove other users' permissions, and return whether that changed anything."""
    try:
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode) or not mode & _OTHER_USERS:
            return False
        os.chmod(path, stat.S_IMODE(mode) & ~_OTHER_USERS)
        return os.lstat(path).st_mode != mode
    except OSError:
        return False
