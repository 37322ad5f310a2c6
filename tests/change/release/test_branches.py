"""`change start`, `change finish` and the selector `--change`."""

import shutil
import sys

import pytest

from tests.change.release.support import BRANCH, make_family, remove_old, status, worktree
from tests.change.testing.support import python_app, python_lib
from tests.support import codes

PRINT_FOLDER = ["--", sys.executable, "-c", "import os; open('ran', 'w').write(os.getcwd())"]


@pytest.fixture
def family(tree):
    return make_family(tree, "mid", "calm")


def branch_of(tree, at):
    return tree.git(at, "branch", "--show-current").strip()


def members(result):
    return {member["repo"]: member["path"] for member in result["members"]}


def test_start_switches_in_place_and_gives_the_others_worktrees(family):
    family.write("lib/notes.txt", "mine")
    started = family.json("lib", "change", "start", BRANCH, "mid")
    assert members(started) == {"lib": str(family / "lib"), "mid": str(family / worktree("mid"))}
    assert (family / "lib/notes.txt").read_text() == "mine"
    branches = [branch_of(family, at) for at in ("lib", "mid", worktree("mid"))]
    assert branches == [BRANCH, "main", BRANCH]
    again = family.json(worktree("mid"), "change", "start", BRANCH, "calm")
    assert list(members(again)) == ["calm", "lib", "mid"]
    assert [repo["id"] for repo in family.json(".", "repos")["repos"]] == ["calm", "lib", "mid"]


def test_a_dry_run_writes_nothing(family):
    before = family.snapshot()
    assert list(members(family.json("lib", "change", "start", BRANCH, "mid", "--dry-run"))) == [
        "lib",
        "mid",
    ]
    assert family.snapshot() == before


@pytest.mark.parametrize("name", ["-f", "a..b", "a b", "HEAD", "x.lock", "@{-1}", "main", "../up"])
def test_a_name_that_cannot_be_a_change_is_refused_before_any_write(family, name):
    before = family.snapshot()
    outcome = family.run("lib", "change", "start", "--json", "--", name, "mid")
    assert (outcome.code, outcome.json["error"]["code"]) == (2, "name-invalid")
    assert family.snapshot() == before


def test_a_branch_that_is_checked_out_elsewhere_is_refused_here_and_used_there(family):
    family.git("lib", "worktree", "add", "-q", "-b", BRANCH, family.root.parent / "elsewhere")
    outcome = family.run("lib", "change", "start", BRANCH, "--json")
    assert outcome.json["error"]["code"] == "branch-in-use"
    started = family.json("mid", "change", "start", BRANCH, "lib")
    assert members(started)["lib"] == str(family.root.parent / "elsewhere")


def test_only_a_marked_branch_makes_a_member(family):
    family.git("calm", "switch", "-qc", BRANCH)
    family.json("lib", "change", "start", BRANCH, "mid")
    ran = family.run("lib", "exec", "--change", "--json", *PRINT_FOLDER)
    assert [each["repo"] for each in ran.json["results"]] == ["lib", "mid"]
    assert (family / worktree("mid") / "ran").exists()
    assert not (family / "mid/ran").exists()
    assert family.run(".", "exec", "--change", *PRINT_FOLDER).code == 0


def test_a_members_files_are_read_from_its_branch(family):
    remove_old(family)
    family.json("lib", "change", "start", BRANCH, "mid")

    def reach():
        return {r["id"]: r["reach"] for r in family.json("lib", "graph", "affected")["affected"]}

    assert reach()["mid"] == "uses-removed"
    family.write(f"{worktree('mid')}/src/mid/__init__.py", "import lib\n")
    assert reach()["mid"] == "no-use-found"
    family.write(f"{worktree('mid')}/pyproject.toml", '[project]\nname = "mid"\n')
    assert "mid" not in reach()


def test_a_member_without_its_worktree_is_never_passed_over(family):
    remove_old(family)
    family.json("lib", "change", "start", BRANCH, "mid")
    shutil.rmtree(family / worktree("mid"))
    row = status(family)["mid"]
    assert row["state"] == "unreadable"
    ran = family.run("lib", "exec", "--change", "--json", *PRINT_FOLDER)
    assert (ran.code, codes(ran.json)) == (1, ["member-missing"])
    family.json("lib", *row["command"]["arguments"])
    assert status(family)["mid"]["state"] == "needs-test"


def test_finish_keeps_work_and_unmerged_branches(family):
    family.json("lib", "change", "start", BRANCH, "mid", "calm")
    family.write(f"{worktree('mid')}/new.py", "")
    refused = family.run("lib", "change", "finish", BRANCH, "--json")
    assert refused.json["error"]["code"] == "worktree-dirty"
    assert (family / worktree("calm")).exists()
    family.commit(worktree("mid"))
    family.write(f"{worktree('calm')}/.prd_plugin/local/note", "wsctl's own")
    finished = family.json("lib", "change", "finish", BRANCH)
    assert finished["kept_branches"] == ["lib", "mid"]
    assert not (family / ".wsctl/changes").exists()
    assert family.git("mid", "show", f"{BRANCH}:new.py") == ""
    assert BRANCH not in family.git("calm", "branch")
    gone = family.run("lib", "change", "finish", BRANCH, "--json")
    assert gone.json["error"]["code"] == "change-not-found"


def test_plain_clones_can_be_members(tree):
    python_lib(tree)
    python_app(tree)
    remove_old(tree)
    tree.json("lib", "change", "start", "topic/x", "app")
    for at in ("lib", ".wsctl/changes/topic/x/app"):
        assert status(tree, at=at)["app"]["path"] == str(tree / ".wsctl/changes/topic/x/app")
