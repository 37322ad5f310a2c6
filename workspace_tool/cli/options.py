"""Options that several commands share."""

import sys
from typing import Annotated

import typer

from workspace_tool.core.validation import MAX_BODY_BYTES, body_too_large
from wsctl_manifests.base.bounded import LimitExceeded, read_file_or_pipe, read_stream
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import decode

Body = Annotated[
    str | None, typer.Option("--body", metavar="TEXT", help="The text; - reads stdin.")
]
BodyFile = Annotated[
    str | None,
    typer.Option("--body-file", metavar="PATH", help="Read the text from PATH; - reads stdin."),
]
AllowSecret = Annotated[
    bool, typer.Option("--allow-secret", help="Write it even if it seems to contain a credential.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would happen; write nothing.")]
Limit = Annotated[int, typer.Option("--limit", min=1, metavar="N", help="Show at most N.")]
Offset = Annotated[int, typer.Option("--offset", min=0, metavar="N", help="Skip the first N.")]

# UTF-16 takes up to twice the bytes of the UTF-8 that the limit counts.
_MAX_READ = 2 * MAX_BODY_BYTES + 4


def read_body(body: str | None, body_file: str | None) -> str:
    """Return the text of `--body` or `--body-file`, or "" if neither was passed."""
    if body is not None and body_file is not None:
        raise BadInput("usage", "Both --body and --body-file were given.", "Use only one of them.")
    if body_file is None and body != "-":
        return body or ""
    source = "stdin" if body_file in (None, "-") else str(body_file)
    try:
        if body_file is None or body_file == "-":
            return decode(read_stream(sys.stdin.buffer, _MAX_READ, source)) if sys.stdin else ""
        return decode(read_file_or_pipe(body_file, _MAX_READ))
    except LimitExceeded:
        raise body_too_large(source=source) from None
    except OSError as failure:
        message = f"{source} cannot be read: {failure.strerror}."
        raise BadInput("body-unreadable", message, "Check the path.") from None
    except UnicodeDecodeError:
        raise BadInput("text-invalid", f"{source} is not UTF-8 text.", "Use UTF-8.") from None
