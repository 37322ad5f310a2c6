"""The shipped id: a hash of those files of a repo that can affect its consumers."""

import hashlib
import os
from pathlib import Path

from workspace_tool.change.tree_id import commit_tree_id, listing_id, tree_id
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.repo.git_layout import find_layout
from wsctl_manifests.repo.paths import GENERATED_FOLDER_MARKERS

_INSTALLED_FOLDERS = ("node_modules", "__pycache__")


def shipped_id(folder: str) -> str:
    """Return the id of a working copy. Raise `BadInput` if its files cannot be read."""
    return tree_id(folder) if find_layout(folder) else _id_without_git(Path(folder))


def commit_shipped_id(folder: str, commit: str) -> str:
    """Return the id that a clean checkout of `commit` has. Raise `BadInput` if git cannot tell."""
    return commit_tree_id(folder, commit)


def _id_without_git(top: Path) -> str:
    """Hash the files of a folder that git does not know, except hidden and installed ones."""
    listing = {}
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [n for n in subfolders if n[0] != "." and n not in _INSTALLED_FOLDERS]
        if not GENERATED_FOLDER_MARKERS.isdisjoint(names):
            subfolders.clear()
            continue
        for path in (Path(folder, name) for name in names if name[0] != "."):
            if path.is_file():
                listing[path.relative_to(top).as_posix()] = "file", _hash(path)
    return listing_id(listing)


def _hash(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as failure:
        message = f"{path} cannot be read: {failure.strerror}."
        raise BadInput("change-unknown", message, "Correct its permissions.") from None
