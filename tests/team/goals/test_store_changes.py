"""The move to version 2 of the store, and the store of a renamed workspace."""

import pytest

from tests.support import codes
from tests.team.goals.support import finish, plan_of, task
from tests.team.support import OPERATOR, TREE_FILE
from workspace_tool.team.store import database


def test_the_store_stays_at_version_1_until_a_feature_needs_more(team):
    finish(team.admin, "T3")
    team.goals.reopen("T3", "again")
    team.goals.wait(timeout=0)
    team.goals.claim("T3")
    before = team.goals.tree().goals
    assert team.version() == 1
    team.goals.evidence("T3", "tests", "1 failed", failed=True)
    assert (team.version(), team.goals.tree().goals) == (2, before)
    assert team.sql("PRAGMA integrity_check") == [("ok",)]


def test_a_failed_migration_leaves_the_store_as_it_was(team, monkeypatch):
    def contents():
        tables = team.sql("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
        return team.version(), {sql: team.sql(f"SELECT * FROM {name}") for name, sql in tables}

    before, bad = contents(), team.write("bad.sql", "nonsense;\n")
    team.write("plan.json", plan_of(task("A"), wsctl={"review": True}))
    with monkeypatch.context() as patch:
        patch.setitem(database.MIGRATIONS, 2, (*database.MIGRATIONS[2], str(bad)))
        team.operator("goals", "compile", "../plan.json", code=70)
    assert contents() == before
    team.operator("goals", "compile", "../plan.json")
    assert team.version() == 2


def rename(team, *repos):
    team.write("wsctl.toml", TREE_FILE.replace("shop", "store"))
    for name in repos:
        team.repo(name, workspace="store")


def test_the_audit_moves_the_store_of_a_renamed_workspace(team):
    ann = team.join("ann")
    team.join("bob", at="billing")
    team.admin.suspend("bob")
    states = team.states()
    assert "runtime-orphaned" not in codes(team.json(".", "audit"))
    rename(team, "web", "billing")
    assert codes(team.goals.tree()) == ["runtime-orphaned"]
    assert "runtime-orphaned" in codes(team.json(".", "audit", "--strict"))
    assert "runtime-orphaned" in codes(team.json(".", "audit", "--fix", "--dry-run"))
    assert "runtime-orphaned" not in codes(team.json(".", "audit", "--fix"))
    assert (team.states(), team.switches("bob")[0], team.store.exists()) == (states, False, False)
    assert ann("goals", "claim")["id"] == "P/T3"


@pytest.mark.parametrize("obstacle", ["a new member", "a store in use"])
def test_a_store_is_not_moved_to_other_members_or_over_other_data(team, obstacle):
    rename(team, "web", "billing", *["vendor"] * (obstacle == "a new member"))
    if obstacle == "a store in use":
        team.json("web", "agents", "join", env=OPERATOR)
    assert "runtime-orphaned" in codes(team.json(".", "audit", "--fix"))
    assert (team.states(), team.store.exists()) == ({}, True)


def test_a_workspace_with_members_outside_the_audited_folder_is_not_orphaned(team):
    assert "runtime-orphaned" not in codes(team.json(".", "audit", "--root", "vendor"))
