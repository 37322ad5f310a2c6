"""One SQLite database for each workspace: where it is, how it is made, and how it fails."""

import hashlib
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from workspace_tool.core.context import Context
from workspace_tool.runtime.model.contract import Contract
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import BadInput, TryAgain, WsctlError
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.locks import LOCK_TIMEOUT_SECONDS, locked
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.paths import RUNTIME_FOLDER

APPLICATION_ID = int.from_bytes(b"wsct")

# Each version is its files under `schema/`, one for each feature, in the order that they run.
MIGRATIONS: dict[int, tuple[str, ...]] = {
    1: (
        "contract.sql",
        "agents.sql",
        "events.sql",
        "goals.sql",
        "direct.sql",
    ),
}


def version_of(db: sqlite3.Connection) -> int:
    """The last migration that a database has had."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection) -> None:
    """Run each missing migration, whole or not at all. The caller keeps other migrators out."""
    for version, pieces in MIGRATIONS.items():
        if version > version_of(db):
            script = "\n".join(map(_sql, pieces))
            db.executescript(f"BEGIN IMMEDIATE;\n{script}\nPRAGMA user_version={version}; COMMIT;")


def _sql(piece: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), "schema", piece), encoding="utf-8") as file:
        return file.read()


@dataclass(frozen=True)
class Transaction:
    """An open transaction, its time in seconds since 1970, and the contract in force."""

    db: sqlite3.Connection
    now: float
    contract: Contract
    findings: list[Finding] = field(default_factory=list)


_SIDE_FILES = ("-wal", "-shm", "-journal")
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CONTENTION = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
_DISK = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
)


def runtime_root(context: Context) -> str:
    """The folder that holds `.wsctl/`. Like the gates, it does not move with `--root`."""
    return os.path.dirname(context.tree_file) if context.tree_file else context.root


def store_path(context: Context, workspace: str) -> str:
    """A workspace's database. Any name gives a file name that every system allows."""
    name = normalize_name(workspace)
    if not re.fullmatch(r"[a-z0-9_-]{1,60}", name):
        name = "~" + hashlib.sha256(name.encode()).hexdigest()[:20]
    return os.path.join(runtime_root(context), RUNTIME_FOLDER, f"workspace-{name}.db")


@contextmanager
def connect(path: str) -> Iterator[sqlite3.Connection]:
    """An up-to-date database, made if need be. SQLite's failures become errors for users."""
    try:
        if not os.path.lexists(path):
            _create(path)
        with closing(_connect(path)) as db:
            if _validate_version(db, path) < max(MIGRATIONS):
                with locked(f"{path}.lock"):
                    migrate(db)
            db.execute("PRAGMA foreign_keys = ON")
            yield db
    except sqlite3.DatabaseError as failure:
        if known := _translate(failure, path):
            raise known from None
        raise


@contextmanager
def transaction(db: sqlite3.Connection, *, write: bool) -> Iterator[None]:
    """One transaction. A writer locks at the start: SQLite does not wait to upgrade a reader."""
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield


def _connect(path: str) -> sqlite3.Connection:
    db = sqlite3.connect(path, timeout=LOCK_TIMEOUT_SECONDS, isolation_level=None)
    db.row_factory = sqlite3.Row
    return db


def _create(path: str) -> None:
    """Build it aside: the switch to WAL fails, without waiting, if two processes try at once."""
    folder, aside = os.path.dirname(path), f"{path}.new"
    atomic.make_folders(os.path.dirname(folder), folder)
    atomic.create_exclusive(os.path.join(folder, ".gitignore"), b"*\n")
    with locked(f"{path}.lock"):
        if os.path.lexists(path):
            return
        # SQLite would replay the log of a database that was deleted into the new one.
        for leftover in (aside, *(name + end for name in (path, aside) for end in _SIDE_FILES)):
            atomic.remove(leftover)
        with closing(_connect(aside)) as db:
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            migrate(db)
            db.execute("PRAGMA journal_mode = WAL")
        atomic.move(aside, path)


def _validate_version(db: sqlite3.Connection, path: str) -> int:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise _damaged(path, "it is not a wsctl database")
    if (version := version_of(db)) > max(MIGRATIONS):
        raise BadInput(
            "store-too-new",
            f"{path} has version {version}, and this wsctl knows up to {max(MIGRATIONS)}. "
            "It was left as it is.",
            "Upgrade wsctl.",
        )
    return version


def _translate(failure: sqlite3.DatabaseError, path: str) -> WsctlError | None:
    code = getattr(failure, "sqlite_errorcode", 0) & 0xFF
    if code in _DAMAGE or str(failure).startswith(("no such table", "Could not decode")):
        return _damaged(path, str(failure))
    if code in _CONTENTION:
        message = f"Another process has held {path} for {LOCK_TIMEOUT_SECONDS} seconds."
        return TryAgain("busy", message, "Run the command again when that one has ended.")
    if code in _DISK:
        hint = "Check the free space and the permissions there, then run the command again."
        return TryAgain("io-error", f"{path}: {failure}.", hint)
    return None


def _damaged(path: str, cause: str) -> BadInput:
    return BadInput(
        "store-damaged",
        f"{path} is damaged ({cause}). It was left as it is.",
        "Restore it from a backup, or move it away and run `wsctl agents join` to start again. "
        "That loses the sessions, overrides, suspensions, history, and all goals with their "
        "evidence. It loses nothing in any repo.",
    )
