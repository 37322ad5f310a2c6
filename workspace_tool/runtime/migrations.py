"""The store's schema. A released migration never changes; a new one is added after it."""

import os
import sqlite3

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
