"""Find a repo's owners in its manifest, or else in CODEOWNERS."""

import os
import re

from wsctl_manifests.documents.document import read_bytes, text_of
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.paths import MARKER, is_within, self_and_parents
from wsctl_manifests.repo import RepoInfo

_LOCATIONS = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_COMMENT = re.compile(r"(?:^|\s)#.*", re.MULTILINE)


def owners_of(repo: RepoInfo, root: str) -> list[str]:
    """Return the repo's owners. In a monorepo, the checkout's top CODEOWNERS applies."""
    return list(repo.manifest.owners) or code_owners(repo.path, root)


def code_owners(path: str, root: str) -> list[str]:
    """Return a folder's owners from the nearest CODEOWNERS, up to the checkout's top or `root`."""
    for folder in self_and_parents(path):
        if (rules := _read_rules(folder)) is not None:
            return _match(rules, os.path.relpath(os.path.join(path, MARKER, "file"), folder))
        if os.path.exists(os.path.join(folder, ".git")) or is_within(root, folder):
            break
    return []


def _read_rules(folder: str) -> str | None:
    for location in _LOCATIONS:
        if os.path.isfile(path := os.path.join(folder, location)):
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
