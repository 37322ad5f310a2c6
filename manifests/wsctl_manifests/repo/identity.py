"""Validate repo ids, and derive an id from a folder name."""

import re
import unicodedata

AUTO = "auto"
MAX_BYTES = 100
_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³])(\..*)?", re.IGNORECASE)


def id_problem(name: str) -> str | None:
    """Return why `name` is not a valid id, or None. Ids are folder names on every system."""
    if not _PLAIN.fullmatch(name):
        if not name[:1].isalnum():
            return "it must start with a letter or a digit"
        if invalid := next((character for character in name if not _is_allowed(character)), None):
            return f"it contains {invalid!r}; use letters, digits, '.', '_' and '-'"
    if len(name.encode()) > MAX_BYTES:
        return f"it is longer than {MAX_BYTES} bytes"
    if name.endswith("."):
        return "Windows drops the dot at the end of a folder name"
    if _WINDOWS_DEVICE.fullmatch(name):
        return "Windows reserves that name for a device"
    return None


def id_from_folder(name: str) -> str:
    """Return a folder name with each character that is invalid in an id replaced by `-`."""
    if _PLAIN.fullmatch(name):
        return name
    composed = unicodedata.normalize("NFC", name)
    dashed = "".join(character if _is_allowed(character) else "-" for character in composed)
    return dashed.lstrip("._-") or dashed


def _is_allowed(character: str) -> bool:
    # Many scripts write vowels as combining marks.
    return character.isalnum() or character in "._-" or unicodedata.category(character)[0] == "M"
