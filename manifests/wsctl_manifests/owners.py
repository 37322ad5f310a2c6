"""Who owns a repo: what its manifest says, or else what CODEOWNERS says."""

import os
import re

from wsctl_manifests.documents.document import read_bytes, text_of
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.paths import MARKER, is_within, self_and_parents
from wsctl_manifests.repo import RepoInfo

_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_COMMENT = re.compile(r"(?:^|\s)#.*", re.MULTILINE)


def owners_of(repo: RepoInfo, root: str) -> list[str]:
    """The repo's owners. In a monorepo, CODEOWNERS at the top of the checkout counts."""
    return list(repo.manifest.owners) or code_owners(repo.path, root)


def code_owners(path: str, root: str) -> list[str]:
    """Those whom the nearest CODEOWNERS, up to the checkout's top or `root`, names for a folder."""
    for folder in self_and_parents(path):
        if (rules := _rules_in(folder)) is not None:
            return _match(rules, os.path.relpath(os.path.join(path, MARKER, "file"), folder))
        if os.path.exists(os.path.join(folder, ".git")) or is_within(root, folder):
            break
    return []


def _rules_in(folder: str) -> str | None:
    for place in _PLACES:
        if os.path.isfile(path := os.path.join(folder, place)):
            try:
                return text_of(read_bytes(path))
            except (OSError, ParseError):
                return None
    return None


def _match(rules: str, file: str) -> list[str]:
    from codeowners import CodeOwners

    lines = _COMMENT.sub("", rules).splitlines()
    try:
        owners = CodeOwners("\n".join(line.strip() for line in lines)).of(file.replace(os.sep, "/"))
    except (ValueError, re.error):
        return []
    return [name for _, name in owners]
