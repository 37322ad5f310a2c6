"""Parse package file names, which hold enough to sort, count and match mail without opening it.

    TIME_request_REQ-001_THREAD.json
    TIME_answer_MSG-003_THREAD_UID[_RESOLUTION].json     (also followup and remark)
    TIME_receipt_REQ-001_THREAD_NUMBER_STATE.json

THREAD is the request's uid. Hooks load this module, so it uses only the standard library.
"""

import re

MAX_PACKAGE_BYTES = 8 * 1024 * 1024
UID_LENGTH = 20
UID = f"[0-9a-f]{{{UID_LENGTH}}}"
LABEL = "[A-Z]{3}-[0-9]{1,18}"
MARK_SUFFIX = ".mark"
"""The suffix of an empty file whose name and folder are its whole meaning."""

_NAME = re.compile(
    rf"^(([0-9]{{8}}T[0-9]{{12}}Z)_(request|answer|followup|remark|receipt)_({LABEL})_({UID})"
    r"(?:_([0-9a-f]+))?(?:_([a-z]+))?\.json)$",
    re.MULTILINE,
)

Parsed = tuple[str, str, str, str, str, str, str]
"""The name, then its time, kind, label, thread, own uid or number, and resolution or state."""


def parse_all(names: list[str]) -> list[Parsed]:
    """Return the parts of each package name. One search over all names is the fastest way."""
    return _NAME.findall("\n".join(names))


def third_party_names(names: list[str], parsed: list[Parsed]) -> list[str]:
    """Return the names that may be another tool's packages, without backups and hidden files."""
    if len(names) == len(parsed):
        return []
    others = set(names).difference(parts[0] for parts in parsed)
    return sorted(n for n in others if n.lower().endswith(".json") and n[0] not in ".~#")


def is_label(text: str) -> bool:
    """Return whether text has the form of wsctl's own numbers, such as `REQ-007`."""
    return re.fullmatch(LABEL, text) is not None
