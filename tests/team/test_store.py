import os
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import needs_posix
from tests.team.support import TREE_FILE
from workspace_tool.api.workspace import Workspace
from workspace_tool.team.store import database

# Posts twelve times. At post number argv[2] it waits to be killed, with the event and one
# of its deliveries written.
POSTER = """
import sys
from workspace_tool.api.workspace import Workspace
from workspace_tool.team.store import events
from workspace_tool.core.context import Context

def stall(tx, session, channel, check=events.why_not_delivered):
    written = "SELECT 1 FROM deliveries WHERE event = (SELECT max(id) FROM events)"
    if number == int(sys.argv[2]) and tx.db.execute(written).fetchone():
        print("midway", flush=True)
        sys.stdin.read()
    return check(tx, session, channel)

print("ready", flush=True)
sys.stdin.readline()
workspace = Workspace(Context())
workspace.join(sys.argv[1])
workspace.join("reader")
print("joined", flush=True)
sys.stdin.readline()
events.why_not_delivered = stall
workspace.join(sys.argv[1])
for number in range(12):
    workspace.post(f"@reader {sys.argv[1]} {number}")
"""


@pytest.mark.slow
def test_eight_processes_post_at_once_and_three_are_killed_midway(shop):
    def finish(poster):
        if poster.stdout.readline() == "midway\n":
            poster.kill()
        return poster.communicate()[1]

    stops = [2, 5, 9, *[12] * 5]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    posters = [
        subprocess.Popen(
            [sys.executable, "-c", POSTER, f"p{n}", str(stop)], cwd=shop / "web", text=True, **pipes
        )
        for n, stop in enumerate(stops)
    ]
    for stage in ("ready\n", "joined\n"):
        assert [poster.stdout.readline() for poster in posters] == [stage] * 8
        for poster in posters:
            print(file=poster.stdin, flush=True)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(finish, posters)) == [""] * 8
    posts = shop.sql(
        "SELECT body, (SELECT count(*) FROM deliveries WHERE event = id) FROM events"
        " WHERE channel = 'lobby'"
    )
    assert sorted(posts) == sorted(
        (f"@reader p{n} {number}", 8) for n, stop in enumerate(stops) for number in range(stop)
    )
    assert shop.sql("SELECT DISTINCT waiting FROM sessions WHERE agent = 'reader'") == [(76,)]
    assert shop.sql("PRAGMA integrity_check") == [("ok",)]
    assert shop.sql("PRAGMA journal_mode") == [("wal",)]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE events SET body = 'x'",
        "DELETE FROM events",
        "REPLACE INTO events (id, at, channel, kind, sender, body) VALUES (1, 0, '', '', '', '')",
    ],
)
def test_events_cannot_be_changed(shop, statement):
    shop.join()
    with pytest.raises(sqlite3.IntegrityError, match="cannot be changed"):
        shop.sql(statement)


@pytest.mark.parametrize(
    ("corrupt", "code"),
    [
        (lambda data: b"not a database" * 100, "store-damaged"),
        (lambda data: b"", "store-damaged"),
        (lambda data: data[:5000], "store-damaged"),
        (lambda data: data[:4096] + b"\xff" * (len(data) - 4096), "store-damaged"),
        (lambda data: data[:68] + b"else" + data[72:], "store-damaged"),
        (lambda data: data[:60] + (99).to_bytes(4) + data[64:], "store-too-new"),
    ],
)
def test_damaged_or_newer_store_is_reported_and_unchanged(shop, corrupt, code):
    shop.join()
    shop.store.write_bytes(corrupt(shop.store.read_bytes()))
    before = shop.snapshot()
    for command in (("agents", "join"), ("chat", "log")):
        error = shop.anonymous(*command, code=2)["error"]
        assert error["code"] == code
        assert str(shop.store) in error["message"]
    assert shop.snapshot() == before
    shop.store.unlink()
    assert shop.join().handle == "web-alpha"


@needs_posix("FIFOs")
def test_a_fifo_in_place_of_the_store_is_named(shop):
    shop.join()
    shop.store.unlink()
    os.mkfifo(shop.store)
    for command in (("agents", "join"), ("chat", "log")):
        assert "not a regular file" in shop.anonymous(*command, code=2)["error"]["message"]


def test_each_workspace_has_a_store_of_its_own(shop):
    shop.write("wsctl.toml", TREE_FILE + '[workspaces."../Ünï: x"]\nsubstrate = "embedded"\n')
    shop.repo("other", workspace="../Ünï: x")
    other, web = shop.join(at="other"), shop.join()
    assert web.post("hello")["recipients"] == []
    other.at = "web"
    assert other.error("chat", "read") == "unverified"
    assert len(list((shop / ".wsctl").glob("*.db"))) == 2


def test_no_command_changes_a_repos_files(shop):
    shop.commit(".")
    before = shop.snapshot("web"), shop.snapshot("billing")
    web = shop.join()
    shop.operator.post("hello")
    for verb in (["set", "--no-reply"], ["persist"], ["suspend"], ["resume"], ["reset"]):
        shop.operator("agents", verb[0], "web", *verb[1:])
    for line in ("agents list", "agents policy", "agents history web", "chat read", "chat log"):
        web(*line.split())
    web("contract", "export")
    web("agents", "leave")
    assert shop.run("web", "agents", "run", "--", sys.executable, "-c", "").code == 0
    assert (shop.snapshot("web"), shop.snapshot("billing")) == before
    assert shop.git(".", "status", "--porcelain") == ""


def test_the_work_of_post_read_and_log_does_not_grow_with_the_log(shop, monkeypatch):
    writer, reader = (Workspace(shop.context("web"), shop.join(name).token) for name in "wr")
    steps, connect = [], database._connect

    def counting(path, **options):
        db = connect(path, **options)
        db.set_progress_handler(lambda: steps.append(1), 1)
        return db

    def cost_after(events):
        shop.sql(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)"
            " INSERT INTO events (at, channel, kind, sender, body, key)"
            " SELECT 0, 'lobby', 'chat', 'w-alpha', 'filler', hex(randomblob(8)) FROM n",
            events,
        )
        shop.sql(
            "INSERT OR IGNORE INTO deliveries (event, session) SELECT events.id, sessions.id"
            " FROM events, sessions WHERE body = 'filler'"
        )
        steps.clear()
        writer.post("@r hello", key=str(events), reply_to=1)
        writer.post("hello")
        assert len(reader.read(limit=20).events) == len(reader.log(limit=20).events) == 20
        return len(steps)

    monkeypatch.setattr(database, "_connect", counting)
    small = cost_after(100)
    assert 0 < cost_after(5000) < small * 1.05
