"""The limits on text that one party sends to another."""

from wsctl_manifests.base.errors import BadInput

MAX_SUBJECT_CHARACTERS = 300
MAX_BODY_BYTES = 1024 * 1024


def checked_subject(subject: str) -> str:
    """The subject without stray spaces, or `BadInput`."""
    subject = subject.strip()
    _size_of(subject, "subject")
    if not subject:
        raise BadInput("subject-invalid", "The subject is empty.", "Give one line with --subject.")
    hint = "Put the details in the body."
    if len(subject.splitlines()) > 1:
        raise BadInput("subject-invalid", "The subject has more than one line.", hint)
    if len(subject) > MAX_SUBJECT_CHARACTERS:
        message = f"The subject has {len(subject):,} characters; the limit is "
        raise BadInput("subject-invalid", f"{message}{MAX_SUBJECT_CHARACTERS}.", hint)
    return subject


def checked_body(body: str, limit: int = MAX_BODY_BYTES) -> str:
    """The body exactly as given, or `BadInput`."""
    if not body.strip():
        hint = "Give it with --body TEXT or --body-file PATH; - reads stdin."
        raise BadInput("body-empty", "The body is empty.", hint)
    if _size_of(body, "body") > limit:
        raise body_too_large(limit)
    return body


def body_too_large(limit: int = MAX_BODY_BYTES) -> BadInput:
    """The error for a body past its limit."""
    message = f"The body is larger than the limit of {limit:,} bytes."
    return BadInput("body-too-large", message, "Put the bulk in a file, and name that file.")


def _size_of(text: str, what: str) -> int:
    try:
        return len(text.encode())
    except UnicodeEncodeError:
        raise BadInput("text-invalid", f"The {what} is not valid text.", "Use UTF-8.") from None
