from pathlib import Path

import pytest

from tests.support import as_ordinary_user, codes, symlink


def found(tree, at=".", *arguments, **options):
    listing = tree.json(at, "repos", *arguments, **options)
    paths = {repo["id"]: Path(repo["path"]).as_posix() for repo in listing["repos"]}
    return {id: path.removeprefix(f"{tree.root.as_posix()}/") for id, path in paths.items()}


def test_repos_may_be_grouped_or_nested(tree):
    for path in ("a", "group/b", "mono", "mono/packages/c", "build"):
        tree.repo(path)
    assert set(found(tree)) == {"a", "b", "mono", "c", "build"}


@pytest.mark.parametrize(
    "folder", ["node_modules", ".venv", "tests/fixtures", "dist", "env", "own"]
)
def test_copies_are_not_found(tree, folder):
    tree.repo("a")
    tree.repo(f"a/{folder}/copy")
    tree.write("a/env/pyvenv.cfg", "")
    tree.write("a/own/wsctl.toml", "")
    assert found(tree) == {"a": "a"}


def test_depth_and_exclusions_come_from_the_settings(tree):
    for path in ("a", "archive/b", "x/y/c"):
        tree.repo(path)
    tree.write("wsctl.toml", '[scan]\nmax_depth = 2\nexclude = "archive/"\n')
    assert set(found(tree)) == {"a"}
    assert codes(tree.json("x/y/c", "repos")) == ["repo-unscanned"]
    assert set(found(tree, env={"WSCTL_SCAN__MAX_DEPTH": "3"})) == {"a", "c"}


def test_a_repo_reached_by_three_paths_is_listed_once(tree):
    tree.repo("a", peers={"b": "../b/", "again": "../a/../b", "linked": "../link"})
    tree.repo("b", "auto")
    symlink(tree / "link", "b")
    assert found(tree) == {"a": "a", "b": "b"}
    assert [d["id"] for d in tree.json("a", "destinations")["destinations"]] == ["b"]


def test_loops_dangling_links_and_unreadable_folders_do_not_stop_the_scan(open_tree):
    tree = open_tree
    tree.repo("a")
    tree.repo("closed/hidden")
    symlink(tree / "a/up", "..")
    symlink(tree / "above", "..")
    symlink(tree / "dangling", "nowhere")
    (tree / "closed").chmod(0)
    listing = as_ordinary_user(lambda: tree.json(".", "repos"))
    assert [repo["id"] for repo in listing["repos"]] == ["a"]
    named = {(f["code"], f["file"]) for f in listing["findings"]}
    assert named == {("folder-unreadable", str(tree / name)) for name in ("closed", "dangling")}


def test_worktrees_are_their_main_checkout_and_a_submodule_is_a_separate_repo(tree, tmp_path):
    tree.repo("../library", "sub")
    tree.commit("../library")
    tree.repo("a", "auto", consumes=["b"])
    tree.repo("b", consumes=["a"])
    tree.commit("a")
    tree.git("a", "worktree", "add", "../a-wt")
    tree.git("a", "worktree", "add", ".claude/worktrees/w")
    tree.git("a", "worktree", "add", tmp_path / "far")
    tree.git("a", "submodule", "add", tmp_path / "library", "sub")
    assert found(tree) == {"a": "a", "b": "b", "sub": "a/sub"}
    tree.json("b", "messages", "send", "--to", "a", "-s", "s", "--body", "b")
    for checkout in ("a", "a-wt", "a/.claude/worktrees/w", "../far"):
        assert tree.json(checkout, "messages", "check")["unread"] == 1
        assert tree.json(checkout, "destinations")["root"] == str(tree.root)


def test_with_a_bare_main_mail_outlives_any_worktree(tree):
    tree.repo("../origin", "auto")
    tree.commit("../origin")
    tree.git(".", "clone", "--bare", "../origin", "a/.bare")
    tree.git("a/.bare", "worktree", "add", "../main", "main")
    tree.git("a/.bare", "worktree", "add", "../feature")
    tree.repo("b", consumes=["a"])
    assert found(tree) == {"a": "a/main", "b": "b"}
    sent = tree.json("b", "messages", "send", "--to", "a", "-s", "s", "--body", "b")
    assert sent["outcome"] == "delivered"
    tree.git("a/.bare", "worktree", "remove", "--force", "../main")
    assert tree.json("a/feature", "messages", "check")["unread"] == 1


def test_git_dir_from_a_git_hook_is_ignored(tree):
    for name in "ab":
        tree.repo(name)
        tree.commit(name)
    env = {"GIT_DIR": str(tree / "b/.git"), "GIT_WORK_TREE": str(tree / "b")}
    assert tree.json("a", "destinations", env=env)["repo"] == "a"


def test_root_settings_apply_in_order_of_precedence(tree):
    tree.repo("group/mono")
    tree.repo("group/mono/inner")
    (tree / "group/mono/inner/src").mkdir()

    def root(*arguments, **options):
        return tree.json("group/mono/inner/src", "repos", *arguments, **options)["root"]

    assert root() == str(tree / "group")
    tree.write("wsctl.toml", "")
    assert root() == str(tree.root)
    env = {"WSCTL_ROOT": str(tree / "group")}
    assert root(env=env) == str(tree / "group")
    assert root("--root", tree / "group/mono", env=env) == str(tree / "group/mono")


def test_an_empty_scan_says_where_it_looked_and_what_to_try(tree):
    listing = tree.json(".", "repos")
    assert codes(listing) == ["tree-empty"]
    assert str(tree.root) in listing["findings"][0]["message"]
    assert all(word in listing["findings"][0]["hint"] for word in ("--infer", "wsctl setup"))
