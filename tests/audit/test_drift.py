"""Drift findings, their severities, and the audit of one checkout."""

import shutil

import pytest

from tests.audit.test_hints import follow, only
from tests.support import Sandbox, codes


def test_an_unadopted_repo_can_be_adopted_or_ignored(pair):
    pair.git(".", "init", "-q", "new")
    hint = only(pair, "repo-unadopted")["hint"]
    pair.write(
        "wsctl.toml", '[[audit.ignore]]\ncode = "repo-unadopted"\nrepo = "new"\nreason = "r"'
    )
    assert len(pair.json(".", "audit", "--strict")["ignored"]) == 1
    follow(pair, hint)
    assert "new" in [repo["id"] for repo in pair.json(".", "repos")["repos"]]


def test_a_dependency_is_stale_once_no_file_requires_it(pair):
    pair.write("b/package.json", {"name": "s"})
    for still_required in ({"devDependencies": {"s": "1"}}, "{ broken"):
        pair.write("a/package.json", still_required)
        assert "dependency-stale" not in codes(pair.json(".", "audit"))
    pair.write("a/package.json", {})
    follow(pair, only(pair, "dependency-stale")["hint"])
    assert codes(pair.json(".", "audit", "routing")) == []


def test_old_ids_are_rewritten_and_self_declarations_removed(tree):
    tree.repo("a", consumes=["a", "old", "a"], provides=["A"], peers=["a"])
    tree.repo("b", aliases=["old"], provides=["a"])
    assert codes(tree.json(".", "audit", "--fix")) == []
    assert [(d.kind, d.name) for d in tree.context("a").repo.declarations] == [("consumes", "b")]


def test_a_severity_can_be_raised_and_a_typo_in_it_is_reported(pair):
    pair.json(".", "config", "set", "audit.severity.declaration-one-sided", "Error")
    assert only(pair, "declaration-one-sided", 1)["severity"] == "error"
    pair.write("wsctl.toml", '[audit.severity]\ndependency-stael = "error"')
    assert "'dependency-stale'" in only(pair, "key-near-miss")["hint"]
    pair.write("wsctl.toml", '[audit.severity]\ndependency-stale = "fatal"')
    assert pair.json(".", "audit", code=2)["error"]["code"] == "settings-invalid"


@pytest.fixture
def clone(tree, tmp_path):
    """A lone clone of `app`, beside an export of its tree."""
    tree.repo("app", consumes=["lib"], peers={"kit": "../kit"}, workspace="shop")
    tree.repo("lib", provides=["app"], aliases=["old"])
    tree.repo("kit", peers=["app"])
    runner = Sandbox(tmp_path / "runner")
    tree.run(".", "graph", "export", "-o", runner / "map.json")
    shutil.copytree(tree / "app", runner / "app")
    return runner


def test_standalone_checks_only_what_one_repo_can_show(clone):
    clone.json("app", "audit", code=1)
    assert codes(clone.json("app", "audit", "--standalone", "--strict")) == []
    clone.repo("app", "auto", consumes=["lib"], peers={"kit": "/work/kit"})
    clone.repo("unrelated", consumes=["ghost"])
    assert codes(clone.json("app", "audit", "--standalone")) == [
        "identity-auto",
        "peer-path-absolute",
    ]


def test_an_export_adds_names_and_mutual_declarations(clone):
    against = "audit", "--standalone", "--against", "../map.json"
    assert codes(clone.json("app", *against, "--require-mutual")) == []
    clone.repo("app", consumes=["old", "kat"])
    result = clone.json("app", *against, code=1)
    assert [finding["code"] for finding in result["findings"]] == [
        "target-unresolved",
        "declaration-by-alias",
        "declaration-one-sided",
    ]
    assert "'kit'" in result["findings"][0]["hint"]


@pytest.mark.parametrize("content", ["", "[]", '{"nodes": [], "edges": [{"source": "a"}]}'])
def test_a_file_that_is_not_an_export_is_refused(clone, content):
    clone.write("map.json", content)
    error = clone.json("app", "audit", "--against", "../map.json", code=2)["error"]
    assert "graph export" in error["hint"]
