"""A change while its default branches move on, and while it is merged repo by repo."""

import pytest

from tests.change.release.support import (
    BRANCH,
    FIXED_MID,
    announce,
    answer,
    make_family,
    remove_old,
    states,
    status,
    worktree,
)
from tests.change.testing.support import PY_USES_OLD, run_test
from tests.support import codes

NEW_USE = "import lib\n\nlib.old()\n"


def follow(tree, row):
    assert tree.run(row["command"]["folder"], *row["command"]["arguments"]).code == 0


def merge(tree, repo, *options):
    tree.git(repo, "switch", "-q", "main")
    tree.git(repo, "merge", "-q", *options, BRANCH)


@pytest.fixture
def site_has_answered(tree):
    """`site` has no tests. It has adapted on the branch, and said so."""
    make_family(tree, "site")
    remove_old(tree)
    tree.commit("lib")
    tree.json("lib", "change", "start", BRANCH, "site")
    tree.write(f"{worktree('site')}/main.py", "import lib\n\nlib.greet()\n")
    tree.commit(worktree("site"))
    answer(tree, worktree("site"), announce(tree)[1]["site"], "done")
    assert states(tree) == {"site": "answer"}
    return tree


@pytest.mark.parametrize("is_merged", [False, True])
def test_a_worktree_does_not_hide_a_new_use_on_the_default_branch(site_has_answered, is_merged):
    tree = site_has_answered
    if is_merged:
        merge(tree, "site")
    tree.write("site/late.py", NEW_USE)
    tree.commit("site")
    row = status(tree)["site"]
    assert row["state"] == "needs-review"
    assert "main has changes that the branch lacks, such as late.py" in row["reason"]
    follow(tree, row)
    assert "still uses the removed lib.old at late.py:3" in status(tree)["site"]["reason"]


@pytest.mark.parametrize("how", ["--ff-only", "--no-ff", "--squash"])
def test_a_merge_alone_changes_nothing_but_its_revert_does(site_has_answered, how):
    tree = site_has_answered
    before = (tree / "site/main.py").read_text()
    merge(tree, "site", how)
    tree.git("site", "commit", "-q", "--allow-empty", "-m", "Merge")
    assert states(tree) == {"site": "answer"}
    if how != "--squash":  # After a squash, the branch looks as if it were still to be merged.
        tree.write("site/main.py", before)
        tree.commit("site")
        assert states(tree) == {"site": "needs-review"}


def test_shipped_work_on_the_librarys_default_branch_is_named(site_has_answered):
    tree = site_has_answered
    for path, expected in ("README.md", []), ("src/lib/more.py", ["branch-behind"]):
        tree.git("lib", "switch", "-q", "main")
        tree.write(f"lib/{path}", "# more\n")
        tree.git("lib", "add", path)
        tree.git("lib", "commit", "-qm", "More")
        tree.git("lib", "switch", "-q", BRANCH)
        assert codes(tree.json("lib", "change", "status")) == expected


def test_a_dependants_own_status_points_to_the_open_change(tree):
    make_family(tree, "site")
    assert "change-elsewhere" not in codes(tree.json("site", "change", "status"))
    remove_old(tree)
    found = tree.json("site", "change", "status")["findings"]
    [finding] = [each for each in found if each["code"] == "change-elsewhere"]
    assert finding["commands"][0]["folder"] == str(tree / "lib")


def test_the_root_offers_to_finish_a_change_that_the_library_has_merged(site_has_answered):
    tree = site_has_answered
    merge(tree, "lib")
    merge(tree, "site")
    follow(tree, status(tree, at=".")["lib"])
    assert not (tree / worktree("site")).exists()


@pytest.mark.slow
def test_tests_do_not_clear_a_repo_for_a_default_branch_that_they_never_saw(tree):
    make_family(tree, "mid")
    remove_old(tree)
    tree.commit("lib")
    tree.json("lib", "change", "start", BRANCH, "mid")
    tree.write(f"{worktree('mid')}/src/mid/__init__.py", "import lib\n" + FIXED_MID)
    tree.commit(worktree("mid"))
    run_test(tree)
    assert states(tree) == {"mid": "tests"}

    tree.write("mid/tests/test_late.py", PY_USES_OLD)
    tree.commit("mid")
    follow(tree, status(tree)["mid"])
    assert states(tree) == {"mid": "needs-test"}

    merge(tree, "lib")
    run_test(tree, "--since", "v1.0.0")
    row = status(tree)["mid"]
    assert (row["state"], row["next"]) == ("broken", None)
    assert row["reason"].startswith(f"merge its branch {BRANCH}, and test again")
