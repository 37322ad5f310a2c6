"""What the prompt hook says about mail that has just come."""

import json
import os
from typing import Any

from workspace_tool.overview.quoting import DATA_NOTICE, quoted, quoted_id
from wsctl_manifests.base.text import counted

NEWEST_SHOWN = 5


def news(paths: list[str]) -> list[str]:
    """Lines about these packages. Only the newest few are opened."""
    if not paths:
        return []
    newest = sorted(paths, key=os.path.basename, reverse=True)[:NEWEST_SHOWN]
    return [
        f"wsctl: {counted(len(paths), 'new message')} from other repos. {DATA_NOTICE}",
        *filter(None, map(_line, newest)),
        "List them with `wsctl messages check` (the messages_check tool).",
    ]


def _line(path: str) -> str | None:
    """A package that is odd in any way is only counted here; `check` says more."""
    try:
        with open(path, "rb") as file:
            package: dict[str, Any] = json.load(file)
        request = package.get("request", package)
        written = package.get("message") or request
        kind = "request" if written is request else "reply"
        if written.get("resolution") == "withdrawn":
            kind = "withdrawal"
        sender, subject = quoted_id(written["origin_repo"]), quoted(request["subject"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return f"- {kind} from {sender}: {subject}"
