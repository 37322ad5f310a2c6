import pytest

from workspace_tool.change.base_commit import merge_base, newest_release_tag
from wsctl_manifests.base.errors import BadInput


def commit(tree, repo="lib", *tags):
    tree.git(repo, "commit", "-q", "--allow-empty", "-m", f"{repo} {tags}")
    for tag in tags:
        tree.git(repo, "tag", tag)
    return tree.git(repo, "rev-parse", "HEAD").strip()


def build_lib(tree):
    tree.write("lib/tools/cli/main.go", "")
    tree.commit("lib")


@pytest.fixture
def lib(copy_of):
    return copy_of(build_lib) / "lib"


@pytest.mark.parametrize(
    "tag",
    ["1.2", "v2", "rel_1_2_0", "release/1.2.0", "Lib-v1.2.0", "@acme/lib@1.2.0", "1.2.0.post1"],
)
def test_the_usual_spellings_of_a_release_count(tree, lib, tag):
    commit(tree, "lib", tag)
    assert newest_release_tag(lib, ["@acme/lib"]) == tag


def test_prereleases_other_packages_and_other_branches_do_not_count(tree, lib):
    assert newest_release_tag(lib) is None
    commit(tree, "lib", "v1.9.0", "v1.10.0", "v1")
    commit(tree, "lib", "v2.0.0rc1", "v2.0.0-beta.1.2", "nightly", "4711", "other@3.0.0")
    commit(tree, "lib", "v2.0.0")
    tree.git("lib", "reset", "-q", "HEAD~1")
    assert newest_release_tag(lib) == "v1.10.0"


def test_a_later_release_wins_over_a_higher_number_but_a_backport_does_not(tree, lib):
    old = commit(tree, "lib", "2019.4")
    commit(tree, "lib", "2.0.0")
    tree.git("lib", "switch", "-qc", "stable", old)
    commit(tree, "lib", "1.0.1")
    tree.git("lib", "merge", "-q", "--no-edit", "2.0.0")
    assert newest_release_tag(lib) == "2.0.0"


def test_a_folder_of_a_monorepo_prefers_its_own_tags(tree, lib):
    commit(tree, "lib", "tools/cli/v0.3.0")
    commit(tree, "lib", "v1.0.0")
    assert newest_release_tag(lib / "tools/cli") == "tools/cli/v0.3.0"
    assert newest_release_tag(lib / "tools") == newest_release_tag(lib) == "v1.0.0"


def test_a_branch_that_exists_only_on_a_remote_is_found(tree, lib):
    first = commit(tree)
    second = commit(tree, "lib", "x")
    tree.git(".", "clone", "-q", "lib", "ci")
    tree.git("ci", "switch", "-q", "--detach")
    tree.git("ci", "branch", "-qD", "main")
    commit(tree, "ci")
    assert merge_base(tree / "ci", "main") == second
    assert merge_base(tree / "ci", "main~1") == first
    with pytest.raises(BadInput, match="no commit called 'mian'"):
        merge_base(tree / "ci", "mian")


def test_a_fork_compares_with_what_its_default_branch_tracks(tree, lib):
    tree.git(".", "clone", "-q", "--bare", "lib", "fork.git")
    tree.git(".", "clone", "-q", "fork.git", "mine")
    theirs = commit(tree)
    tree.git("mine", "remote", "add", "-f", "upstream", lib)
    tree.git("mine", "branch", "-qu", "upstream/main")
    tree.git("mine", "pull", "-q", "--ff-only")
    tree.git("mine", "switch", "-qc", "work")
    commit(tree, "mine")
    assert merge_base(tree / "mine") == theirs
