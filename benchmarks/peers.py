"""The same work for other tools. Each function returns None if its tool is not installed."""

import shutil
import sqlite3
import subprocess
import uuid
from contextlib import closing
from pathlib import Path

from benchmarks.measure import Run
from benchmarks.trees import providers, write

_QUIET = {
    "CI": "1",
    "DO_NOT_TRACK": "1",
    "NX_DAEMON": "false",
    "NX_NO_CLOUD": "true",
    "TURBO_DAEMON": "false",
    "TURBO_NO_UPDATE_NOTIFIER": "1",
    "TURBO_TELEMETRY_DISABLED": "1",
}


def npm_workspace(root, count):
    """Write the graph of `trees.repos` as npm packages."""
    top = {"name": "top", "private": True, "workspaces": ["p/*"], "packageManager": "npm@10.0.0"}
    write(root / "package.json", top)
    write(root / "package-lock.json", {"name": "top", "lockfileVersion": 3, "packages": {"": top}})
    write(root / "nx.json", {"analytics": False})
    write(root / "turbo.json", {"tasks": {}})
    write(root / ".gitignore", "node_modules\n.nx\n.turbo\n")
    for name, needs in providers(count).items():
        package = {"name": name, "version": "1.0.0", "dependencies": dict.fromkeys(needs, "*")}
        write(root / "p" / name / "package.json", package)
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    return root


def nx(root, edges):
    if not (program := shutil.which("nx")):
        return None
    (root / "node_modules").symlink_to(Path(program).parent.parent)

    def has_every_edge(output):
        return sum(map(len, output["graph"]["dependencies"].values())) == edges

    return Run([program, "graph", "--print"], root, env=_QUIET, expect=has_every_edge)


def turbo(root, edges):
    if not (program := shutil.which("turbo")):
        return None
    query = "{ packages { items { name directDependencies { items { name } } } } }"

    def has_every_edge(output):
        packages = output["data"]["packages"]["items"]
        needs = (need for package in packages for need in package["directDependencies"]["items"])
        return sum(need["name"] != "//" for need in needs) == edges

    return Run([program, "query", query], root, env=_QUIET, expect=has_every_edge)


def griffe_check(library, package):
    """Compare a working copy with HEAD. The exit code says that it found a breaking change."""
    if not (program := shutil.which("griffe")):
        return None
    command = [program, "check", package, "--search", "src", "--against", "HEAD"]
    return Run(command, library, code=1)


def agent_mail_send(database):
    if not (program := shutil.which("agent-mail")):
        return None
    command = [program, "send", "--from", "r1:a", "--to", "r0:a", "--subject", "s", "--body", "b"]
    return Run(command, env={"AGENT_MAIL_DB": str(database)}, expect=lambda sent: "id" in sent)


def agent_mail_read(database, count):
    if not (send := agent_mail_send(database)):
        return None
    send()
    with closing(sqlite3.connect(database)) as db, db:
        _, *rest = db.execute("SELECT * FROM messages").fetchone()
        copies = [(str(uuid.uuid4()), *rest) for _ in range(count - 1)]
        db.executemany(f"INSERT INTO messages VALUES (?{', ?' * len(rest)})", copies)
    command = [send.command[0], "read", "r0:a", "--limit", "20", "--no-mark-read"]
    env = {"AGENT_MAIL_DB": str(database)}
    return Run(command, env=env, expect=lambda page: len(page["messages"]) == 20)
