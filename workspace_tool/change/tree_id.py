"""The tree id: a hash of every file of a repo that git does not ignore, except wsctl's own.

It is made from git's blob ids, so a commit does not change it. A submodule counts as the files in
it, or as its commit where this machine does not have them. A file that wsctl shares with the user,
such as AGENTS.md, counts as the user's part of it.
"""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from workspace_tool.change import git_files
from workspace_tool.change.git_files import Listing
from workspace_tool.change.own_files import users_files


def tree_id(folder: str | Path) -> str:
    """Return the id of the working copy. Raise `BadInput` if git cannot tell."""
    return listing_id(working_listing(folder))


def commit_tree_id(folder: str | Path, commit: str) -> str:
    """Return the id that a clean checkout of `commit` has. Raise `BadInput` if git cannot tell."""
    return listing_id(commit_listing(folder, commit))


def listing_id(listing: Mapping[str, tuple[str, str]]) -> str:
    """Return the id of a listing, or of a part of one."""
    digest = hashlib.sha256()
    for path, (mode, blob) in sorted(listing.items()):
        digest.update(os.fsencode(f"{mode} {blob} {path}\0"))
    return digest.hexdigest()


def working_listing(folder: str | Path) -> Listing:
    """Return the mode and blob id of each file that `tree_id` covers, by its path from `folder`."""
    root = Path(folder)
    with git_files.explain_failure(root):
        listing = {}
        files = users_files(root, git_files.list_working_copy(root), is_on_disk=True)
        for path, entry in files.items():
            if entry.is_submodule and git_files.is_checked_out(root / path):
                listing.update(_below(path, working_listing(root / path)))
            else:
                listing[path] = entry
        return listing


def commit_listing(folder: str | Path, commit: str) -> Listing:
    """Return the mode and blob id of each file that `commit_tree_id` covers."""
    root = Path(folder)
    with git_files.explain_failure(root):
        listing = {}
        files = users_files(root, git_files.list_commit(root, commit), is_on_disk=False)
        for path, entry in files.items():
            if entry.is_submodule and git_files.has_commit(root / path, entry.blob):
                listing.update(_below(path, commit_listing(root / path, entry.blob)))
            else:
                listing[path] = entry
        return listing


def _below(submodule: str, listing: Listing) -> Listing:
    return {f"{submodule}/{path}": entry for path, entry in listing.items()}
