"""Write suggested commands, so that they work in the user's shell and current folder."""

import os


def quote(word: str) -> str:
    """Return `word` as one argument for the user's shell."""
    import shlex

    return shlex.quote(word)


def wsctl_in(folder: str) -> str:
    """Return the start of a command that runs in `folder`: `wsctl`, or `wsctl -C PATH`."""
    try:
        relative = os.path.relpath(folder)
    except (OSError, ValueError):  # The current folder has gone, or is on another drive.
        relative = folder
    return "wsctl" if relative == "." else f"wsctl -C {quote(min(relative, folder, key=len))}"
