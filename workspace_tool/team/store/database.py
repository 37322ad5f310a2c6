"""Locate, create, migrate and open a workspace's SQLite database, and translate its errors."""

import hashlib
import os
import pathlib
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from workspace_tool.core.context import Context
from workspace_tool.team.model.contract import Contract
from wsctl_manifests.base import atomic
from wsctl_manifests.base.bounded import read_packaged
from wsctl_manifests.base.errors import BadInput, TryAgain, WsctlError
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.locks import LOCK_TIMEOUT_SECONDS, locked
from wsctl_manifests.base.privacy import make_private
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.paths import RUNTIME_FOLDER

APPLICATION_ID = int.from_bytes(b"wsct")

# The files under `schema/` that bring a store to each version, in the order that they run.
MIGRATIONS: dict[int, tuple[str, ...]] = {
    1: (
        "contract.sql",
        "agents.sql",
        "events.sql",
        "goals.sql",
        "direct.sql",
    ),
    2: ("goals_v2.sql",),
    3: ("agents_v3.sql",),
}
VERSION = max(MIGRATIONS)


@dataclass(frozen=True)
class Transaction:
    """An open transaction, its Unix time, and the current contract."""

    db: sqlite3.Connection
    now: float
    contract: Contract
    findings: list[Finding] = field(default_factory=list)
    served_repo: str | None = None
    """Set for a caller on another machine, which can only be a session of this repo."""

    def admits(self, repo: str) -> bool:
        """Return whether the caller may be a session of this repo."""
        return self.served_repo is None or normalize_name(repo) == normalize_name(self.served_repo)


_SIDE_FILES = ("-wal", "-shm", "-journal")
_CORRUPTION_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_BUSY_CODES = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL)
_IO_CODES = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
)


def runtime_root(context: Context) -> str:
    """Return the folder that holds `.wsctl/`. Like the policy, it does not depend on `--root`."""
    return os.path.dirname(context.tree_file) if context.tree_file else context.root


def store_path(context: Context, workspace: str) -> str:
    """Return the path of a workspace's database. The file name is valid on every system."""
    name = normalize_name(workspace)
    if not re.fullmatch(r"[a-z0-9_-]{1,60}", name):
        name = "~" + hashlib.sha256(name.encode()).hexdigest()[:20]
    return os.path.join(runtime_root(context), RUNTIME_FOLDER, f"workspace-{name}.db")


@contextmanager
def connect(path: str, *, read_only: bool = False) -> Iterator[sqlite3.Connection]:
    """Open a database, creating or migrating it if needed. Raise SQLite errors as `WsctlError`."""
    try:
        if not read_only:
            make_private(os.path.dirname(path))
            if not os.path.lexists(path):
                _create(path)
        if os.path.exists(path) and not os.path.isfile(path):
            raise _damaged(path, "it is not a regular file")
        with closing(_connect(path, read_only=read_only)) as db:
            _validate_version(db, path)
            db.execute("PRAGMA foreign_keys = ON")
            db.execute("PRAGMA fullfsync = ON")  # It has an effect only on macOS.
            if _version_of(db) == VERSION:
                yield db
            elif read_only or is_read_only(path) or not os.access(path, os.W_OK):
                # An old store that cannot be changed is read through a migrated copy.
                with closing(_copy_of(db)) as copy:
                    _migrate(copy)
                    copy.execute("PRAGMA query_only = ON")
                    yield copy
            else:
                _migrate(db)
                yield db
    except sqlite3.DatabaseError as error:
        if translated := _translate(error, path):
            raise translated from None
        raise


@contextmanager
def copy_in_memory(path: str) -> Iterator[sqlite3.Connection]:
    """Open a copy of a database. What is written to the copy is discarded."""
    with connect(path, read_only=True) as source, closing(_copy_of(source)) as copy:
        yield copy


@contextmanager
def transaction(db: sqlite3.Connection, *, write: bool) -> Iterator[None]:
    """Run a transaction. A writer locks at the start: SQLite does not wait to upgrade a reader."""
    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
    with db:
        yield


def remove_store(path: str) -> None:
    """Delete a database and its side files."""
    for end in ("", *_SIDE_FILES):
        atomic.remove(path + end)


def is_read_only(path: str) -> bool:
    """Return whether a database is in a folder that this process cannot write, as in a sandbox."""
    folder = os.path.dirname(path)
    return not os.access(folder if os.path.isdir(folder) else os.path.dirname(folder), os.W_OK)


def _connect(path: str, *, read_only: bool = False) -> sqlite3.Connection:
    if read_only or is_read_only(path):
        # A reader needs a write-ahead log, and cannot create one. With none, nobody is writing.
        mode = "mode=ro" if os.path.exists(f"{path}-wal") else "immutable=1"
        path = f"{pathlib.Path(path).as_uri()}?{mode}"
    db = sqlite3.connect(path, timeout=LOCK_TIMEOUT_SECONDS, isolation_level=None, uri=True)
    db.row_factory = sqlite3.Row
    return db


def _create(path: str) -> None:
    """Build under a temporary name: enabling WAL fails at once if two processes try together."""
    folder, temporary = os.path.dirname(path), f"{path}.new"
    atomic.make_ignored_folder(folder)
    with locked(f"{path}.lock"):
        if os.path.lexists(path):
            return
        # SQLite would replay a deleted database's log into the new one.
        for leftover in (
            temporary,
            *(name + end for name in (path, temporary) for end in _SIDE_FILES),
        ):
            atomic.remove(leftover)
        # SQLite gives its side files the mode of the database.
        atomic.create_exclusive(temporary, b"", private=True)
        with closing(_connect(temporary)) as db:
            db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
            _migrate(db)
            db.execute("PRAGMA journal_mode = WAL")
        atomic.move(temporary, path)


def _copy_of(db: sqlite3.Connection) -> sqlite3.Connection:
    copy = sqlite3.connect(":memory:", isolation_level=None)
    copy.row_factory = sqlite3.Row
    db.backup(copy)
    return copy


def _migrate(db: sqlite3.Connection) -> None:
    """Bring a database to the current version in one transaction, so wholly or not at all."""
    with transaction(db, write=True):
        # The version is read under the lock, because another process may just have migrated it.
        for version in range(_version_of(db) + 1, VERSION + 1):
            statement = ""
            scripts = (read_packaged(__file__, "schema", name) for name in MIGRATIONS[version])
            # `executescript` would commit the transaction first.
            for line in "\n".join(scripts).splitlines(keepends=True):
                statement += line
                if sqlite3.complete_statement(statement):
                    db.execute(statement)
                    statement = ""
            db.execute(f"PRAGMA user_version = {version}")


def _version_of(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _validate_version(db: sqlite3.Connection, path: str) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise _damaged(path, "it is not a wsctl database")
    if (version := _version_of(db)) > VERSION:
        raise BadInput(
            "store-too-new",
            f"{path} has version {version}, and this wsctl reads up to {VERSION}. "
            "It was not changed.",
            "Upgrade wsctl.",
        )


def _translate(error: sqlite3.DatabaseError, path: str) -> WsctlError | None:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in _CORRUPTION_CODES or str(error).startswith(("no such table", "Could not decode")):
        return _damaged(path, str(error))
    if code in _BUSY_CODES:
        message = f"Another process has held {path} for {LOCK_TIMEOUT_SECONDS} seconds."
        return TryAgain("busy", message, "Run the command again when that process has finished.")
    if code in _IO_CODES:
        hint = "Check the free space and the permissions there, then run the command again."
        return TryAgain("io-error", f"{path}: {error}.", hint)
    return None


def _damaged(path: str, cause: str) -> BadInput:
    return BadInput(
        "store-damaged",
        f"{path} is damaged ({cause}). It was not changed.",
        Hint(
            "Restore it from a backup, or move it away and run ",
            wsctl("agents join"),
            " to start again. That loses the sessions, overrides, suspensions, history, "
            "and all goals with their evidence. No repo is affected.",
        ),
    )
