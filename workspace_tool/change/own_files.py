"""Take what wsctl itself writes out of a repo's files, so that it never counts as a change."""

import hashlib
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path, PurePosixPath

from workspace_tool.change import git_files
from workspace_tool.change.git_files import Entry, Listing
from workspace_tool.hosts.install.own_lines import shared_files, users_content
from wsctl_manifests.base.atomic import TEMP_PREFIX
from wsctl_manifests.base.git import run_git
from wsctl_manifests.documents.document import read_bytes
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.repo.paths import MANIFEST_NAMES, MARKER, RUNTIME_FOLDER, TREE_FILE

_SETTINGS_NAMES = (*MANIFEST_NAMES, "config.json")


def is_own_file(path: str) -> bool:
    """Return whether a whole file is wsctl's: its mail, records, state or settings."""
    parts = path.split("/")
    is_left_by_a_kill = parts[-1].startswith(TEMP_PREFIX)
    return MARKER in parts or RUNTIME_FOLDER in parts or path == TREE_FILE or is_left_by_a_kill


def is_settings_file(path: str) -> bool:
    """Return whether one of wsctl's own files is one that users also edit by hand."""
    file = PurePosixPath(path)
    return path == TREE_FILE or (file.parent.name == MARKER and file.name in _SETTINGS_NAMES)


def users_files(
    folder: Path, listing: Listing, *, is_on_disk: bool, only: Collection[str] | None = None
) -> Listing:
    """Return a listing, or `only` some paths of it, as it would be if wsctl had written nothing.

    A file that wsctl shares with the user gets the blob id of the user's part. No such blob need
    exist. `is_on_disk` says that the listing is of the working copy, and not of git's objects.
    """
    paths = listing if only is None else listing.keys() & only
    files = {path: listing[path] for path in paths if not is_own_file(path)}
    shared = {
        path: name
        for path, name in _find_shared(folder, listing).items()
        if path in files and files[path].is_regular
    }
    contents = _read_files(folder, shared) if is_on_disk else {}
    # A sparse checkout has some files only in git.
    stored = [path for path in shared if not (is_on_disk and (folder / path).exists())]
    blobs = git_files.read_blobs(folder, (files[path].blob for path in stored))
    contents.update({path: blobs[files[path].blob] for path in stored})

    for path, content in contents.items():
        mode, blob = files[path]
        users_part = users_content(shared[path], content)
        if not users_part:
            del files[path]
        elif users_part != content and _blob_id(content, like=blob) == blob:
            files[path] = Entry(mode, _blob_id(users_part, like=blob))
        elif users_part != content:
            # Git converts this file as it stores it, such as from CRLF, so it must do the hashing.
            hashed = run_git(folder, "hash-object", "--stdin", f"--path={path}", stdin=users_part)
            files[path] = Entry(mode, hashed.decode().strip())
    return files


def _find_shared(folder: Path, listing: Listing) -> dict[str, str]:
    """Return the paths that `install` may write, each with the name that the host knows it by.

    They are found at any depth, because a monorepo's packages are repos too.
    """
    names = shared_files()
    endings = tuple(f"/{name}" for name in names)
    shared = {}
    for path, entry in listing.items():
        if entry.is_link:
            shared.update(_find_behind_link(folder, path, names))
        elif f"/{path}".endswith(endings):
            shared[path] = max((name for name in names if f"/{path}".endswith(f"/{name}")), key=len)
    return shared


def _find_behind_link(folder: Path, link: str, names: list[str]) -> dict[str, str]:
    """Follow a link as `install` does. AGENTS.md is often a link to CLAUDE.md."""
    found = {}
    for name in names:
        parts = name.split("/")
        for length in range(1, len(parts) + 1):
            if link.split("/")[-length:] == parts[:length]:
                target = Path(os.path.realpath(folder.joinpath(link, *parts[length:])))
                if target.is_relative_to(folder.resolve()):
                    found[target.relative_to(folder.resolve()).as_posix()] = name
    return found


def _read_files(folder: Path, paths: Collection[str]) -> dict[str, bytes]:
    contents = {}
    for path in paths:
        # A file that is too large or unreadable has nothing of wsctl's in it.
        with suppress(FileNotFoundError, ParseError):
            contents[path] = read_bytes(str(folder / path))
    return contents


def _blob_id(content: bytes, like: str) -> str:
    """Return git's id for `content`, in a clone whose ids are as long as `like`."""
    algorithm = "sha256" if len(like) == 64 else "sha1"
    blob = b"blob %d\0%s" % (len(content), content)
    return hashlib.new(algorithm, blob, usedforsecurity=False).hexdigest()
