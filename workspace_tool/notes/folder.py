"""Where a checkout keeps its notes."""

import os

from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import BadInput, NotFound
from wsctl_manifests.places import is_repo, upwards

USUAL_FOLDER = ("kb", "messages")
ARCHIVE = "archive"
_SUFFIXES = (".md", ".markdown")


def notes_folder(context: Context, dir: str | None = None, *, to_post: bool = False) -> str:
    """The folder of notes. A worktree has its own. One that is named must exist, except to post."""
    if dir:
        folder = os.path.abspath(os.path.join(context.start, os.path.expanduser(dir)))
        if not to_post and not os.path.isdir(folder):
            raise BadInput("folder-missing", f"{dir} is not a folder.", "Check the path of --dir.")
        return folder
    top = next(filter(_is_top, upwards(context.start)), None)
    if top is None:
        raise NotFound(
            "not-in-checkout",
            f"{context.start} is not in a git checkout or a repo, so it has no notes folder.",
            "Go to one, name one with -C PATH, or name the folder with --dir PATH.",
        )
    return os.path.join(top, *USUAL_FOLDER)


def check_can_be_made(folder: str) -> None:
    """Raise `BadInput` if a file stands where the folder, or one above it, has to be."""
    nearest = next(filter(os.path.lexists, upwards(folder)), folder)
    if not os.path.isdir(nearest):
        hint = "Rename it, or name another notes folder with --dir PATH."
        raise BadInput("folder-missing", f"{nearest} is not a folder.", hint)


def note_names(folder: str) -> list[str]:
    """The names of the notes directly in a folder."""
    try:
        with os.scandir(folder) as entries:
            return sorted(e.name for e in entries if _is_note(e.name) and not os.path.isdir(e))
    except (FileNotFoundError, NotADirectoryError):
        return []


def _is_top(folder: str) -> bool:
    return is_repo(folder) or os.path.exists(os.path.join(folder, ".git"))


def _is_note(name: str) -> bool:
    stem, suffix = os.path.splitext(name.lower())
    return suffix in _SUFFIXES and stem != "readme" and not name.startswith(".")
