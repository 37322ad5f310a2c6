"""Locate a checkout's notes folder, and list the notes in it."""

import os

from workspace_tool.core.context import Context
from wsctl_manifests.base.errors import BadInput, NotFound
from wsctl_manifests.repo.paths import is_repo, self_and_parents

DEFAULT_FOLDER = ("kb", "messages")
ARCHIVE = "archive"
_SUFFIXES = (".md", ".markdown")


def notes_folder(context: Context, dir: str | None = None, *, to_post: bool = False) -> str:
    """Return the notes folder. A worktree has its own. `dir` must exist, except when posting."""
    if dir:
        folder = os.path.abspath(os.path.join(context.cwd, os.path.expanduser(dir)))
        if not to_post and not os.path.isdir(folder):
            raise BadInput("folder-missing", f"{dir} is not a folder.", "Check the path of --dir.")
        return folder
    root = next(filter(_is_checkout_root, self_and_parents(context.cwd)), None)
    if root is None:
        raise NotFound(
            "not-in-checkout",
            f"{context.cwd} is not in a git checkout or a repo, so it has no notes folder.",
            "Go to one, name one with -C PATH, or name the folder with --dir PATH.",
        )
    return os.path.join(root, *DEFAULT_FOLDER)


def require_creatable(folder: str) -> None:
    """Raise `BadInput` if a file is in the way of the folder or of one of its parents."""
    nearest = next(filter(os.path.lexists, self_and_parents(folder)), folder)
    if not os.path.isdir(nearest):
        hint = "Rename it, or name another notes folder with --dir PATH."
        raise BadInput("folder-missing", f"{nearest} is not a folder.", hint)


def note_names(folder: str) -> list[str]:
    """Return the names of the notes directly in a folder."""
    try:
        with os.scandir(folder) as entries:
            return sorted(e.name for e in entries if _is_note(e.name) and not os.path.isdir(e))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _is_checkout_root(folder: str) -> bool:
    return is_repo(folder) or os.path.exists(os.path.join(folder, ".git"))


def _is_note(name: str) -> bool:
    stem, suffix = os.path.splitext(name.lower())
    return suffix in _SUFFIXES and stem != "readme" and not name.startswith(".")
