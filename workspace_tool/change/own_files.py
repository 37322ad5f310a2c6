"""Recognize the files that wsctl itself writes in a repo, which never count as a change."""

import os
import re

from wsctl_manifests.documents.document import read_bytes
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.repo.paths import MARKER, RUNTIME_FOLDER

# Files that `install` writes or adds to. A test installs every host to keep this list complete.
_HOST_FILES = re.compile(
    r"""
    \.mcp\.json | AGENTS\.md | GEMINI\.md
    | \.claude/settings(\.local)?\.json
    | \.codex/(config\.toml | hooks\.json)
    | \.cursor/mcp\.json
    | \.gemini/settings\.json
    | (\.opencode/)?opencode\.jsonc? | \.opencode/plugins/wsctl[^/]*\.js
    | \.\w+/skills/wsctl[^/]*/SKILL\.md
    """,
    re.VERBOSE,
)


def is_own_file(folder: str, path: str) -> bool:
    """Return whether `path`, given from the repo's `folder` as git prints it, is wsctl's."""
    if not {MARKER, RUNTIME_FOLDER}.isdisjoint(path.split("/")):
        return True
    if not _HOST_FILES.fullmatch(path):
        return False
    try:
        return b"wsctl" in read_bytes(os.path.join(folder, path))
    except (OSError, ParseError):
        return False
