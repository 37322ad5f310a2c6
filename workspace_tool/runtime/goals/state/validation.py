"""The rules for a goal's id and texts, whether they come from a plan or from a command."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from workspace_tool.core.validation import validate_body, validate_line
from workspace_tool.runtime.model.contract import Contract
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.text import normalize_name, one_line

MAX_ID_CHARACTERS = 100
MAX_REQUIRED = 50
MAX_NOTE_BYTES = 2000
MAX_DESCRIPTION_BYTES = 16 * 1024
_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


def validate_id(name: str) -> str:
    """The id of a plan or of a task. It needs no quotes in a shell."""
    name = name.strip()
    if len(name) <= MAX_ID_CHARACTERS and (_PLAIN_ID.fullmatch(name) or _is_word(name)):
        return name
    hint = (
        f"Start with a letter or a digit, and use up to {MAX_ID_CHARACTERS} letters, digits, "
        "'.', '_' and '-'."
    )
    raise BadInput("id-invalid", f"'{one_line(name, 60)}' cannot be an id.", hint)


def validate_title(title: str) -> str:
    """A title on one line."""
    return validate_line(unicodedata.normalize("NFC", " ".join(title.split())), "title")


def validate_names(names: Iterable[str]) -> tuple[str, ...]:
    """Validations or kinds of evidence, each once."""
    unique = {name_key(name): validate_line(" ".join(name.split()), "name") for name in names}
    if len(unique) > MAX_REQUIRED:
        message = f"There are more than {MAX_REQUIRED} validations or kinds of evidence."
        raise BadInput("name-invalid", message, "Divide the task.")
    return tuple(unique.values())


def name_key(name: str) -> str:
    """The form in which the names of entries are compared."""
    return normalize_name(" ".join(name.split()))


def validate_text(text: str, what: str = "note", *, required: bool = False) -> str:
    """A note, a reason, a reference or a description."""
    text = text.strip().replace("\r\n", "\n")
    limit = MAX_DESCRIPTION_BYTES if what == "description" else MAX_NOTE_BYTES
    if required and not text:
        raise BadInput(f"{what}-invalid", f"The {what} is empty.", f"Give it with --{what} TEXT.")
    if len(text.encode(errors="replace")) > limit:
        message = f"The {what} is larger than the limit of {limit:,} bytes."
        raise BadInput(f"{what}-invalid", message, "Put the bulk in a file, and name that file.")
    return text and validate_body(text, limit)


def validate_repo(contract: Contract, name: str) -> str:
    """The id of a member of the workspace."""
    if member := contract.member(name.strip()):
        return member.id
    members = [member.id for member in contract.members]
    message = f"'{one_line(name, 60)}' is not a repo of the workspace {contract.workspace}."
    raise BadInput(
        "repo-outside-workspace",
        message,
        f"{did_you_mean(name, members)}Its repos are {format_list(members)}. "
        "To ask any other for work, use `wsctl messages send`.",
    )


def format_list(names: Sequence[str], most: int = 8) -> str:
    """The first few names, and how many more there are."""
    more = f", and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def as_chain(names: Sequence[str], most: int = 12) -> str:
    """`a -> b -> c`. A long one loses its middle."""
    if len(names) > most:
        half = most // 2
        names = [*names[:half], f"({len(names) - 2 * half:,} more)", *names[-half:]]
    return " -> ".join(names)


def _is_word(name: str) -> bool:
    kinds = ("L" if c in "._-" else unicodedata.category(c)[0] for c in name)
    return name[:1].isalnum() and set(kinds) <= set("LMN")
