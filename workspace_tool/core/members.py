"""The members of a change, and the checkout from which each one's files are read.

A change is a branch name. `change start` marks that branch in the git config of each member's
clone, so git renames and deletes the mark with the branch. Reading it starts no process.
"""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from wsctl_graph.scan import Scan
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.documents.git_config import parse_git_config
from wsctl_manifests.repo.git_layout import GitLayout, find_layout
from wsctl_manifests.repo.paths import is_within
from wsctl_manifests.repo.worktrees import Checkout, find_checkout, resolve_unadopted

MARK = "wsctlmember"
"""The key under `branch.NAME`. Each value is a member's path in the clone, usually `.`."""

_MAX_CONFIG_BYTES = 16 * 2**20


class Members(Struct, frozen=True):
    """The repos that take part in a change. Each is known by the path of its main checkout."""

    name: str | None = None
    folders: dict[str, str] = {}
    """The folder in which each has the branch checked out. The current repo is one of them."""
    missing: list[str] = []
    """Those whose branch is checked out nowhere."""
    all_changes: dict[str, list[str]] = {}
    """The members of every change in the tree, by its name."""

    def checkout_of(self, repo: str) -> str:
        """Return the folder to read a repo from. The packages of a monorepo move together."""
        if repo in self.folders:
            return self.folders[repo]
        for member, folder in self.folders.items():
            main = find_layout(member) if member != folder else None
            own = find_layout(repo) if main and is_within(repo, main.top) else None
            worktree = find_layout(folder) if main and own and own.top == main.top else None
            if own and worktree and Path(own.under(worktree.top)).is_dir():
                return own.under(worktree.top)
        return repo


def find_members(scan: Scan, folder: str, *, with_others: bool = True) -> Members:
    """Return the change that is checked out in a folder."""
    here = checkout_around(folder)
    if here is None or folder == scan.root != here.paths.repo:
        return Members()
    layout = find_layout(here.folder)
    name = layout.branch if layout else None
    members = members_of(scan, name) if name and with_others else Members()
    missing = [repo for repo in members.missing if repo != here.paths.repo]
    return Members(
        name, members.folders | {here.paths.repo: here.folder}, missing, members.all_changes
    )


def members_of(scan: Scan, name: str) -> Members:
    """Return the repos in which a branch is marked."""
    folders, missing, changes = {}, [], marked_changes(scan)
    for repo in changes.get(name, []):
        layout = find_layout(repo)
        folder = layout.checkout_of_branch(name) if layout else None
        if folder:
            folders[repo] = folder
        else:
            missing.append(repo)
    return Members(name, folders, missing, changes)


def marked_changes(scan: Scan) -> dict[str, list[str]]:
    """Return the members of every change in a tree, by its name."""
    changes = defaultdict(list)
    clones: dict[str, GitLayout] = {}
    for layout in filter(None, map(find_layout, [scan.root, *scan.git_roots])):
        clones.setdefault(layout.common, layout)
    for layout in clones.values():
        for name, inside in _marks(layout):
            top = resolve_unadopted(layout.top)[1].paths.repo
            repo = Path(top, inside).resolve()
            if repo.is_relative_to(scan.root) and repo.is_dir():
                changes[name].append(str(repo))
    return dict(changes)


def checkout_around(folder: str) -> Checkout | None:
    """Return the innermost repo or plain clone that a folder is in."""
    layout, adopted = find_layout(folder), find_checkout(folder)
    if layout and (adopted is None or not is_within(adopted.folder, layout.top)):
        return resolve_unadopted(layout.top)[1]
    return adopted


def _marks(layout: GitLayout) -> list[tuple[str, str]]:
    with suppress(OSError, ParseError):  # Git cannot use such a clone either, and says why.
        config = read_file(str(Path(layout.common, "config")), _MAX_CONFIG_BYTES)
        if MARK.encode() in config.lower():
            settings = parse_git_config(config.decode(errors="surrogateescape"))
            return [(s.name, s.value) for s in settings if (s.section, s.key) == ("branch", MARK)]
    return []
