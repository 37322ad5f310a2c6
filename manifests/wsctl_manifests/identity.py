"""What may be an id, and the id that a folder gets when none is pinned."""

import re
import unicodedata

AUTO = "auto"
MAX_BYTES = 100
_PLAIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³])(\..*)?", re.IGNORECASE)


def id_problem(name: str) -> str | None:
    """Why `name` cannot be an id, or None. Ids become folder names on every system."""
    if not _PLAIN.fullmatch(name):
        if not name[:1].isalnum():
            return "it must start with a letter or a digit"
        if odd := next((character for character in name if not _is_allowed(character)), None):
            return f"it holds {odd!r}; use letters, digits, '.', '_' and '-'"
    if len(name.encode()) > MAX_BYTES:
        return f"it is longer than {MAX_BYTES} bytes"
    if name.endswith("."):
        return "Windows drops the dot at the end of a folder name"
    if _WINDOWS_DEVICE.fullmatch(name):
        return "Windows reserves that name for a device"
    return None


def id_from_folder(name: str) -> str:
    """A folder's name with each character that an id cannot hold turned into `-`."""
    if _PLAIN.fullmatch(name):
        return name
    composed = unicodedata.normalize("NFC", name)
    dashed = "".join(character if _is_allowed(character) else "-" for character in composed)
    return dashed.lstrip("._-") or dashed


def _is_allowed(character: str) -> bool:
    # Many scripts write vowels as combining marks.
    return character.isalnum() or character in "._-" or unicodedata.category(character)[0] == "M"
