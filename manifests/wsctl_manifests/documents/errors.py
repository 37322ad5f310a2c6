"""The parse error, and the limits that apply to every document."""

from wsctl_manifests.base.urls import without_credentials

Keys = tuple[str | int, ...]
"""The path to a value: table keys and list indexes."""

MAX_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 64
BACKSLASH_HINT = "Write paths with / (it works on Windows too), or double each backslash."


class ParseError(Exception):
    """A file cannot be read or parsed."""

    def __init__(self, cause: str, line: int | None = None, hint: str = "") -> None:
        self.cause = without_credentials(cause)
        super().__init__(self.cause)
        self.line = line
        self.hint = hint or "Correct the file by hand, or restore it with git."


class TooLarge(ParseError):
    """A file exceeds a size or nesting limit."""


class TooDeep(TooLarge):
    """A file nests its values more than `MAX_DEPTH` levels deep."""

    def __init__(self, line: int | None = None) -> None:
        super().__init__(f"values are nested more than {MAX_DEPTH} levels deep", line)


def line_at(text: str, offset: int) -> int:
    """Return the 1-based line number of an offset in `text`."""
    return (text.count("\n", 0, offset) or text.count("\r", 0, offset)) + 1
