"""No setting of git hides a change."""

import pytest

from workspace_tool.change.diff import changed_files
from workspace_tool.change.tree_id import commit_tree_id, tree_id
from wsctl_manifests.repo.services import find_changed_services


@pytest.fixture
def lib(tree):
    """A repo on a branch, with a submodule that git is told to ignore."""
    tree.write("schemas/v1/api.proto", "1")
    tree.write("schemas/v2/api.proto", "1")
    tree.commit("schemas")
    tree.write("lib/code.py", "1")
    tree.git("lib", "init", "-q")
    tree.git("lib", "submodule", "add", "-q", tree / "schemas", "proto")
    tree.git("lib", "config", "-f", ".gitmodules", "submodule.proto.ignore", "all")
    tree.git("lib", "config", "diff.ignoreSubmodules", "all")
    tree.commit("lib")
    tree.git("lib", "switch", "-qc", "work")
    return str(tree / "lib")


def test_each_step_of_a_submodules_bump_touches_the_paths_inside(tree, lib):
    assert changed_files(lib).files == []
    tree.write("lib/proto/v1/api.proto", "2")
    edited = tree_id(lib)
    assert changed_files(lib).files == ["proto/v1/api.proto"]
    tree.commit("lib/proto")
    assert changed_files(lib).files == ["proto", "proto/v1/api.proto"]
    tree.git("lib", "add", "-f", "proto")
    tree.commit("lib")
    found = changed_files(lib)
    assert (found.files, found.dirty) == (["proto", "proto/v1/api.proto"], False)
    assert tree_id(lib) == commit_tree_id(lib, "HEAD") == edited != commit_tree_id(lib, "main")

    tree.git("lib", "submodule", "deinit", "-f", "proto")
    assert changed_files(lib).files == ["proto/"]


def test_a_submodule_whose_files_are_unknown_touches_whatever_could_be_in_it(tree):
    paths = {
        "inside": "vendor/proto/v1/**",
        "above": "/vendor/",
        "glob": "*/pro*/v1/api.proto",
        "anywhere": "*.proto",
        "deep": "**/v1/*",
        "beside": "vendor/other/**",
    }
    provides = [{"service": name, "paths": [pattern]} for name, pattern in paths.items()]
    manifest = tree.write("services.json", {"provides": provides})
    assert find_changed_services(str(manifest), ["vendor/proto/"]).unchanged == ["beside"]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_git_was_told_to_skip_is_a_change(tree, flag):
    tree.write("lib/code.py", "1")
    tree.commit("lib")
    tree.git("lib", "update-index", flag, "code.py")
    tree.write("lib/code.py", "22")
    before = tree.snapshot()
    assert changed_files(str(tree / "lib")).files == ["code.py"]
    assert tree.snapshot() == before


def test_work_that_is_only_staged_is_a_change(tree):
    tree.write("lib/code.py", "1")
    tree.commit("lib")
    tree.write("lib/code.py", "22")
    tree.git("lib", "add", "code.py")
    tree.write("lib/code.py", "1")
    assert changed_files(str(tree / "lib")).files == ["code.py"]


def test_files_that_a_sparse_checkout_leaves_out_are_unchanged(tree):
    tree.write("lib/here/code.py", "1")
    tree.write("lib/away/AGENTS.md", "# Rules\n")
    tree.commit("lib")
    before = tree_id(tree / "lib")
    tree.git("lib", "sparse-checkout", "set", "--sparse-index", "here")
    assert not (tree / "lib/away").exists()
    assert (changed_files(str(tree / "lib")).files, tree_id(tree / "lib")) == ([], before)
