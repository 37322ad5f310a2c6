"""Chat and goals, as the workspace's log and plan grow."""

import shutil
import sqlite3
from contextlib import closing

from benchmarks import trees
from benchmarks.measure import BASELINE, WSCTL, Run, in_turn, row, wsctl

OPERATOR = {"WSCTL_OPERATOR": "1"}


def rows(folder):
    small, large = _busy(folder / "small", 100, 100), _busy(folder / "large", 100_000, 10_000)
    for name in small:
        few, many = in_turn(small[name], large[name])
        yield row(f"`{name}`, 100,000 events, 10,000 goals", many / few, "× 100 of each", 1.3)
    few, many = in_turn(*(_compile(folder / f"plan-{n}", n) for n in (1000, 10_000)), rounds=5)
    yield row("`goals compile`, 10,000 tasks", many / few, "× its time at 1,000", 10)
    if BASELINE:
        old = _worker(folder / "old", BASELINE)
        for label, review in (("", False), (", with a review", True)):
            new = _worker(folder / f"new-{review}", WSCTL, review=review)
            claim, complete, old_claim, old_complete = in_turn(*new, *old, rounds=31)
            yield row(f"`goals claim`, 10,000 tasks{label}", claim / old_claim, "× wsctl 1.0", 1.2)
            yield row(
                f"`goals complete`, 10,000 tasks{label}",
                complete / old_complete,
                "× wsctl 1.0",
                1.2,
            )


def _worker(root, program, *, review=False):
    """Return a claim and its completion. One review in the plan moves the store to version 2."""

    def run(at, line, env, **options):
        return Run([program, *line.split(), "--json"], root / at, env=env, **options)

    def join(at, options):
        joining = run(at, f"agents join {options}", OPERATOR, expect=lambda o: o["token"])
        joining()
        return {"WSCTL_AGENT_TOKEN": joining.output["token"]}

    def name_the_claimed_task():
        complete.command[3] = claim.output["id"]

    _write_plan(root, 10_000, last={"wsctl": {"review": True}} if review else {})
    lead, worker = join("r0", "--role orchestrator"), join("r1", "")
    run("r1", "goals compile ../plan.json", lead)()
    claim = run("r1", "goals claim", worker, expect=lambda goal: goal["state"] == "claimed")
    complete = run(
        "r1",
        "goals complete ID",
        worker,
        expect=lambda goal: goal["state"] == "done" and not goal["duplicate"],
        before=name_the_claimed_task,
    )
    return claim, complete


def _write_plan(root, count, last):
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
    tasks[-1] |= last
    trees.write(
        root / "plan.json", {"id": "P", "title": "Plan", "status": "approved", "tasks": tasks}
    )


def _compile(root, count):
    """Compile a plan into an empty workspace."""
    _write_plan(root, count, last={})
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
