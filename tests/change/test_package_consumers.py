"""Consumers that only package files name, in a folder of plain clones with no setup."""

import subprocess

import pytest

from tests.change.support import posix_only, python
from tests.manifests.packages.support import checkout
from tests.support import WSCTL, codes
from workspace_tool import Tree


def package(tree, name, **fields):
    checkout(tree, name, {"package.json": {"name": name, **fields}})


@pytest.fixture
def clones(tree):
    """`lib` is changed. `app` ships it, and `tool` only tests with it."""
    tree.write("lib/package.json", {"name": "lib"})
    tree.commit("lib")
    tree.write("lib/index.js", "")
    package(tree, "app", dependencies={"lib": "^1"})
    package(tree, "site", devDependencies={"app": "1"})
    package(tree, "tool", devDependencies={"lib": "file:../lib"})
    package(tree, "beyond", dependencies={"tool": "1", "site": "1"})
    return tree


def affected(tree, *more, at="lib"):
    return [repo["id"] for repo in tree.json(at, "graph", "affected", *more)["affected"]]


def run(tree, *flags, code=0):
    outcome = tree.run("lib", "exec", "--json", *flags, "--", *python(""))
    assert outcome.code == code, outcome
    return outcome.json


def test_any_scope_is_affected_but_only_shipped_ones_carry_on(clones):
    assert affected(clones) == ["app", "tool", "site"]
    assert affected(clones, "--dev") == ["app", "tool", "beyond", "site"]
    impact = clones.json("lib", "graph", "impact", "lib")["impacted"]
    assert [repo["id"] for repo in impact] == ["app", "tool", "site"]
    assert clones.json("lib", "graph", "path", "site", "lib")["path"] == ["site", "app", "lib"]
    clones.json("lib", "graph", "path", "beyond", "lib", code=1)


def test_a_repo_that_also_ships_the_change_passes_it_on(clones):
    package(clones, "tool", devDependencies={"lib": "1"}, dependencies={"app": "1"})
    assert "beyond" in affected(clones)


def test_a_worktree_and_a_subfolder_of_a_plain_clone_see_its_siblings(clones):
    clones.git("lib", "worktree", "add", "-q", "../../elsewhere")
    clones.write("../elsewhere/src/new.js", "")
    result = clones.json("../elsewhere/src", "graph", "affected")
    assert (result["changed"][0]["files"], len(result["affected"])) == (["src/new.js"], 3)


@pytest.mark.parametrize("manifest", [{"name": "renamed"}, None])
def test_a_package_that_is_renamed_or_removed_still_reaches_its_users(clones, manifest):
    (clones / "lib/package.json").unlink()
    if manifest:
        clones.write("lib/package.json", manifest)
    assert "app" in affected(clones)
    clones.json(".", "init", "--all")
    sent = clones.json("lib", "messages", "announce", "-s", "Renamed", "--body", "x")
    tally = clones.json("lib", "messages", "tally", sent["id"])
    assert "app" in [row["repo"] for row in tally["recipients"]]


def test_paths_narrow_a_package_only_if_it_has_the_services_name(clones):
    for service, expected in (("lib", False), ("api", True)):
        provides = [{"service": service, "consumer": "app", "paths": ["api/**"]}]
        clones.write("lib/.prd_plugin/services.json", {"provides": provides})
        clones.repo("app")
        assert ("app" in affected(clones)) == expected


def test_no_infer_counts_only_declarations_and_says_so(clones):
    clones.repo("lib")
    result = clones.json("lib", "graph", "affected", "--no-infer")
    assert (result["affected"], codes(result)) == ([], ["dependencies-not-inferred"])
    clones.json("lib", "graph", "affected", "--no-infer", "--dev", code=2)


def test_an_edge_keeps_its_evidence(clones):
    [found] = Tree.open(clones.root).dependencies.edges["app", "lib"]["requirements"]
    assert (found.ecosystem, found.package, found.scope) == ("npm", "lib", "runtime")
    assert (found.file, found.line, found.constraint) == (str(clones / "app/package.json"), 4, "^1")


def test_nothing_runs_in_a_plain_clone_without_infer(clones):
    clones.repo("lib")
    results = run(clones, "--affected", code=1)["results"]
    assert {each["repo"]: each["status"] for each in results} == {
        "lib": "ok",
        **dict.fromkeys(("app", "site", "tool"), "skipped"),
    }
    assert "--infer" in results[-1]["reason"]
    run(clones, "--dependents-of", "lib", "--dry-run", code=1)
    assert [each["repo"] for each in run(clones, "--all")["results"]] == ["lib"]
    runs = clones.run("lib", "dispatch", "--affected", "--json", "--", *python(""))
    assert (runs.code, [each["status"] for each in runs.json["runs"]]) == (1, ["skipped"] * 3)


def test_exec_warns_about_each_consumer_that_uses_a_release(clones):
    result = run(clones, "--affected", "--infer")
    assert result["results"][0]["repo"] == "lib"
    assert [(f["code"], f["repo"]) for f in result["findings"]] == [
        ("consumer-uses-release", "app")
    ]
    assert "`wsctl test`" in result["findings"][0]["hint"]


def test_independent_runs_everywhere_whatever_fails(clones):
    failing = python("raise SystemExit(1)")
    outcome = clones.run(".", "exec", "--all", "--infer", "--independent", "--json", "--", *failing)
    assert (outcome.code, [each["status"] for each in outcome.json["results"]]) == (
        1,
        ["failed"] * 5,
    )


@posix_only
def test_a_prompt_appears_before_it_is_answered(tree):
    tree.repo("lib")
    command = [*WSCTL, "exec", "--all", "-j1", "--", *python("print('Got', input('Go on? '))")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tree.root, **pipes) as process:
        prompt = "lib │ Go on? ".encode()
        assert process.stdout.read(len(prompt)) == prompt
        assert process.communicate(b"yes\n")[0].startswith(b"Got yes\n")


def test_deps_list_works_in_a_plain_clone(clones):
    listed = clones.json("app", "deps", "list")
    names = [[each["repo"] for each in listed[side]] for side in ("depends_on", "used_by")]
    assert (listed["repo"], names) == ("app", [["lib"], ["site"]])
    assert clones.json(".", "deps", "list", code=4)["error"]["code"] == "not-in-repo"


def test_an_organizations_dot_github_repo_is_a_consumer_like_any_other(clones):
    clones.git("lib", "remote", "add", "origin", "https://github.com/acme/lib")
    workflow = "jobs:\n  test:\n    steps:\n      - uses: acme/lib@v1\n"
    checkout(clones, ".github", {".github/workflows/shared.yml": workflow})
    checkout(clones, ".cache", {"package.json": {"dependencies": {"lib": "1"}}})
    assert affected(clones) == ["app", "github", "tool", "site"]


def test_exec_in_all_repos_does_not_succeed_when_none_is_adopted(clones):
    outcome = clones.run(".", "exec", "--all", "--json", "--", *python(""))
    assert (outcome.code, {each["status"] for each in outcome.json["results"]}) == (1, {"skipped"})


def test_an_empty_answer_says_which_folder_was_searched(tree):
    tree.write("libs/lib/package.json", {"name": "lib"})
    tree.commit("libs/lib")
    tree.write("libs/lib/index.js", "")
    package(tree, "app", dependencies={"lib": "1"})
    printed = "".join(tree.run("libs/lib", "graph", "affected").out.split())
    assert f"under{tree / 'libs'}isaffected" in printed
    assert affected(tree, "--root", tree.root, at="libs/lib") == ["app"]


def test_announce_says_when_it_could_not_look_for_a_removed_package(tree):
    tree.repo("lib")
    tree.commit("lib")
    result = tree.json("lib", "messages", "announce", "-s", "Renamed", "--body", "It is lib2 now.")
    assert (result["id"], codes(result)) == (None, ["base-is-head"])
