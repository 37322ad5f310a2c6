"""Every worktree of an adopted repo is that repo, whatever the layout."""

import shlex
import shutil

import pytest

from tests.messages.support import file_locally, git_status, inbox, listed, messages, send


def origin(tree):
    tree.repo("../origin", "b")
    tree.commit("../origin")
    return tree / "../origin"


def plain(tree, *options):
    tree.git(".", "clone", "-q", *options, origin(tree), "b")
    tree.git("b", "worktree", "add", "-q", "../second")
    return "b", "second"


def bare_dot_git(tree):
    tree.git(".", "clone", "-q", "--bare", origin(tree), "b/.git")
    tree.git("b", "worktree", "add", "-q", "main", "main")
    tree.git("b", "worktree", "add", "-q", "agent")
    return "b/main", "b/agent"


def bare_after_sparse_checkout(tree):
    first, second = bare_dot_git(tree)
    tree.git(second, "sparse-checkout", "set", ".prd_plugin")
    assert "bare" in (tree / "b/.git/config.worktree").read_text()
    return first, second


def separate_git_dir(tree):
    return plain(tree, "--separate-git-dir", tree / "../elsewhere.git")


def keys_in_another_section(tree):
    checkouts = plain(tree)
    tree.git("b", "config", "alias.worktree", "status")
    tree.git("b", "config", "other.bare", "true")
    return checkouts


def reftable(tree):
    if "--ref-format" not in tree.git(".", "init", "-h", check=False):
        pytest.skip("this git has no reftable")
    tree.git(".", "clone", "-q", "--bare", "--ref-format=reftable", origin(tree), "b/.git")
    tree.git("b", "worktree", "add", "-q", "agent")
    tree.git("b", "worktree", "add", "-q", "main", "main")
    return "b/main", "b/agent"


def submodule_in_a_worktree(tree):
    tree.write("super/file", "")
    tree.commit("super")
    tree.git("super", "submodule", "add", "-q", origin(tree), "b")
    tree.commit("super")
    tree.git("super", "worktree", "add", "-q", "../second")
    tree.git("second", "submodule", "update", "-q", "--init")
    return "super/b", "second/b"


def worktree_of_a_submodule(tree):
    first, _ = submodule_in_a_worktree(tree)
    tree.git(first, "worktree", "add", "-q", tree / "third")
    return first, "third"


def branch_from_before_adoption(tree):
    first, second = plain(tree)
    tree.git(second, "rm", "-rq", ".prd_plugin")
    tree.commit(second)
    return first, second


@pytest.mark.parametrize(
    "layout",
    [
        plain,
        bare_dot_git,
        bare_after_sparse_checkout,
        separate_git_dir,
        keys_in_another_section,
        reftable,
        submodule_in_a_worktree,
        worktree_of_a_submodule,
        branch_from_before_adoption,
    ],
)
def test_one_repo_one_inbox_and_records_where_the_command_ran(tree, layout):
    tree.write("wsctl.toml", "")
    tree.repo("a", consumes=["b"])
    first, second = layout(tree)
    repos = tree.json(".", "repos")["repos"]
    assert [(repo["id"], repo["path"].endswith(first)) for repo in repos] == [
        ("a", False),
        ("b", True),
    ]
    send(tree)
    tree.run(second, "hook", "session-start", stdin="{}")
    send(tree, subject="for the hook")
    assert "for the hook" in tree.run(second, "hook", "prompt", stdin="{}", env={"PATH": ""}).out
    messages(tree, second, "show", "a:REQ-001")
    assert inbox(tree, first) == [("a:REQ-002", "unread"), ("a:REQ-001", "read")]
    assert git_status(tree, second) == ""
    assert file_locally(tree, second, "todo") == "b:REQ-001"
    assert (git_status(tree, first), "prd_plugin" in git_status(tree, second)) == ("", True)
    assert file_locally(tree, first, "next") == "b:REQ-002"
    shutil.rmtree(tree / second)
    assert sorted(listed(tree, first)) == [("REQ-001", "todo"), ("REQ-002", "next")]
    assert len(inbox(tree, first)) == 2


def test_the_folder_of_a_bare_clone_is_not_adopted(tree):
    tree.write("../origin/file", "")
    tree.commit("../origin")
    tree.git(".", "clone", "-q", "--bare", "../origin", "proj/.git")
    tree.git("proj", "worktree", "add", "-q", "main", "main")
    assert [repo["id"] for repo in tree.json(".", "init", "--all")["repos"]] == ["proj"]
    assert not (tree / "proj/.prd_plugin").exists()


def test_a_worktree_whose_clone_has_moved_is_repaired_and_not_renamed(committed):
    committed.git("a", "worktree", "add", "-q", "../topic")
    (committed / "a").rename(committed / "moved")
    hint = committed.json(".", "repos")["findings"][0]["hint"]
    committed.git("moved", *shlex.split(hint.split("`")[1])[1:])
    assert committed.json(".", "repos")["findings"] == []
