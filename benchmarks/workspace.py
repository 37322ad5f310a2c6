"""Chat and goals, as the workspace's log and plan grow."""

import shutil
import sqlite3
from contextlib import closing

from benchmarks import trees
from benchmarks.measure import in_turn, row, wsctl

OPERATOR = {"WSCTL_OPERATOR": "1"}


def rows(folder):
    small, large = _busy(folder / "small", 100, 100), _busy(folder / "large", 100_000, 10_000)
    for name in small:
        few, many = in_turn(small[name], large[name])
        yield row(f"`{name}`, 100,000 events, 10,000 goals", many / few, "× 100 of each", 1.3)
    few, many = in_turn(*(_compile(folder / f"plan-{n}", n) for n in (1000, 10_000)), rounds=5)
    yield row("`goals compile`, 10,000 tasks", many / few, "× its time at 1,000", 10)


def _write_plan(root, count):
    """Write a workspace, and chains of ten tasks that each wait for the one before."""
    trees.repos(root, 2, workspace="w")
    trees.write(root / "wsctl.toml", '[workspaces.w]\nsubstrate = "embedded"\n')
    tasks = [
        {
            "id": f"T{n}",
            "title": f"Task {n}",
            "repo": "r1",
            "depends_on": [f"T{n - 1}"] * (n % 10 > 1),
        }
        for n in range(count)
    ]
    trees.write(
        root / "plan.json", {"id": "P", "title": "Plan", "status": "approved", "tasks": tasks}
    )


def _compile(root, count):
    """Compile a plan into an empty workspace."""
    _write_plan(root, count)
    return wsctl(
        root / "r1",
        "goals compile ../plan.json --json",
        env=OPERATOR,
        expect=lambda compiled: compiled["created"] >= count,
        before=lambda: shutil.rmtree(root / ".wsctl", ignore_errors=True),
    )


def _busy(root, events, goals):
    _compile(root, goals)()
    speaker, listener = (_join(root, name) for name in ("r1", "r0"))
    post = wsctl(
        root / "r1", "chat post --body hi --json", env=speaker, expect=lambda o: o["recipients"]
    )
    post()
    [database] = (root / ".wsctl").glob("*.db")
    with closing(sqlite3.connect(database)) as db, db:
        event, session = db.execute("SELECT * FROM deliveries ORDER BY event DESC").fetchone()[:2]
        columns = "at, channel, kind, sender, body, agent, session"
        copy = f"INSERT INTO events ({columns}) SELECT {columns} FROM events WHERE id = ?"
        for _ in range(events):
            added = db.execute(copy, (event,)).lastrowid
            db.execute("INSERT INTO deliveries (event, session) VALUES (?, ?)", (added, session))
    read = "chat read --limit 5 --json"
    return {
        "chat post": post,
        "chat read": wsctl(root / "r0", read, env=listener, expect=lambda o: len(o["events"]) == 5),
        "goals claim": wsctl(
            root / "r1", "goals claim --json", env=speaker, expect=lambda o: o["id"]
        ),
    }


def _join(root, name):
    join = wsctl(root / name, "agents join --json", expect=lambda joined: joined["token"])
    join()
    return {"WSCTL_AGENT_TOKEN": join.output["token"]}
