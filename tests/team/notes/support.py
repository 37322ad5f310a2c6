from hypothesis import strategies as st

FOLDER = "kb/messages"
NAME = "20260301T141500Z-planner-reviewer-check-the-migration.md"
NOTE = """\
# Check the migration

- To: reviewer
- From: planner
- Posted: 2026-03-01T14:15:00Z
- Status: open

## Request

Is it safe?
"""

_PIECES = [
    *("# ", "## ", "- ", "* ", "1. ", "**", "`", "```", "---", "|", ":", ": ", " ", "  ", "\t"),
    *("\n", "\n\n", "\r\n", "\r", "\ufeff", "\x00", "\u2028", "é", "😀", "[a](b.md)", "x.md"),
    *("To", "From", "Status", "Posted", "In reply to", "Subject", "open", "answered", "Request"),
    *("- Status: open\n", "- To: a\n", "- In reply to: x.md\n", "| Status | open |\n", "Status:"),
    "2026-03-01T14:15:00Z",
]
note_like_text = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=30).map("".join)


def post(sandbox, *more, at=".", to="reviewer", sender="planner", subject="Check", body="Safe?"):
    arguments = ("--to", to, "--from", sender, "-s", subject, "--body", body, *more)
    return sandbox.json(at, "notes", "post", *arguments)["file"]


def reply(sandbox, file, *more):
    return sandbox.json(".", "notes", "reply", file, "--body", "Yes.", *more)["file"]


def listed(sandbox, *more, at="."):
    return sandbox.json(at, "notes", "list", *more)["notes"]


def names(sandbox, *more, at="."):
    return [note["file"] for note in listed(sandbox, *more, at=at)]
