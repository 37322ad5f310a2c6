"""Write annotations and step summaries for GitHub Actions. Other repos' text stays text."""

import os
import re
from collections.abc import Mapping, Sequence

from workspace_tool.cli.output import paragraph
from workspace_tool.core.secrets import withhold_secret
from wsctl_manifests.base.bounded import append_to_file
from wsctl_manifests.base.text import one_line

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})
_MAX_SUMMARY_BYTES = 2**20  # GitHub discards a larger summary.
_LAST_LINE_BYTES = 100
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$@#:]")


def annotation(level: str, text: str, properties: Mapping[str, object]) -> str:
    """Return the line that makes an annotation. Empty properties are left out."""
    listed = ",".join(
        f"{k}={str(v).translate(_PROPERTY_ESCAPES)}" for k, v in properties.items() if v
    )
    shown = "\n".join(map(withhold_secret, text.split("\n")))
    return f"::{level} {listed}::{shown.translate(_MESSAGE_ESCAPES)}"


def append_summary(
    path: str, title: str, summary: str, headers: Sequence[str], rows: Sequence[Sequence[str]]
) -> None:
    """Add a heading, a sentence and as many rows as fit to the step summary."""
    text = f"\n## {title}\n\n{_escape(summary)}\n\n".encode(errors="replace")
    if rows:
        text += f"| {' | '.join(headers)} |\n|{'---|' * len(headers)}\n".encode()
    try:
        used = os.path.getsize(path) if os.path.exists(path) else 0
        room = _MAX_SUMMARY_BYTES - _LAST_LINE_BYTES - used - len(text)
        lines: list[bytes] = []
        for row in rows:
            line = f"| {' | '.join(map(_escape, row))} |\n".encode(errors="replace")
            room -= len(line)
            if room < 0:
                left = len(rows) - len(lines)
                lines.append(f"\n{left:,} more do not fit here. See this step's log.\n".encode())
                break
            lines.append(line)
        append_to_file(path, text + b"".join(lines))
    except OSError as error:  # The command's own exit code matters more.
        paragraph(f"The step summary was not written: {path}: {error.strerror}.", err=True)


def _escape(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(withhold_secret(text)))
