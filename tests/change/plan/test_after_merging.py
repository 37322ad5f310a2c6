"""The plan is needed most once the branches are merged."""

import pytest

from tests.change.plan.support import OLD, edits, family, plan, project, released, stages
from tests.support import codes

EASY = ".wsctl/changes/drop/easy"


@pytest.fixture
def fixed(copy_of):
    """`easy` has a fix on the branch, and `tool` is a member that has done nothing."""
    tree = copy_of(family)
    tree.json("lib", "change", "start", "drop", "easy", "tool")
    tree.commit("lib")
    tree.write(f"{EASY}/easy.py", OLD + "def _adapted(): ...\n")
    tree.commit(EASY)
    return tree


def merge(tree, repo, how="--no-ff"):
    tree.git(repo, "switch", "-q", "main")
    tree.git(repo, "merge", "-q", how, "drop")
    tree.commit(repo)


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_merging_changes_nothing_in_the_plan(fixed, how):
    before = plan(fixed)
    assert ("easy", "1.0.0", "1.0.1", "patch") in stages(before)[1]
    for repo in ("easy", "lib"):
        merge(fixed, repo, how)
        after = plan(fixed)
        assert (stages(after), edits(after), codes(after)) == (stages(before), edits(before), [])


def test_a_raised_range_keeps_a_repo_in_the_plan_when_the_change_is_finished(fixed):
    before = plan(fixed, "--apply")
    for repo in ("easy", "tool", "mid", "app"):
        fixed.commit(f".wsctl/changes/drop/{repo}")
        merge(fixed, repo)
    merge(fixed, "lib")
    fixed.json("lib", "change", "finish", "drop")
    assert ("easy", "1.0.0", "1.0.1", "patch") in stages(plan(fixed))[1]
    assert stages(plan(fixed)) == stages(before)


def test_a_fix_that_is_not_merged_is_named_and_one_that_is_released_is_not(fixed):
    merge(fixed, "lib")
    result = plan(fixed)
    assert [(f["code"], f["repo"]) for f in result["findings"]] == [("branch-unmerged", "easy")]
    assert "easy" not in result["no_release"]
    merge(fixed, "easy")
    fixed.git("easy", "tag", "v1.0.1")
    result = plan(fixed)
    assert ("easy" in result["no_release"], codes(result)) == (True, [])


def test_a_tag_on_the_library_leaves_the_later_stages(fixed):
    before = plan(fixed)
    merge(fixed, "lib")
    released(fixed, "lib", {"pyproject.toml": project("lib", "2.0.0")["pyproject.toml"]}, "v2.0.0")
    assert "branch-unmerged" in codes(plan(fixed))
    merge(fixed, "easy")
    assert stages(plan(fixed)) == [[("easy", "1.0.0", "1.0.1", "patch")]]
    after = plan(fixed, "--since", "v1.4.2")
    assert (stages(after), edits(after)) == (stages(before), edits(before))
    for version in ("2.0.0", "3.0.0"):
        given = plan(fixed, "--since", "v1.4.2", "--version", f"lib={version}")
        assert given["stages"][0][0]["next_version"] == version


def test_a_range_that_skips_the_present_release_needs_no_release(fixed):
    released(fixed, "picky", project("picky", "1.0.0", "lib>=1,!=1.4.2"), "v1.0.0")
    assert "picky" in plan(fixed)["no_release"]


def test_a_fixed_repo_whose_release_admits_the_break_is_named(fixed):
    assert "The old range in easy admits lib 2.0.0." in fixed.run("lib", "change", "plan").out
