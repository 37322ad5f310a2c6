import json
import os

import pytest
from msgspec import to_builtins

from tests.audit.support import routes_of
from tests.support import codes
from workspace_tool import Tree
from workspace_tool.audit.run import run_audit


def repository(tree, at):
    return json.loads((tree / at / ".prd_plugin/services.json").read_text())["repository"]


def peers(tree, at):
    return json.loads((tree / at / ".prd_plugin/config.json").read_text())["requests"]["peers"]


def test_six_repos_with_five_auto_get_five_pins_and_keep_their_routes(tree):
    tree.repo("hub")
    tree.repo("a", "auto", consumes=["b"], upstream_hub_path="../hub")
    tree.repo("b", "AUTO", provides=["a"], peers={"kit": "../design kit"})
    tree.repo("design kit", "auto", peers=["c"])
    tree.repo("c", "auto", consumes=["design-kit", "ghost"])
    tree.repo("group/d", "auto", peers={"a": "../../a"})
    before = routes_of(tree)

    first = tree.json(".", "audit", "identity", "--fix")

    assert [fixed["repo"] for fixed in first["fixed"]] == ["a", "b", "c", "d", "design-kit"]
    assert first["findings"] == []
    assert repository(tree, "design kit") == {"id": "design-kit", "aliases": ["kit"]}
    assert routes_of(tree) == before
    files = tree.snapshot()
    assert tree.json(".", "audit", "identity", "--fix")["changes"] == []
    assert tree.snapshot() == files


def test_a_pin_changes_one_line_and_keeps_the_way_the_file_was_saved(tree):
    text = '\ufeff{\r\n\t// ours\r\n\t"Repository": {"ID": "auto",},\r\n\t"x": 1.0\r\n}'
    file = tree.write("a/.prd_plugin/services.json", text)
    tree.json(".", "audit", "identity", "--fix")
    assert file.read_bytes().decode() == text.replace("auto", "a")


def test_a_dry_run_shows_a_diff_and_reports_the_tree_as_it_is(tree):
    tree.repo("a", "auto")
    files = tree.snapshot()
    outcome = tree.run(".", "audit", "identity", "--fix", "--dry-run", "--strict")
    assert '-    "id": "auto"\n+    "id": "a"' in outcome.out
    assert outcome.code == 1
    assert tree.snapshot() == files


def test_a_missing_manifest_is_created(tree):
    (tree / "a/.prd_plugin").mkdir(parents=True)
    assert codes(tree.json(".", "audit", "identity")) == ["manifest-missing"]
    assert codes(tree.json(".", "audit", "identity", "--fix")) == []
    assert repository(tree, "a") == {"id": "a"}


def test_duplicates_are_pinned_only_once_one_is_named_by_its_path(tree):
    tree.repo("foo/api", "auto")
    tree.repo("bar/api", "auto")
    left = tree.json(".", "audit", "identity", "--fix", code=1)
    assert left["changes"] == []
    assert "edit-skipped" in codes(left)
    assert tree.json(".", "audit", "--pin", "api=x", code=2)["error"]["code"] == "target-ambiguous"

    assert tree.json(".", "audit", "identity", "--fix", "--pin", "foo/api=foo")["findings"] == []
    assert [repository(tree, at) for at in ("foo/api", "bar/api")] == [{"id": "foo"}, {"id": "api"}]


def test_a_new_id_keeps_the_old_one_working_and_touches_no_other_repo(tree):
    tree.repo("a", "auto", consumes=["b"])
    tree.repo("b", "auto")
    before = routes_of(tree)
    tree.json("a", "audit", "identity", "--pin", "../b=billing")
    assert repository(tree, "b") == {"id": "billing", "aliases": ["b"]}
    assert repository(tree, "a") == {"id": "auto"}
    assert routes_of(tree) == before


@pytest.mark.parametrize(
    ("pin", "exit_code", "error"),
    [
        ("b=A", 3, "identity-duplicate"),
        ("b=old", 3, "identity-duplicate"),
        ("b=no way", 2, "identity-invalid"),
        ("b=auto", 2, "identity-invalid"),
        ("b=con", 2, "identity-invalid"),
        ("ghost=x", 4, "repo-unknown"),
        ("./c=other", 2, "usage"),
        ("b", 2, "usage"),
    ],
)
def test_one_bad_pin_stops_them_all(tree, pin, exit_code, error):
    tree.repo("a", aliases=["old"])
    tree.repo("b", "auto")
    tree.repo("c", "auto", consumes=["old"])
    files = tree.snapshot()
    result = tree.json(".", "audit", "--fix", "--pin", "c=fine", "--pin", pin, code=exit_code)
    assert result["error"]["code"] == error
    assert tree.snapshot() == files


def test_no_alias_is_added_that_would_redirect_another_repos_route(tree):
    tree.repo("design", "auto")
    tree.repo("a", peers={"kit": "../design"})
    tree.repo("b", consumes=["kit"])
    result = tree.json(".", "audit", "identity", "--fix")
    assert codes(result) == ["edit-skipped", "identity-auto"]
    assert result["changes"] == []


def test_fixes_obey_filters_and_ignores(tree):
    for name in "abc":
        tree.repo(name, "auto")
    tree.write("wsctl.toml", '[[audit.ignore]]\ncode = "identity-auto"\nrepo = "b"\nreason = "r"')
    result = tree.json(".", "audit", "identity", "--fix", "--id", "a", "--id", "b")
    assert [fixed["repo"] for fixed in result["fixed"]] == ["a"]


def test_a_workspace_is_asked_for_or_assigned_and_never_inferred(tree):
    tree.repo("a", workspace="shop", consumes=["b", "c"])
    tree.repo("b", "auto")
    tree.repo("c")
    assert run_audit(tree.context(), "identity", fix=True, dry_run=True).fixed[1:] == []
    asked = []

    def ask(repo, why):
        asked.append(repo)
        return "shop\n" if repo == "b" else "\n"

    run_audit(tree.context(), "identity", fix=True, ask=ask)
    assert asked == ["b", "c"]
    assert repository(tree, "b") == {"id": "b", "workspace": "shop"}
    assert repository(tree, "c") == {"id": "c"}
    tree.json(".", "audit", "identity", "--assign", "c=bank")
    assert repository(tree, "c")["workspace"] == "bank"


def test_a_moved_repo_is_followed_and_given_its_inbox_in_one_run(tree):
    tree.repo("a", peers={"b": "../b", "far": "D:/Projects/far"}, upstream_hub_path="../hub")
    tree.repo("new/b", inbox=False)
    tree.repo("new/hub")
    tree.repo("far")
    result = tree.json(".", "audit", "routing", "--fix")
    assert peers(tree, "a") == {"b": "../new/b", "far": "../far"}
    assert {status for status, *_ in routes_of(tree).values()} == {"ok"}
    assert set(codes(result)) == {"declaration-one-sided"}


def test_a_path_is_not_repointed_when_two_repos_have_the_id(tree):
    tree.repo("a", peers={"api": "../api"})
    tree.repo("foo/api")
    tree.repo("bar/api")
    assert tree.json(".", "audit", "routing", "--fix", code=1)["changes"] == []


def test_absolute_paths_become_relative_in_either_form_of_peers(tree):
    tree.repo("a", peers={"b": str(tree.repo("b"))})
    tree.repo("c", peers=[str(tree.repo("c/inner"))])
    assert codes(tree.json(".", "audit", "routing")).count("peer-path-absolute") == 2
    tree.json(".", "audit", "routing", "--fix", "--strict")
    assert (peers(tree, "a"), peers(tree, "c")) == ({"b": "../b"}, ["./inner"])


def test_a_repo_outside_the_tree_is_not_written_to(tree):
    tree.repo("inside/a", peers={"b": "../../b"})
    tree.repo("b", inbox=False)
    result = tree.json("inside", "audit", "routing", "--fix", code=1)
    assert result["changes"] == []
    assert "edit-skipped" in codes(result)


def test_a_repo_that_cannot_be_written_does_not_stop_the_others(tree, monkeypatch):
    locked = tree.repo("a", "auto") / ".prd_plugin/services.json"
    tree.repo("b", "auto")
    access = os.access
    monkeypatch.setattr(os, "access", lambda path, mode: path != str(locked) and access(path, mode))
    result = tree.json(".", "audit", "identity", "--fix", code=1)
    assert [fixed["repo"] for fixed in result["fixed"]] == ["b"]
    assert codes(result) == ["edit-failed", "identity-auto"]


def test_requests_added_on_two_branches_are_both_kept(tree):
    tree.repo("a")
    send = ("messages", "send", "--scope", "local", "--body", "text", "-s")
    tree.json("a", *send, "base")
    tree.commit("a")
    tree.git("a", "checkout", "-qb", "other")
    tree.json("a", *send, "theirs")
    tree.commit("a")
    tree.git("a", "checkout", "-q", "main")
    tree.json("a", *send, "ours")
    tree.commit("a")
    tree.git("a", "merge", "other", check=False)

    assert codes(tree.json(".", "audit", "transport", code=1)) == [
        "requests-invalid",
        "merge-driver-missing",
    ]
    assert codes(tree.json(".", "audit", "transport", "--fix")) == []
    records = json.loads((tree / "a/.prd_plugin/state/requests.json").read_text())["requests"]
    assert sorted(record["subject"] for record in records) == ["base", "ours", "theirs"]


def test_a_dry_run_plans_the_same_fixes_from_python_as_from_the_command_line(tree):
    tree.repo("a", id="auto")
    before = tree.snapshot()
    result = Tree.open(tree.root).audit(dry_run=True)
    assert [fixed.code for fixed in result.fixed] == ["identity-auto"]
    assert to_builtins(result.changes) == tree.json(".", "audit", "--dry-run")["changes"]
    assert tree.snapshot() == before
