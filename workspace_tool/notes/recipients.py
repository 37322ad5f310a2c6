"""The labels of senders and readers. They are free text, so they are compared loosely."""

import re

from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import normalize_name, printable

EVERYONE = "all agents"
MAX_LABEL_CHARACTERS = 200
_FOR_EVERYONE = {EVERYONE, "all", "everyone", "anyone", "any agent"}
_REMARK = re.compile(r"\([^()]*\)")
_BETWEEN = re.compile(r"[,;&]| (?:and|or|/) ")


def validate_label(label: str, role: str) -> str:
    """The label without stray spaces, or `BadInput`. `role` is `to` or `from`."""
    words = label.strip()
    if not words:
        problem = "is empty"
    elif "\n" in words or printable(words) != words:
        problem = "is not one line of plain text"
    elif len(words) > MAX_LABEL_CHARACTERS:
        problem = f"is longer than {MAX_LABEL_CHARACTERS} characters"
    else:
        return " ".join(words.split())
    hint = "Give a short name or role, such as reviewer."
    raise BadInput("label-invalid", f"The label for '{role}' {problem}.", hint)


def is_everyone(label: str | None) -> bool:
    """Whether a label stands for every reader."""
    return not _FOR_EVERYONE.isdisjoint(_names(label or ""))


def includes(label: str | None, party: str) -> bool:
    """Whether a label is this party, or a list with this party in it."""
    return _plain(party) in _names(label or "")


def _names(label: str) -> set[str]:
    parts = _BETWEEN.split(_REMARK.sub("", label))
    return {_plain(name) for name in (label, *parts)} - {""}


def _plain(name: str) -> str:
    return " ".join(re.sub(r"""[-_`*"'@\[\]]""", " ", normalize_name(name)).split())
