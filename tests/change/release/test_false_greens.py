"""Ways in which a dependant could slip past `change status` without having been checked."""

import pytest

from tests.change.release.support import (
    BRANCH,
    FIXED_MID,
    make_family,
    remove_old,
    states,
    status,
    worktree,
)
from tests.change.testing.support import (
    PY_USES_GREET,
    PY_USES_MID,
    PY_USES_OLD,
    npm_app,
    npm_repo,
    plain_repo,
    python_lib,
    run_test,
)
from tests.support import codes


def test_every_member_and_the_root_see_a_break_that_is_older_than_the_branch(tree):
    make_family(tree, "mid", "app", "calm")
    remove_old(tree, start=False)
    tree.commit("lib")
    tree.json("lib", "change", "start", BRANCH, "mid", "app")
    tree.write(f"{worktree('mid')}/src/mid/__init__.py", FIXED_MID)
    for at in ("lib", ".", worktree("mid"), worktree("app")):
        assert states(tree, at=at) == dict.fromkeys(("mid", "app", "calm"), "needs-test")


def test_a_members_work_does_not_stand_in_for_a_library_with_nothing_to_compare(tree):
    make_family(tree, "mid")
    tree.json("lib", "change", "start", BRANCH, "mid")
    tree.write(f"{worktree('mid')}/src/mid/__init__.py", FIXED_MID)
    result = tree.json("lib", "change", "status", "--check", "--allow-untested", code=1)
    assert codes(result) == ["base-is-head"]


def test_in_a_cycle_the_library_is_a_dependant_of_the_member_that_adapts(tree):
    make_family(tree, "mid")
    python_lib(tree, requires=["mid"])
    tree.write("lib/tests/test_lib.py", PY_USES_MID)
    remove_old(tree)
    assert list(states(tree)) == ["mid"]
    tree.json("lib", "change", "start", BRANCH, "mid")
    tree.write(f"{worktree('mid')}/src/mid/__init__.py", FIXED_MID)
    for at in ("lib", worktree("mid")):
        assert states(tree, at=at) == {"mid": "needs-test", "lib": "needs-test"}


def test_a_member_that_drops_the_dependency_needs_review(tree):
    make_family(tree, "calm")
    remove_old(tree)
    tree.json("lib", "change", "start", BRANCH, "calm")
    tree.write(f"{worktree('calm')}/requirements.txt", "pytest\n")
    for at in ("lib", worktree("calm")):
        row = status(tree, at=at)["calm"]
        assert (row["state"], "no longer requires lib" in row["reason"]) == ("needs-review", True)
    tree.json("lib", "change", "accept", "calm", "--reason", "It has its own copy.")
    assert states(tree) == {"calm": "accepted"}


@pytest.mark.slow
def test_old_failures_must_be_as_old_as_the_release(tree):
    """With no release to install, `wsctl test` can compare only with the default branch."""
    tree.write("wsctl.toml", "")
    python_lib(tree)
    tree.git("lib", "tag", "v1.0.0")
    plain_repo(tree, "app", {"requirements.txt": "lib==0.5\npytest\n", "test_app.py": PY_USES_OLD})
    remove_old(tree, start=False)
    tree.commit("lib")
    tree.json("lib", "change", "start", BRANCH)
    tree.write("lib/src/lib/more.py", "")
    assert run_test(tree)["app"]["verdict"] == "already-failing"
    row = status(tree)["app"]
    assert row["state"] == "needs-test"
    tree.run("lib", *row["command"]["arguments"], "--yes")
    assert states(tree) == {"app": "broken"}


def test_a_change_that_cannot_be_linked_does_not_excuse_the_one_that_can(tree):
    make_family(tree, "calm")
    npm_repo(tree, "widgets", {"index.js": "exports.a = 1\n"})
    tree.write("calm/package.json", {"name": "calm", "dependencies": {"widgets": "^1.0.0"}})
    tree.commit("calm")
    remove_old(tree)
    tree.json("lib", "change", "start", BRANCH, "widgets")
    tree.write(f"{worktree('widgets')}/index.js", "exports.a = 2\n")
    assert states(tree) == {"calm": "needs-test"}
    run_test(tree)
    assert states(tree) == {"calm": "needs-answer"}


def test_a_branch_must_have_the_test_settings_of_the_main_checkout(tree):
    make_family(tree, "site")
    tree.write("site/check.py", PY_USES_GREET)
    tree.commit("site")
    tree.json("site", "config", "set", "test.command", "python check.py")
    remove_old(tree)
    (step,) = tree.run("lib", "change", "fix", "--dry-run", "--json", "--", "git").json["steps"]
    assert "not committed" in step["skipped"]
    tree.json("lib", "change", "start", BRANCH, "site")
    assert states(tree) == {"site": "needs-review"}


def test_a_member_that_changes_its_test_script_needs_review(tree):
    tree.write("wsctl.toml", "")
    npm_repo(tree, "lib", {"index.js": "exports.old = 1\n"})
    npm_app(tree)
    tree.json("lib", "change", "start", BRANCH, "app")
    tree.write("lib/index.js", "exports.old = 2\n")
    manifest = tree / worktree("app") / "package.json"
    manifest.write_text(manifest.read_text().replace("node test.js", "node -v"))
    assert "test script" in status(tree, "--allow-untested")["app"]["reason"]
