"""Validate the text of messages, notes and posts."""

from typing import get_args

from wsctl_manifests.base.errors import BadInput, did_you_mean

MAX_SUBJECT_CHARACTERS = 300
MAX_BODY_BYTES = 1024 * 1024


def validate_subject(subject: str) -> str:
    """Return the subject without surrounding whitespace, or raise `BadInput`."""
    return validate_line(subject, "subject")


def validate_line(text: str, what: str) -> str:
    """Return one short line, stripped, or raise `BadInput` with the code `WHAT-invalid`."""
    text = text.strip()
    _utf8_size(text, what)
    if not text:
        problem = "is empty"
    elif len(text.splitlines()) > 1 or "\0" in text:
        problem = "is not a single line of text"
    elif len(text) > MAX_SUBJECT_CHARACTERS:
        problem = f"has {len(text):,} characters"
    else:
        return text
    hint = f"Use one line of at most {MAX_SUBJECT_CHARACTERS} characters."
    raise BadInput(f"{what}-invalid", f"The {what} {problem}.", hint)


def validate_body(body: str, limit: int = MAX_BODY_BYTES) -> str:
    """Return the body unchanged, or raise `BadInput`."""
    if not body.strip():
        hint = "Pass it with --body TEXT or --body-file PATH; - reads stdin."
        raise BadInput("body-empty", "The body is empty.", hint)
    if _utf8_size(body, "body") > limit:
        raise body_too_large(limit)
    return body


def validate_choice(value: str | None, choices: object, what: str) -> None:
    """Raise `BadInput` unless `value` is None or a member of the `Literal` type `choices`."""
    known = get_args(choices)
    if value is not None and value not in known:
        hint = f"{did_you_mean(str(value), known)}Use one of: {', '.join(known)}."
        raise BadInput("usage", f"'{value}' is not a {what}.", hint)


def body_too_large(limit: int = MAX_BODY_BYTES, source: str = "") -> BadInput:
    """Return the error for a body that exceeds its limit."""
    message = f"The body{source and f' in {source}'} is larger than the limit of {limit:,} bytes."
    return BadInput("body-too-large", message, "Save the text in a file, and send its path.")


def _utf8_size(text: str, what: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError:
        raise BadInput("text-invalid", f"The {what} is not valid text.", "Use UTF-8.") from None
