"""Print to the terminal: wrapped text, tables, diffs, findings and JSON."""

import json
import os
import re
import shutil
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal, TextIO

import msgspec
from msgspec import Struct

from wsctl_manifests.base.findings import Finding, Severity
from wsctl_manifests.base.text import one_line, pluralize, printable

if TYPE_CHECKING:
    from wsctl_manifests.documents.changes import FileChange

Style = Literal["bold", "dim", "red", "green", "yellow", "cyan", ""]
SEVERITY_STYLES: dict[Severity, Style] = {"error": "red", "warning": "yellow", "info": "cyan"}
_MAX_STDERR_FINDINGS = 10
_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
# A command in backticks is one word, so that it can be copied from one line.
_WORD = re.compile(r"(?:`[^`\n]*`|\S)+")
_TERMINAL_VARIABLES = {"WT_SESSION", "TERM", "TERM_PROGRAM"}
_GAP = "  "
_MIN_LAST_COLUMN = 20


class Styled(Struct, frozen=True):
    """Text with a colour, which shows only on a terminal."""

    text: str
    style: Style


Cell = str | Styled


def echo(*parts: Cell, err: bool = False, end: str = "\n") -> None:
    """Print the parts as one line, to stderr if `err` is true."""
    if err:
        sys.stdout.flush()
    stream = sys.stderr if err else sys.stdout
    stream.write("".join(_colourize(part, stream) for part in parts) + end)


def paragraph(text: str, *, label: Cell = "", indent: int = 0, err: bool = False) -> None:
    """Print wrapped text. With a label, continuation lines are indented."""
    prefix = f"{_text(label)} " if label else ""
    first, *rest = _wrap(
        prefix + one_line(text), width() - indent, hanging_indent=2 if label else 0
    )
    echo(" " * indent, label, first[len(_text(label)) :], err=err)
    for line in rest:
        echo(" " * indent, line, err=err)


def quote(text: str, indent: int = 2) -> None:
    """Print untrusted text behind a bar, so that it cannot be mistaken for wsctl's output."""
    for line in printable(text).rstrip("\n").split("\n"):
        echo(" " * indent, Styled("│ ", "dim"), line)


def table(headers: Sequence[str], rows: Sequence[Sequence[Cell]]) -> None:
    """Print aligned columns. The last column wraps or moves to its own line if necessary."""
    cells = [[Styled(one_line(_text(cell)), _style(cell)) for cell in row] for row in rows]
    if headers:
        cells.insert(0, [Styled(header.upper(), "dim") for header in headers])
    if not cells:
        return
    widths = [
        max(display_width(cell.text) for cell in column) for column in zip(*cells, strict=True)
    ]
    start = sum(widths[:-1]) + len(_GAP) * (len(widths) - 1)
    is_stacked = width() - start < min(widths[-1], _MIN_LAST_COLUMN)
    margin = 2 * len(_GAP) if is_stacked else start
    for *leading, last in cells:
        line: list[Cell] = []
        for cell, columns in zip(leading, widths, strict=False):
            line += [cell, " " * (columns - display_width(cell.text)) + _GAP]
        if is_stacked or not last.text:
            echo(*line[:-1])
            line = [" " * margin]
        if not last.text:
            continue
        for piece in _wrap(last.text, width() - margin):
            echo(*line, Styled(piece, last.style))
            line = [" " * margin]


def print_diff(diff: str) -> None:
    """Print a unified diff."""
    styles: dict[str, Style] = {"+": "green", "-": "red", "@": "cyan"}
    for line in diff.splitlines():
        echo(Styled(line, "bold" if line.startswith(("+++", "---")) else styles.get(line[:1], "")))


def print_json(result: object) -> None:
    """Print one JSON object: indented on a terminal, otherwise on one line."""
    try:
        data = result if isinstance(result, msgspec.Raw) else msgspec.json.encode(result)
    except UnicodeEncodeError:  # a file name that is not UTF-8
        data = json.dumps(msgspec.to_builtins(result)).encode()
    print_bytes(msgspec.json.format(data, indent=2) if sys.stdout.isatty() else data)
    print()


def print_bytes(data: bytes | msgspec.Raw) -> None:
    """Write bytes to stdout as they are."""
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):
        sys.stdout.buffer.write(data)
    else:
        sys.stdout.write(bytes(data).decode())


def short_path(path: str) -> str:
    """Return the path relative to the current folder, if that is shorter."""
    try:
        return min(os.path.relpath(path), path, key=len)
    except (OSError, ValueError):
        return path


def width() -> int:
    """Return the number of columns available for output."""
    return max(shutil.get_terminal_size((80, 24)).columns, 40)


def display_width(text: str) -> int:
    """Return the number of columns that `text` occupies."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def has_colour(stream: TextIO) -> bool:
    """Return whether to use colour on a stream."""
    if sys.platform == "win32" and _TERMINAL_VARIABLES.isdisjoint(os.environ):
        return False  # The old console would show the codes as text.
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


@contextmanager
def progress(*, enabled: bool) -> Iterator[None]:
    """Show the elapsed time on a terminal once the work has taken a second."""
    if not enabled or not sys.stderr.isatty():
        yield
        return
    done = threading.Event()

    def count() -> None:
        seconds = 0
        while not done.wait(1):
            seconds += 1
            print(f"working, {seconds} s", end="\r", file=sys.stderr, flush=True)
        if seconds:
            print(" " * 20, end="\r", file=sys.stderr, flush=True)

    counter = threading.Thread(target=count, daemon=True)
    counter.start()
    try:
        yield
    finally:
        done.set()
        counter.join()


def _wrap(text: str, columns: int, hanging_indent: int = 0) -> list[str]:
    lines = [""]
    for word in _WORD.findall(text):
        if lines[-1] and display_width(lines[-1]) + 1 + display_width(word) > columns:
            lines.append(" " * hanging_indent + word)
        else:
            lines[-1] += f" {word}" if lines[-1] else word
    return lines


def _colourize(cell: Cell, stream: TextIO) -> str:
    text, style = printable(_text(cell)), _style(cell)
    return f"\x1b[{_CODES[style]}m{text}\x1b[0m" if style and text and has_colour(stream) else text


def _text(cell: Cell) -> str:
    return cell if isinstance(cell, str) else cell.text


def _style(cell: Cell) -> Style:
    return "" if isinstance(cell, str) else cell.style


def print_findings(findings: Sequence[Finding], *, err: bool = False) -> None:
    """Print findings. With `err`, print only the first few, to stderr."""
    shown = findings[:_MAX_STDERR_FINDINGS] if err else findings
    for finding in shown:
        label = Styled(f"{finding.severity} [{finding.code}]", SEVERITY_STYLES[finding.severity])
        prefix = f"{finding.repo}: " if finding.repo else ""
        echo(err=err)
        paragraph(prefix + finding.message, label=label, err=err)
        if finding.file:
            echo("  ", format_location(finding.file, finding.line), err=err)
        if finding.hint:
            paragraph(finding.hint, indent=2, err=err)
    if len(findings) > len(shown):
        more = pluralize(len(findings) - len(shown), "more finding")
        echo(f"\n{more}: see `wsctl audit`, or add --json.", err=err)


def format_location(file: str, line: int | None) -> Styled:
    """Format `file:line`, relative to the current folder if that is shorter."""
    return Styled(one_line(short_path(file)) + (f":{line}" if line else ""), "dim")


def print_changes(changes: "Sequence[FileChange]", *, dry_run: bool) -> None:
    """List the files that were written, or show their diffs in a dry run."""
    for change in changes:
        if dry_run:
            print_diff(change.diff)
        else:
            echo("  wrote ", one_line(short_path(change.file)))
    if not changes:
        echo("Nothing to change.")
    elif dry_run:
        echo(f"Dry run: {pluralize(len(changes), 'file')} would change. Nothing was written.")
