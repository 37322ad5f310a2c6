"""The labels of senders and readers. They are free text, so they are compared loosely."""

import re

from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import normalize_name, printable

EVERYONE = "all agents"
MAX_LABEL_CHARACTERS = 200
_FOR_EVERYONE = {EVERYONE, "all", "everyone", "anyone", "any agent"}
_PARENTHESES = re.compile(r"\([^()]*\)")
_SEPARATOR = re.compile(r"[,;&]| (?:and|or|/) ")


def validate_label(label: str, role: str) -> str:
    """Return the label with normalized spaces, or raise `BadInput`. `role` is `to` or `from`."""
    text = label.strip()
    if not text:
        problem = "is empty"
    elif "\n" in text or printable(text) != text:
        problem = "is not one line of plain text"
    elif len(text) > MAX_LABEL_CHARACTERS:
        problem = f"is longer than {MAX_LABEL_CHARACTERS} characters"
    else:
        return " ".join(text.split())
    hint = "Use a short name or role, such as reviewer."
    raise BadInput("label-invalid", f"The label for '{role}' {problem}.", hint)


def is_everyone(label: str | None) -> bool:
    """Return whether a label addresses every reader."""
    return not _FOR_EVERYONE.isdisjoint(_names(label or ""))


def includes(label: str | None, name: str) -> bool:
    """Return whether a label is `name`, or a list that contains it."""
    return _normalize(name) in _names(label or "")


def _names(label: str) -> set[str]:
    parts = _SEPARATOR.split(_PARENTHESES.sub("", label))
    return {_normalize(name) for name in (label, *parts)} - {""}


def _normalize(name: str) -> str:
    return " ".join(re.sub(r"""[-_`*"'@\[\]]""", " ", normalize_name(name)).split())
