"""The contract in force, and a cheap way to tell that its files have changed."""

import os
import sqlite3
from collections.abc import Iterable

import msgspec

from workspace_tool.runtime.model.contract import Contract
from wsctl_manifests.paths import TREE_FILE, RepoPaths

Sources = dict[str, str]
"""The time and size of each file, by its path from the tree's root."""


def stored_contract(db: sqlite3.Connection) -> Contract | None:
    """The contract that the store last reconciled to."""
    row = db.execute("SELECT document FROM contract").fetchone()
    return msgspec.json.decode(row[0], type=Contract) if row else None


def store_contract(db: sqlite3.Connection, contract: Contract, sources: Sources) -> None:
    """Put a contract in force."""
    values = [msgspec.json.encode(value).decode() for value in (contract, sources)]
    db.execute("REPLACE INTO contract VALUES (1, ?, ?)", values)


def sources_of(home: str, contract: Contract) -> Sources:
    """How the files that hold a contract's policy look now."""
    return _look(home, [TREE_FILE, *(RepoPaths(member.path).config for member in contract.members)])


def sources_changed(db: sqlite3.Connection, home: str) -> bool:
    """Whether a file that holds policy was written since the store last reconciled."""
    row = db.execute("SELECT sources FROM contract").fetchone()
    sources = msgspec.json.decode(row[0], type=Sources) if row else {}
    return not sources or _look(home, sources) != sources


def _look(home: str, paths: Iterable[str]) -> Sources:
    sources = {}
    for path in paths:
        try:
            status = os.stat(os.path.join(home, path))
            sources[path] = f"{status.st_mtime_ns} {status.st_size}"
        except OSError:
            sources[path] = ""
    return sources
