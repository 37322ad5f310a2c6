import json

import pytest

from tests.support import codes


def repository(tree, at):
    return json.loads((tree / at / ".prd_plugin/services.json").read_text())["repository"]


def ids(result):
    return [repo["id"] for repo in result["repos"]]


def make_checkouts(tree, *folders):
    for folder in folders:
        (tree / folder / "src").mkdir(parents=True)
        tree.git(folder, "init", "-q")


def test_a_new_repo_is_valid_and_its_inbox_survives_a_clone(tree):
    make_checkouts(tree, "My Shop")
    [repo] = tree.json("My Shop/src", "init", "--workspace", "shop")["repos"]
    assert (repo["id"], repo["path"]) == ("My-Shop", str(tree / "My Shop"))
    assert tree.json(".", "audit", "identity")["findings"] == []
    assert tree.json("My Shop", "init")["changes"] == []

    tree.write("My Shop/.prd_plugin/inbox/a/incoming/mail.json", "{}")
    tree.commit("My Shop")
    tree.git(".", "clone", "-q", "My Shop", "clone")
    assert (tree / "clone/.prd_plugin/inbox").is_dir()
    assert not list((tree / "clone").rglob("mail.json"))


@pytest.mark.parametrize("form", [[], ["--tree"], ["--all"], ["--all", "a"]])
def test_a_dry_run_writes_nothing(tree, form):
    make_checkouts(tree, "a")
    files = tree.snapshot()
    assert "+++ b/" in tree.run("." if form else "a", "init", *form, "--dry-run").out
    assert tree.snapshot() == files


def test_in_a_monorepo_a_package_or_a_named_folder_becomes_a_repo_of_its_own(tree):
    tree.repo("mono")
    tree.write("mono/web/package.json", "{}")
    tree.write("mono/docs/index.md", "")
    assert ids(tree.json("mono/docs", "init")) == ["mono"]
    assert ids(tree.json("mono/web", "init")) == ["web"]
    assert ids(tree.json("mono/docs", "init", ".")) == ["docs"]


def test_a_tree_that_is_under_git_is_not_mistaken_for_the_project(tree):
    tree.write("wsctl.toml", "")
    tree.git(".", "init", "-q")
    (tree / "new").mkdir()
    assert ids(tree.json("new", "init")) == ["new"]


def test_from_a_worktree_the_main_checkout_becomes_the_repo(tree):
    make_checkouts(tree, "a")
    tree.commit("a")
    tree.git("a", "worktree", "add", "-q", "../a-wt")
    [repo] = tree.json("a-wt", "init")["repos"]
    assert (repo["id"], repo["path"]) == ("a", str(tree / "a"))
    assert tree.git("a-wt", "status", "--porcelain") == ""
    assert tree.json("a-wt", "peers", "list")["repo"] == "a"
    assert ids(tree.json(".", "repos")) == ["a"]


def test_a_changed_id_keeps_routes_working(tree):
    tree.repo("a", consumes=["billing"])
    tree.repo("c", peers={"billing": "../billing"})
    tree.repo("billing")
    tree.json("billing", "init", "--id", "payments")
    assert repository(tree, "billing") == {"id": "payments", "aliases": ["billing"]}
    for sender in "ac":
        assert tree.context(sender).router.route(tree.context(sender).repo, "billing").target
    assert tree.json(".", "audit", "routing")["summary"]["errors"] == 0


def test_a_name_declared_before_adoption_still_resolves(tree):
    tree.repo("a", peers={"kit": "../design"})
    make_checkouts(tree, "design")
    tree.json("design", "init")
    assert tree.json("a", "peers", "list")["peers"][0]["status"] == "ok"


@pytest.mark.parametrize(
    ("arguments", "exit_code", "error"),
    [
        (["--id", "Taken"], 3, "identity-duplicate"),
        (["--id", "../up"], 2, "identity-invalid"),
        (["--id", ""], 2, "identity-invalid"),
        (["--workspace", " "], 2, "workspace-invalid"),
        (["nowhere"], 2, "folder-missing"),
        (["--all", "--id", "x"], 2, "usage"),
        (["--tree", "--id", "x"], 2, "usage"),
        (["--all"], 4, "tree-empty"),
        (["--all", "../taken"], 2, "folder-outside"),
    ],
)
def test_bad_input_writes_nothing(tree, arguments, exit_code, error):
    tree.repo("taken")
    make_checkouts(tree, "a")
    files = tree.snapshot()
    assert tree.json("a", "init", *arguments, code=exit_code)["error"]["code"] == error
    assert tree.snapshot() == files


def test_a_broken_manifest_is_not_changed_and_the_inbox_is_still_created(tree):
    file = tree.write("a/.prd_plugin/services.json", '{"repository": ')
    assert codes(tree.json("a", "init", code=1)) == ["edit-skipped"]
    assert file.read_text() == '{"repository": '
    assert (tree / "a/.prd_plugin/inbox").is_dir()


def test_the_tree_file_sets_nothing_until_its_examples_are_uncommented(tree):
    tree.repo("a")
    tree.json("a", "init", "--tree")
    assert tree.context("a").loaded_settings.from_file == {}
    examples = (tree / "wsctl.toml").read_text().partition("\n\n")[2]
    tree.write("wsctl.toml", "\n".join(line[2:] for line in examples.splitlines()))
    assert tree.context("a").settings.routing.require_mutual
    assert tree.context("a").loaded_settings.findings == []
    assert tree.json(".", "init", "--tree")["changes"] == []


def test_all_adopts_each_git_repo_once_and_gives_same_named_repos_unique_ids(tree):
    make_checkouts(tree, "a", "foo/api", "bar/api", "new/old", "node_modules/dep", "auto")
    tree.git(".", "init", "-q")
    tree.commit("a")
    tree.git("a", "worktree", "add", "-q", "../a-wt")
    tree.repo("old", "auto", inbox=False)
    tree.write("notes/todo.md", "")

    result = tree.json(".", "init", "--all")

    assert ids(result) == ["a", "auto-2", "bar-api", "foo-api", "new-old", "old"]
    assert [repo["outcome"] for repo in result["repos"]] == ["created"] * 5 + ["updated"]
    assert ids(tree.json(".", "repos")) == ids(result)
    assert tree.json(".", "audit", "identity")["findings"] == []
    assert (tree / "wsctl.toml").is_file()
    assert tree.json("foo/api", "init", "--all")["changes"] == []


def test_all_accepts_named_folders_that_need_not_be_git_repos(tree):
    make_checkouts(tree, "left")
    tree.write("packages/a/x", "")
    tree.write("packages/b/x", "")
    tree.json(".", "init", "--all", "packages/a", "packages/b/", "--workspace", "shop")
    listed = tree.json(".", "repos")["repos"]
    assert [(repo["id"], repo["workspace"]) for repo in listed] == [("a", "shop"), ("b", "shop")]


def test_the_worktrees_of_a_bare_repo_are_one_repo_with_its_name(tree):
    make_checkouts(tree, "origin")
    tree.commit("origin")
    tree.git(".", "clone", "-q", "--bare", "origin", "code/api/.bare")
    tree.write("code/api/.git", "gitdir: ./.bare\n")
    tree.git("code/api", "worktree", "add", "-q", "main", "main")
    tree.git("code/api", "worktree", "add", "-q", "feature")
    [repo] = tree.json("code", "init", "--all")["repos"]
    assert (repo["id"], repo["path"]) == ("api", str(tree / "code/api/main"))
    assert tree.json("code", "init", "--all")["changes"] == []


def test_an_invalid_pinned_id_is_reported(tree):
    tree.repo("a", "no good")
    assert codes(tree.json("a", "init")) == ["identity-invalid"]
    assert tree.json("a", "init", "--id", "good")["findings"] == []
    assert repository(tree, "a") == {"id": "good"}


def test_a_folder_of_repos_becomes_a_repo_only_when_it_is_named(tree):
    make_checkouts(tree, "code/a", "code/b")
    files = tree.snapshot()
    assert "init --all" in tree.json("code", "init", code=2)["error"]["hint"]
    assert tree.snapshot() == files
    assert "code would be the repo" in tree.run("code", "init", ".", "--dry-run").out


def test_all_keeps_existing_workspaces_and_continues_past_a_broken_repo(tree):
    make_checkouts(tree, "new")
    tree.repo("member", workspace="bank")
    tree.repo("broken")
    manifest = {"repository": {"id": "broken"}, "consumes": [{"provider": {"id": "new"}}]}
    tree.write("broken/.prd_plugin/services.json", manifest)
    result = tree.json(".", "init", "--all", "--workspace", "shop", code=1)
    assert sorted(finding["repo"] for finding in result["findings"]) == ["broken", "member"]
    assert [repository(tree, at)["workspace"] for at in ("new", "member")] == ["shop", "bank"]
    tree.json(".", "init", "--all", "member", "--workspace", "shop")
    assert repository(tree, "member")["workspace"] == "shop"


@pytest.mark.parametrize("form", [[], ["--all"]])
@pytest.mark.parametrize("folder", ["a/b/c/d/e", "vendor/lib"])
def test_a_new_repo_that_the_scan_skips_gets_a_warning(tree, form, folder):
    make_checkouts(tree, folder)
    assert codes(tree.json(".", "init", *form, folder)) == ["repo-unscanned"]
