"""Find the store of a workspace that was renamed, and move it to the new name."""

import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from workspace_tool.core.context import Context
from workspace_tool.team.contract.compile import compile_contract
from workspace_tool.team.model.contract import Contract
from workspace_tool.team.reconcile import reconcile
from workspace_tool.team.store.contract import stored_contract
from workspace_tool.team.store.database import connect, remove_store, runtime_root, store_path
from wsctl_manifests.base.errors import Refused, WsctlError
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import pluralize
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.paths import RUNTIME_FOLDER


class Orphan(NamedTuple):
    """A store whose workspace has no members, and the repos that were its members.

    `successor` is the workspace that it can be moved to.
    """

    finding: Finding
    path: str
    repos: list[RepoInfo]
    successor: str | None


def find_orphans(context: Context, skip: str | None = None) -> Iterator[Orphan]:
    """Yield the orphaned stores that hold goals or agents. `skip` is a path known to be in use."""
    folder = os.path.join(runtime_root(context), RUNTIME_FOLDER)
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        path = os.path.join(folder, name)
        if re.fullmatch(r"workspace-.+\.db", name) and path != skip:
            # A store that cannot be read is reported by each command of its own workspace.
            with suppress(WsctlError), connect(path, read_only=True) as db:
                old = stored_contract(db)
                if old and not _has_members(context, old) and (contents := _contents(db)):
                    yield _describe(context, path, old, contents)


def orphans_for(context: Context, contract: Contract) -> list[Orphan]:
    """Return the orphaned stores, except those whose repos all went to other workspaces."""
    return [
        orphan
        for orphan in find_orphans(context, skip=store_path(context, contract.workspace))
        if not orphan.repos or any(contract.member(repo.id) for repo in orphan.repos)
    ]


def move_store(context: Context, orphan: Orphan) -> None:
    """Copy an orphan into its successor's empty store, then delete it.

    Unlike renaming files, SQLite's backup is atomic and safe while others have either store open.
    """
    assert orphan.successor
    with connect(orphan.path) as source, connect(store_path(context, orphan.successor)) as target:
        if _contents(target):
            message = f"The workspace {orphan.successor} now has agents or goals of its own."
            raise Refused("store-in-use", message, Hint("Run ", wsctl("audit"), " again."))
        source.backup(target)
        reconcile(target, context, orphan.successor)
    remove_store(orphan.path)


def _has_members(context: Context, old: Contract) -> bool:
    return bool(compile_contract(context, old.workspace, old)[0].members)


def _describe(context: Context, path: str, old: Contract, contents: str) -> Orphan:
    root = runtime_root(context)
    found = (context.scan.at(os.path.join(root, member.path)) for member in old.members)
    repos = [repo for repo in found if repo]
    message = f"the workspace '{old.workspace}' has no members, but its store has {contents}"
    hint = f"To use it, put its repos back in '{old.workspace}'. Otherwise delete the file."
    successor = _successor(context, old, repos)
    if successor and _is_in_use(target := store_path(context, successor)):
        hint = Hint(
            f"Its repos are now in '{successor}', whose store is in use. "
            f"To replace that store, move {target} away and run ",
            wsctl("audit"),
            " again.",
        )
        successor = None
    elif successor:
        hint = Hint(
            f"Its repos are now in '{successor}'. To move it there, run ", wsctl("audit --fix"), "."
        )
    finding = Finding("runtime-orphaned", "warning", None, message, hint, file=path)
    return Orphan(finding, path, repos, successor)


def _successor(context: Context, old: Contract, repos: list[RepoInfo]) -> str | None:
    """Return the workspace that has exactly the old one's members."""
    if not repos or not (workspace := repos[0].workspace):
        return None
    members = compile_contract(context, workspace, None)[0].members
    return workspace if {m.path for m in members} == {m.path for m in old.members} else None


def _is_in_use(path: str) -> bool:
    if not os.path.lexists(path):
        return False
    try:
        with connect(path) as db:
            return bool(_contents(db))
    except WsctlError:
        return True


def _contents(db: sqlite3.Connection) -> str:
    """Describe what a store holds, or return "" if replacing it would lose nothing."""
    queries = {
        "goal": "SELECT count(*) FROM goals",
        "agent": "SELECT count(*) FROM agents WHERE repo != ''",
        "post": "SELECT count(*) FROM events WHERE channel NOT IN ('system', 'goals')",
    }
    counts = {noun: db.execute(query).fetchone()[0] for noun, query in queries.items()}
    return ", ".join(pluralize(count, noun) for noun, count in counts.items() if count)
