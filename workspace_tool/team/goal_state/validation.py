"""Validate goal ids and text, whether they come from a plan or from a command."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from workspace_tool.core.validation import validate_body, validate_line
from workspace_tool.team.model.contract import Contract
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import format_list, normalize_name, one_line

MAX_ID_CHARACTERS = 100
MAX_REQUIRED = 50
MAX_NOTE_BYTES = 2000
MAX_DESCRIPTION_BYTES = 16 * 1024
_PLAIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


def validate_id(name: str) -> str:
    """Validate a plan id or task id. A valid id needs no quotes in a shell."""
    name = name.strip()
    if len(name) <= MAX_ID_CHARACTERS and (_PLAIN_ID.fullmatch(name) or _is_word(name)):
        return name
    hint = (
        f"Start with a letter or a digit, and use up to {MAX_ID_CHARACTERS} letters, digits, "
        "'.', '_' and '-'."
    )
    raise BadInput("id-invalid", f"'{one_line(name, 60)}' is not a valid id.", hint)


def validate_title(title: str) -> str:
    """Validate a title and join it into one line."""
    return validate_line(unicodedata.normalize("NFC", " ".join(title.split())), "title")


def validate_names(names: Iterable[str]) -> tuple[str, ...]:
    """Validate the names of validations or evidence, and remove duplicates."""
    unique = {name_key(name): validate_line(" ".join(name.split()), "name") for name in names}
    if len(unique) > MAX_REQUIRED:
        message = f"There are more than {MAX_REQUIRED} validations or kinds of evidence."
        raise BadInput("name-invalid", message, "Split the task.")
    return tuple(unique.values())


def name_key(name: str) -> str:
    """Normalize an entry's name for comparison."""
    return normalize_name(" ".join(name.split()))


def validate_text(text: str, what: str = "note", *, required: bool = False) -> str:
    """Validate a note, reason, reference or description."""
    text = text.strip().replace("\r\n", "\n")
    limit = MAX_DESCRIPTION_BYTES if what == "description" else MAX_NOTE_BYTES
    if required and not text:
        raise BadInput(f"{what}-invalid", f"The {what} is empty.", f"Pass it with --{what} TEXT.")
    if len(text.encode(errors="replace")) > limit:
        message = f"The {what} is larger than the limit of {limit:,} bytes."
        raise BadInput(
            f"{what}-invalid", message, "Put the details in a file, and refer to that file."
        )
    return text and validate_body(text, limit)


def validate_repo(contract: Contract, name: str) -> str:
    """Return the id of the workspace member with this name, or raise `BadInput`."""
    if member := contract.member(name.strip()):
        return member.id
    members = [member.id for member in contract.members]
    message = f"'{one_line(name, 60)}' is not a repo of the workspace {contract.workspace}."
    raise BadInput(
        "repo-outside-workspace",
        message,
        Hint(
            f"{did_you_mean(name, members)}Its repos are {format_list(members)}. "
            "To ask another repo for work, use ",
            wsctl("messages send", complete=False),
            ', or in a plan give the task `"wsctl": {"request": true}`.',
        ),
    )


def as_chain(names: Sequence[str], limit: int = 12) -> str:
    """Format names as `a -> b -> c`, omitting the middle of a long chain."""
    if len(names) > limit:
        half = limit // 2
        names = [*names[:half], f"({len(names) - 2 * half:,} more)", *names[-half:]]
    return " -> ".join(names)


def _is_word(name: str) -> bool:
    kinds = ("L" if c in "._-" else unicodedata.category(c)[0] for c in name)
    return name[:1].isalnum() and set(kinds) <= set("LMN")
