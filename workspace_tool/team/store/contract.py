"""The stored contract, and a fast check for changes to its source files."""

import os
import sqlite3
from collections.abc import Iterable

import msgspec

from workspace_tool.team.model.contract import Contract
from wsctl_manifests.repo.paths import TREE_FILE, RepoPaths

Sources = dict[str, str]
"""The modification time and size of each file, by its path relative to the tree's root."""


def stored_contract(db: sqlite3.Connection) -> Contract | None:
    """Return the contract that was last applied to the store."""
    row = db.execute("SELECT document FROM contract").fetchone()
    return msgspec.json.decode(row[0], type=Contract) if row else None


def store_contract(db: sqlite3.Connection, contract: Contract, sources: Sources) -> None:
    """Save a contract as the current one."""
    values = [msgspec.json.encode(value).decode() for value in (contract, sources)]
    db.execute("REPLACE INTO contract VALUES (1, ?, ?)", values)


def sources_of(root: str, contract: Contract) -> Sources:
    """Return the current time and size of each file that holds a contract's policy."""
    return _stat_files(
        root, [TREE_FILE, *(RepoPaths(member.path).config for member in contract.members)]
    )


def sources_changed(db: sqlite3.Connection, root: str) -> bool:
    """Return whether a policy file has changed since the contract was stored."""
    row = db.execute("SELECT sources FROM contract").fetchone()
    sources = msgspec.json.decode(row[0], type=Sources) if row else {}
    return not sources or _stat_files(root, sources) != sources


def _stat_files(root: str, paths: Iterable[str]) -> Sources:
    sources = {}
    for path in paths:
        try:
            status = os.stat(os.path.join(root, path))
            sources[path] = f"{status.st_mtime_ns} {status.st_size}"
        except OSError:
            sources[path] = ""
    return sources
