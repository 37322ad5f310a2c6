"""Everything that a release stored can be opened, and the work in it can continue."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.promises.stored_tree import STORED, StoredTree
from workspace_tool.team.store import database
from wsctl_manifests.base.errors import TryAgain


@pytest.fixture(params=sorted(STORED.iterdir()), ids=lambda folder: folder.name)
def stored(request, tmp_path):
    return open_stored(request.param.name, tmp_path)


def open_stored(name, tmp_path):
    known = json.loads((STORED / name / "known.json").read_text(encoding="utf-8"))
    tree = StoredTree(shutil.copytree(STORED / name / "tree", tmp_path / "tree"), known["agents"])
    tree.clock.advance(600)
    return tree, known["answers"]


def restrict_to(old, new):
    """Return the current answer without keys that were added since. Wording may change too."""
    if isinstance(old, dict) and isinstance(new, dict):
        worded = {key: old[key] for key in ("message", "hint") if key in old and key in new}
        # The flag `unaffected` has become a resolution.
        flag = {"unaffected": new.get("resolution") == "unaffected"} if "unaffected" in old else {}
        return {key: restrict_to(old[key], new[key]) for key in old if key in new} | worded | flag
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(restrict_to, old, new))
    # Version 1.0 listed a session without hooks as busy, which it could not know.
    return old if (old, new) == ("busy", "unknown") else new


def test_queries_return_the_stored_answers(stored):
    tree, answers = stored
    for question, then in answers.items():
        assert restrict_to(then, tree.step(question)) == then, question


def test_stored_mail_can_be_answered(stored):
    tree, _ = stored
    again = tree.step("a messages send --to b -s read --body 'Größe: \"read\"' --key read")
    assert (again["id"], again["repeated"]) == ("a:REQ-002", True)
    count = len(tree.step("a requests list")["requests"])
    assert tree.step("a messages send --to b -s new --body new")["id"] == f"a:REQ-{count + 1:03}"
    tree.step("b messages reply a:REQ-001 --resolve done --body 'At last.'")
    assert "held" in [held["subject"] for held in tree.step("away messages check")["messages"]]
    sent = tree.step("a messages sent")["requests"]
    settled = {r["subject"]: r["resolution"] for r in sent if r["resolution"]}
    expected = {"unread": "done", "done": "done", "withdrawn": "withdrawn", "parked": "declined"}
    assert settled == expected


def test_work_in_the_stored_workspace_can_continue(stored):
    tree, _ = stored
    refusals = {"muted": "agent-muted", "stopped": "agent-disabled", "gone": "unverified"}
    for name, code in refusals.items():
        assert tree.step(f"{name} chat post --body hi", code=3)["error"]["code"] == code
    assert tree.step("boss chat post --body '@worker read' --key one")["duplicate"]
    tree.step("worker goals evidence held --name commit --ref 9b7d1aa")
    tree.step("worker goals complete held")
    assert tree.step("boss goals claim")["id"] == "P/waits.1"


def contents(store):
    with closing(sqlite3.connect(store)) as db:
        return db.execute("PRAGMA user_version").fetchone()[0], list(db.iterdump())


@pytest.fixture
def old_store(tmp_path):
    return open_stored("1", tmp_path)[0] / ".wsctl/workspace-w.db"


def test_an_old_store_is_migrated_once_by_those_who_open_it_together(old_store):
    def count_reviews(_):
        with database.connect(str(old_store)) as db:
            return db.execute("SELECT sum(review) FROM goals").fetchone()[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count_reviews, range(4))) == [0] * 4
    assert contents(old_store)[0] == database.VERSION


def test_a_failed_migration_leaves_the_store_as_it_was(old_store, tmp_path, monkeypatch):
    before, bad = contents(old_store), tmp_path / "bad.sql"
    bad.write_text("nonsense;\n")
    monkeypatch.setitem(database.MIGRATIONS, database.VERSION, (str(bad),))
    with pytest.raises(sqlite3.OperationalError), database.connect(str(old_store)):
        pass
    assert contents(old_store) == before


def test_an_old_store_can_be_read_without_changing_it(old_store):
    before = contents(old_store)
    with database.connect(str(old_store), read_only=True) as db:
        assert db.execute("SELECT sum(review) FROM goals").fetchone()[0] == 0
    with pytest.raises(TryAgain), database.connect(str(old_store), read_only=True) as db:
        db.execute("UPDATE goals SET review = 1")
    assert contents(old_store) == before


def test_stored_reviews_requests_and_receipts_can_continue(tmp_path):
    tree, _ = open_stored("store-2", tmp_path)
    assert tree.step("b goals complete failing", code=3)["error"]["code"] == "evidence-failed"
    tree.step("boss goals accept submitted")
    tree.step("away messages check")
    tree.step("a messages sync")
    tree.step("away messages reply a:REQ-010 --resolve done --body Done.")
    tree.step("b messages reply a:REQ-001 --resolve done --body Done.")
    states = {goal["id"]: goal["state"] for goal in tree.step("a goals tree Q")["goals"]}
    assert [states[f"Q/{id}"] for id in ("requested", "unsent", "asking")] == [
        "done",
        "requested",
        "ready",
    ]
    tree.step("b goals receipts --apply")
    saved = tree / "b/.prd_plugin/state/goal-receipts.json"
    ids = [receipt["id"] for receipt in json.loads(saved.read_bytes())["receipts"]]
    assert ids == ["P/done", "Q/flagged", "Q/submitted"]


def test_a_stored_policy_for_one_channel_still_holds(tmp_path):
    tree, _ = open_stored("store-3", tmp_path)
    assert (
        tree.step("worker chat post --kind fact --body no", code=3)["error"]["code"]
        == "agent-muted"
    )
    skipped = tree.step("boss chat post --kind decision --body new")["skipped"]
    assert [skip["handle"] for skip in skipped if skip["reason"] == "not-listening"] == [
        "muted-alpha"
    ]


def test_a_stored_contract_keeps_its_digest(stored):
    tree, _ = stored
    with closing(sqlite3.connect(tree / ".wsctl/workspace-w.db")) as db:
        [document] = db.execute("SELECT document FROM contract").fetchone()
    assert tree.step(f"a contract check '{tree.write('contract.json', document)}'")["matches"]
