"""The limits on text that one party sends to another."""

from typing import get_args

from wsctl_manifests.base.errors import BadInput, did_you_mean

MAX_SUBJECT_CHARACTERS = 300
MAX_BODY_BYTES = 1024 * 1024


def validate_subject(subject: str) -> str:
    """The subject without stray spaces, or `BadInput`."""
    return validate_line(subject, "subject")


def validate_line(text: str, what: str) -> str:
    """One short line without stray spaces, or `BadInput` with the code `WHAT-invalid`."""
    text = text.strip()
    _size_of(text, what)
    if not text:
        problem = "is empty"
    elif len(text.splitlines()) > 1 or "\0" in text:
        problem = "is not a single line of text"
    elif len(text) > MAX_SUBJECT_CHARACTERS:
        problem = f"has {len(text):,} characters"
    else:
        return text
    hint = f"Give one line of at most {MAX_SUBJECT_CHARACTERS} characters."
    raise BadInput(f"{what}-invalid", f"The {what} {problem}.", hint)


def validate_body(body: str, limit: int = MAX_BODY_BYTES) -> str:
    """The body exactly as given, or `BadInput`."""
    if not body.strip():
        hint = "Give it with --body TEXT or --body-file PATH; - reads stdin."
        raise BadInput("body-empty", "The body is empty.", hint)
    if _size_of(body, "body") > limit:
        raise body_too_large(limit)
    return body


def validate_choice(word: str | None, choices: object, what: str) -> None:
    """Raise `BadInput` unless a word is None or one of the `Literal` type `choices`."""
    known = get_args(choices)
    if word is not None and word not in known:
        hint = f"{did_you_mean(str(word), known)}Use one of: {', '.join(known)}."
        raise BadInput("usage", f"'{word}' is not a {what}.", hint)


def body_too_large(limit: int = MAX_BODY_BYTES) -> BadInput:
    """The error for a body past its limit."""
    message = f"The body is larger than the limit of {limit:,} bytes."
    return BadInput("body-too-large", message, "Put the bulk in a file, and name that file.")


def _size_of(text: str, what: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError:
        raise BadInput("text-invalid", f"The {what} is not valid text.", "Use UTF-8.") from None
