"""What can be wrong with a typed file as a whole."""

Keys = tuple[str | int, ...]
"""The way to a value: keys of tables and positions in lists."""

MAX_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 64
BACKSLASH_HINT = "Write paths with / (it works on Windows too), or double each backslash."


class ParseError(Exception):
    """A file cannot be understood at all."""

    def __init__(self, cause: str, line: int | None = None, hint: str = "") -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line
        self.hint = hint or "Correct the file by hand, or restore it with git."


class TooLarge(ParseError):
    """A file exceeds a size or nesting limit."""


class TooDeep(TooLarge):
    """A file nests its values more than `MAX_DEPTH` levels deep."""

    def __init__(self, line: int | None = None) -> None:
        super().__init__(f"values are nested more than {MAX_DEPTH} levels deep", line)


def line_at(text: str, offset: int) -> int:
    """The line number, from 1, of a position in `text`."""
    return (text.count("\n", 0, offset) or text.count("\r", 0, offset)) + 1
