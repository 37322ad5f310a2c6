"""The shipped id: a hash of those files of a repo that can affect its consumers."""

import hashlib
import os
from collections.abc import Collection
from pathlib import Path

from workspace_tool.change.shipping.files import ShippedFiles
from workspace_tool.change.shipping.snapshot import Snapshot
from workspace_tool.change.shipping.versions import may_hold_versions, own_names, without_versions
from workspace_tool.change.tree_id import listing_id
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.repo.git_layout import find_layout
from wsctl_manifests.repo.paths import GENERATED_FOLDER_MARKERS

_INSTALLED_FOLDERS = ("node_modules", "__pycache__")


def shipped_id(folder: str, members: Collection[str] = ()) -> str:
    """Return the id of a working copy. Raise `BadInput` if its files cannot be read.

    `members` are the names of other repos' packages, whose version ranges are left out. Two ids
    can be compared only if they were made with the same ones.
    """
    return (
        _id_of(Snapshot(folder), members) if find_layout(folder) else _id_without_git(Path(folder))
    )


def commit_shipped_id(folder: str, commit: str, members: Collection[str] = ()) -> str:
    """Return the id that a clean checkout of `commit` has. Raise `BadInput` if git cannot tell."""
    return _id_of(Snapshot(folder, commit), members)


def _id_of(files: Snapshot, members: Collection[str]) -> str:
    shipped = ShippedFiles(files)
    paths = {path for path in files.listing if shipped.has(path)} | _offered_to_pipelines(files)
    listing: dict[str, tuple[str, str]] = {path: files.listing[path] for path in paths}
    texts = dict(files.read(filter(may_hold_versions, paths)))
    packages = {*members, *own_names(texts.items())}
    for path, text in texts.items():
        content = without_versions(path, text, packages).encode(errors="surrogateescape")
        listing[path] = files.listing[path].mode, hashlib.sha256(content).hexdigest()
    return listing_id(listing)


def _offered_to_pipelines(files: Snapshot) -> set[str]:
    """Return the CI files that another repo can run: actions, and reusable workflows."""
    workflows = (path for path in files.listing if path.startswith(".github/workflows/"))
    reusable = {path for path, text in files.read(workflows) if "workflow_call" in text}
    return reusable | {p for p in files.listing if p.startswith((".github/actions/", ".gitlab/"))}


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
