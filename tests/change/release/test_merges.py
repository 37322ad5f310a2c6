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

pytestmark = pytest.mark.slow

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
    assert "main has changes that were not checked, such as late.py" in row["reason"]
    follow(tree, row)
    assert "still uses the removed lib.old at late.py:3" in status(tree)["site"]["reason"]


@pytest.mark.parametrize("how", ["--ff-only", "--no-ff", "--squash"])
def test_a_merge_alone_changes_nothing_but_its_revert_does(site_has_answered, how):
    tree = site_has_answered
    before = (tree / "site/main.py").read_text()
    merge(tree, "site", how)
    tree.git("site", "commit", "-q", "--allow-empty", "-m", "Merge")
    assert states(tree) == {"site": "answer"}
    assert [each["repo"] for each in tree.json("lib", "change", "status")["unmerged"]] == ["lib"]
    if how != "--squash":  # After a squash, the branch looks as if it were still to be merged.
        tree.write("site/main.py", before)
        tree.commit("site")
        assert states(tree) == {"site": "needs-review"}


def test_a_side_branch_in_the_main_checkout_does_not_hide_the_default_branch(site_has_answered):
    tree = site_has_answered
    tree.write("site/late.py", NEW_USE)
    tree.commit("site")
    tree.git("site", "switch", "-qc", "other")
    assert states(tree) == {"site": "needs-review"}


def test_shipped_work_on_the_librarys_default_branch_holds_the_release_back(site_has_answered):
    tree = site_has_answered
    for path, is_ready in ("README.md", True), ("src/lib/more.py", False):
        tree.git("lib", "switch", "-q", "main")
        tree.write(f"lib/{path}", "# more\n")
        tree.git("lib", "add", path)
        tree.git("lib", "commit", "-qm", "More")
        tree.git("lib", "switch", "-q", BRANCH)
        result = tree.json("lib", "change", "status")
        assert (result["ready"], "branch-behind" in codes(result)) == (is_ready, not is_ready)
    follow(tree, {"command": result["findings"][0]["commands"][0]})
    assert (tree / "lib/src/lib/more.py").exists()


def fetch_a_teammates_commit(tree, repo, branch, path):
    other = tree.root.parent / "teammate"
    tree.git(repo, "clone", "-q", "--branch", branch, ".", other)
    tree.git(repo, "remote", "add", "origin", other)
    tree.git(repo, "fetch", "-q")
    tree.git(repo, "branch", "-q", "--set-upstream-to", f"origin/{branch}", branch)
    (other / path).write_text(NEW_USE)
    tree.commit(other)
    tree.git(repo, "fetch", "-q")


@pytest.mark.parametrize("branch", ["main", BRANCH])
@pytest.mark.parametrize(("repo", "path"), [("site", "late.py"), ("lib", "src/lib/late.py")])
def test_fetched_commits_are_not_passed_over(site_has_answered, repo, path, branch):
    tree = site_has_answered
    fetch_a_teammates_commit(tree, repo, branch, path)
    outcome = tree.run("lib", "change", "status", "--check", "--json")
    assert outcome.code == 1
    assert f"origin/{branch} has changes that were not checked, such as {path}" in outcome.out


def test_a_dependant_that_is_no_member_must_pull_what_it_has_fetched(tree):
    make_family(tree, "site")
    remove_old(tree)
    answer(tree, "site", announce(tree)[1]["site"], "unaffected")
    fetch_a_teammates_commit(tree, "site", "main", "late.py")
    follow(tree, status(tree)["site"])
    assert (tree / "site/late.py").exists()


def test_an_older_commit_that_the_user_chose_is_not_behind(tree):
    make_family(tree, "site")
    for repo, path in ("site", "late.py"), ("lib", "src/lib/late.py"):
        tree.write(f"{repo}/{path}", NEW_USE)
        tree.commit(repo)
        origin = (tree / repo).rename(tree.root.parent / repo)
        tree.git(".", "clone", "-q", origin, repo)
        tree.git(repo, "reset", "-q", "--hard", "HEAD~1")
    remove_old(tree)
    tree.json("lib", "change", "start", BRANCH, "site")
    answer(tree, worktree("site"), announce(tree)[1]["site"], "unaffected")
    assert tree.json("lib", "change", "status")["ready"]


def test_a_dependants_own_status_points_to_the_open_change(tree):
    make_family(tree, "site")
    assert "change-elsewhere" not in codes(tree.json("site", "change", "status"))
    remove_old(tree)
    found = tree.json("site", "change", "status")["findings"]
    [finding] = [each for each in found if each["code"] == "change-elsewhere"]
    assert finding["commands"][0]["folder"] == str(tree / "lib")


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_every_place_agrees_once_the_library_has_merged(site_has_answered, how):
    tree = site_has_answered
    merge(tree, "lib", how)
    tree.git("lib", "commit", "-q", "--allow-empty", "-m", "Merge")
    for at in ("lib", ".", worktree("site")):
        result = tree.json(at, "change", "status")
        assert [base["repo"] for base in result["bases"]] == ["lib"]
        assert codes(result) == ["branch-unmerged"]
    assert "change-elsewhere" in codes(tree.json("site", "change", "status"))


def test_a_merged_member_that_is_not_the_library_does_not_take_its_place(site_has_answered):
    tree = site_has_answered
    merge(tree, "site")
    tree.git("site", "worktree", "remove", "--force", tree / worktree("site"))
    assert states(tree) == {"site": "unreadable"}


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
