import json

import pytest

from tests.support import codes


def peers(tree, at):
    return json.loads((tree / at / ".prd_plugin/config.json").read_text())["requests"]["peers"]


def test_add_list_and_remove(tree):
    tree.repo("a")
    tree.repo("group/b")
    assert tree.json("a", "peers", "add", "B")["path"] == "../group/b"
    assert tree.json("a", "peers", "add", "b")["changes"] == []
    listed = tree.json("a", "peers", "list")["peers"]
    assert listed == [{"id": "b", "path": "../group/b", "status": "ok", "mutual": False}]
    assert tree.json("a", "peers", "remove", "b")["still_declared_by"] == []
    assert peers(tree, "a") == {}


@pytest.mark.parametrize("typed", ["../../b", "../b", "..\\b", "ABSOLUTE"])
def test_a_path_is_stored_relative_to_the_repo_however_it_was_typed(tree, typed):
    tree.write("a/src/x", "")
    tree.repo("a")
    target = tree.repo("b", "auto")
    tree.json("a/src", "peers", "add", "kit", typed.replace("ABSOLUTE", str(target)))
    assert peers(tree, "a") == {"kit": "../b"}


@pytest.mark.parametrize(
    "before",
    [["b", "c"], [{"id": "b", "path": "../gone"}, "c"], {"B": None, "c": "../c"}, ["../b", "c"]],
)
def test_each_form_of_peers_can_be_edited(tree, before):
    tree.repo("a", peers=before)
    tree.repo("b")
    tree.repo("c")
    assert tree.json("a", "peers", "add", "b")["findings"] == []
    assert [peer["id"] for peer in tree.json("a", "peers", "list")["peers"]] == ["b", "c"]
    tree.json("a", "peers", "remove", "b")
    assert peers(tree, "a") in (["c"], {"c": "../c"})


def test_from_a_worktree_the_main_checkout_is_edited(tree):
    tree.repo("a")
    tree.repo("b")
    tree.commit("a")
    tree.git("a", "worktree", "add", "-q", ".claude/worktrees/w")
    tree.json("a/.claude/worktrees/w", "peers", "add", "b")
    assert peers(tree, "a") == {"b": "../b"}


def test_add_reports_when_the_route_does_not_deliver_yet(tree):
    tree.repo("a")
    tree.repo("b", accept="mutual")
    assert codes(tree.json("a", "peers", "add", "b")) == ["mutual-required"]


def test_remove_reports_when_the_manifest_keeps_the_route_open(company):
    company.json("shop/storefront", "peers", "add", "billing")
    result = company.json("shop/storefront", "peers", "remove", "billing")
    assert "consumes" in result["still_declared_by"]
    error = company.json("shop/storefront", "peers", "remove", "billing", code=4)["error"]
    assert "services.json" in error["hint"]


@pytest.mark.parametrize(
    ("arguments", "exit_code", "error"),
    [
        (["add", "engin"], 4, "repo-unknown"),
        (["add", "a"], 2, "declaration-self"),
        (["add", "api"], 2, "target-ambiguous"),
        (["add", "x", "../gone"], 4, "target-unreachable"),
        (["add", "x", "../foo"], 4, "target-not-prd"),
        (["add", "x", "../engine"], 2, "target-id-mismatch"),
        (["add", "../x", "../foo/api"], 2, "identity-invalid"),
        (["remove", "engine"], 4, "peer-unknown"),
        (["connect", "a", "A"], 2, "usage"),
        (["connect", "a", "engine", "ghost"], 4, "repo-unknown"),
        (["connect", "a", "foo/api", "bar/api"], 3, "identity-duplicate"),
    ],
)
def test_bad_input_writes_nothing(tree, arguments, exit_code, error):
    for at, repo_id in (("a", "a"), ("engine", "engine"), ("foo/api", "auto"), ("bar/api", "auto")):
        tree.repo(at, repo_id)
    tree.write("wsctl.toml", "")
    files = tree.snapshot()
    assert tree.json("a", "peers", *arguments, code=exit_code)["error"]["code"] == error
    assert tree.snapshot() == files


def test_connect_adds_only_the_missing_declarations(tree):
    tree.repo("a", consumes=["b"])
    tree.repo("b")
    (tree / "x/c/.prd_plugin/inbox").mkdir(parents=True)
    files = tree.snapshot()
    assert len(tree.json(".", "peers", "connect", "a", "b", "x/c", "--dry-run")["changes"]) == 3
    assert tree.snapshot() == files

    assert tree.json(".", "peers", "connect", "a", "b", "x/c")["findings"] == []
    assert peers(tree, "a") == {"c": "../x/c"}
    assert peers(tree, "x/c") == {"a": "../../a", "b": "../../b"}
    assert tree.json(".", "audit", "routing", "--require-mutual")["findings"] == []
    assert tree.json(".", "peers", "connect", "a", "b", "c")["changes"] == []
