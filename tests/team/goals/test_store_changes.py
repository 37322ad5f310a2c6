"""The store of a renamed workspace."""

import pytest

from tests.support import codes
from tests.team.support import OPERATOR, TREE_FILE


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
    assert "runtime-orphaned" in codes(team.json(".", "audit", "--strict", code=1))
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
