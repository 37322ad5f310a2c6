"""Following a finding's hint removes the finding."""

import shlex

from tests.support import codes


def only(tree, code, exit_code=0):
    [finding] = tree.json(".", "audit", "--code", code, code=exit_code)["findings"]
    return finding


def follow(tree, hint):
    tree.run(".", *shlex.split(hint.split("`")[1])[1:])


def test_a_declared_git_repo_that_is_not_adopted(tree):
    tree.repo("app", consumes=["My-Lib"])
    tree.git(".", "init", "-q", "my lib")
    hint = only(tree, "target-unresolved", 1)["hint"]
    assert tree.json("app", "peers", "add", "my-lib", code=4)["error"]["hint"] == hint
    follow(tree, hint)
    assert codes(tree.json(".", "audit")) == ["declaration-one-sided"]


def test_a_lookalike_workspace_in_a_repo_that_shares_its_id(tree):
    tree.repo("x/api", workspace="plat-form")
    tree.repo("y/api", workspace="platform")
    tree.repo("web", workspace="platform")
    follow(tree, only(tree, "workspace-lookalike")["hint"])
    assert "workspace-lookalike" not in codes(tree.json(".", "audit", code=1))


def test_a_package_that_two_repos_publish(tree):
    for folder in ("app", "ours/lib", "fork/lib"):
        tree.repo(folder)
        package = {"dependencies": {"lib": "1"}} if folder == "app" else {"name": "lib"}
        tree.write(f"{folder}/package.json", package)
    assert only(tree, "dependency-ambiguous")["message"].endswith("fork/lib, ours/lib")
    tree.json("app", "peers", "add", "lib", "../ours/lib")
    found = codes(tree.json(".", "audit", "routing"))
    assert found == ["declaration-one-sided", "dependency-undeclared"]
    assert tree.json(".", "graph", "path", "app", "ours/lib", "--infer")["path"]


def test_an_ignore_with_a_misspelled_repo_suggests_the_closest(tree):
    tree.repo("billing", "auto")
    entry = '[[audit.ignore]]\ncode = "identity-auto"\nrepo = "biling"\nreason = "meant"\n'
    tree.write("wsctl.toml", entry)
    assert "'billing'" in only(tree, "ignore-unused")["hint"]
