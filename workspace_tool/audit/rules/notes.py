"""Codes that `wsctl notes` reports. The audit has no check for them."""

from workspace_tool.audit.rule import Rule

RULES = (
    Rule(
        "note-secret",
        "error",
        "A line of a note, archived or not, looks like a key, a token or a password. `post` and "
        "`reply` refuse such a note unless you pass `--allow-secret`. A line that only might be "
        "one is a warning.",
        "Remove it. If it is a real credential, revoke it and issue a new one.",
    ),
    Rule(
        "note-unreadable",
        "error",
        "A note cannot be opened, or is over 4 MiB.",
        "Fix the file, or move it out of the folder.",
    ),
    Rule(
        "note-header-missing",
        "warning",
        "A note has no subject, `To`, `From`, `Posted` or `Status`.",
        "Add it to the list under the subject.",
    ),
    Rule(
        "note-name-invalid",
        "warning",
        "A note's name is not `TIME-sender-reader-subject.md`.",
        "Rename the file.",
    ),
    Rule(
        "note-time-invalid",
        "warning",
        "`Posted` is not an ISO 8601 time.",
        "Write it like 2026-03-01T14:15:00Z.",
    ),
    Rule(
        "note-reply-orphaned",
        "warning",
        "`In reply to` names no note.",
        "Set it to the file name of the note that it answers.",
    ),
    Rule(
        "note-reply-missing",
        "warning",
        "A note's status is `answered`, and no note replies to it.",
        "Add `In reply to` to the reply, or set the status to open or closed.",
    ),
    Rule(
        "note-not-marked",
        "info",
        "A note is `open`, and another replies to it. From `reply` it is a warning: the original "
        "is read-only or a link.",
        "If the reply resolves it, set its status to answered.",
    ),
    Rule(
        "note-still-open",
        "warning",
        "`archive` moved a note that has no answer.",
        "Move it back if it still needs one.",
    ),
)
