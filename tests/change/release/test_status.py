"""`change status` and the tally, with real test runs."""

import json

import pytest

from tests.change.release.support import (
    BRANCH,
    FIXED_MID,
    announce,
    answer,
    make_family,
    remove_old,
    states,
    status,
    worktree,
)
from tests.change.testing.support import PY_LIB, PY_USES_GREET, run_test
from tests.support import codes
from workspace_tool import Tree

LIB = "lib/src/lib/__init__.py"


def tally(tree, id, *arguments):
    outcome = tree.run("lib", "messages", "tally", id, "--check", "--json", *arguments)
    assert outcome.code == (0 if outcome.json["complete"] else 1), outcome
    return outcome.json


@pytest.mark.slow
def test_from_the_break_to_ready(tree):
    make_family(tree, "mid", "app", "calm", "site")
    remove_old(tree)
    before = tree.snapshot()
    untested = dict.fromkeys(("mid", "app", "calm"), "needs-test")
    assert states(tree) == untested | {"site": "needs-answer"}
    assert tree.snapshot() == before

    tree.run("lib", *status(tree)["mid"]["command"]["arguments"])
    assert list(states(tree).items()) == [
        ("mid", "broken"),
        ("site", "needs-answer"),
        ("app", "blocked"),
        ("calm", "tests"),
    ]

    notice, asked = announce(tree)
    evidence = tree.json("mid", "messages", "show", asked["mid"])["evidence"]
    assert {(use["file"], use["line"]) for use in evidence["uses"]} >= {("src/mid/__init__.py", 1)}
    assert (evidence["verdict"], evidence["ranges"][0]["file"]) == ("broken", "pyproject.toml")
    assert "cannot import name 'old'" in evidence["log_tail"]
    assert "-def old():" in evidence["diff"]
    assert codes(answer(tree, "mid", asked["mid"], "done")) == ["answer-contradicted"]
    assert codes(answer(tree, "calm", asked["calm"], "unaffected")) == []
    answer(tree, "site", asked["site"], "unaffected")
    lied = tally(tree, notice)
    assert not lied["complete"]
    assert [(r["repo"], r["state"], r["verdict"]) for r in lied["recipients"]] == [
        ("calm", "unaffected", "passes"),
        ("mid", "done", "broken"),
        ("site", "unaffected", None),
    ]
    assert [(r["repo"], r["state"]) for r in lied["indirect"]] == [("app", "blocked")]
    for repo in ("lib", "mid"):
        assert "cannot import" not in tree.git(repo, "diff") + tree.git(repo, "status", "-s")

    tree.json("lib", "change", "start", BRANCH, "mid")
    tree.write(f"{worktree('mid')}/src/mid/__init__.py", FIXED_MID + "import lib\n")
    assert states(tree)["mid"] == "needs-test"
    run_test(tree, "--allow-untested", code=0)
    ready = {"mid": "tests", "app": "tests", "calm": "tests", "site": "answer"}
    assert states(tree) == states(tree, at=".") == states(tree, at=worktree("mid")) == ready
    assert tally(tree, notice)["complete"]
    assert Tree.open(tree.root).repo("lib").change.status().ready
    text = " ".join(tree.run("lib", "change", "status").out.split())
    assert "lib since v1.0.0" in text
    assert "3 proved by tests, 1 on an answer alone" in text
    assert "Still to merge: drop-old in lib (not committed), mid (not committed)" in text

    tree.commit("lib")
    tree.commit(worktree("mid"))
    assert states(tree) == ready


@pytest.mark.slow
def test_a_blocked_repo_gets_a_next_step_once_nothing_else_is_in_its_way(tree):
    make_family(tree, "mid", "app")
    remove_old(tree)
    run_test(tree)
    assert status(tree)["app"]["next"] is None
    tree.json("lib", "change", "accept", "mid", "--reason", "It is retired.")
    assert status(tree)["app"]["command"]["arguments"][:3] == ["change", "accept", "app"]
    tree.write("mid/src/mid/__init__.py", FIXED_MID + "import lib\n")
    tree.run("lib", *status(tree)["app"]["command"]["arguments"])
    assert states(tree)["app"] == "tests"


@pytest.mark.slow
def test_a_passing_test_renews_a_stale_answer(tree):
    make_family(tree, "calm")
    remove_old(tree)
    notice, asked = announce(tree)
    assert states(tree, "--allow-untested") == {"calm": "needs-answer"}
    answer(tree, "calm", asked["calm"], "unaffected")
    assert not tally(tree, notice)["complete"]
    assert tally(tree, notice, "--allow-untested")["complete"]
    tree.write(LIB, PY_LIB + "# more\n")
    assert tally(tree, notice, "--allow-untested")["recipients"][0]["state"] == "stale"
    run_test(tree, code=0)
    renewed = tally(tree, notice)
    assert (renewed["complete"], renewed["recipients"][0]["state"]) == (True, "unaffected")
    answer(tree, "calm", asked["calm"], "declined")
    assert states(tree) == {"calm": "declined"}


def test_a_break_that_is_already_on_the_default_branch_counts(tree):
    make_family(tree, "mid")
    nothing = tree.json("lib", "change", "status", "--check", code=1)
    assert codes(nothing) == ["base-is-head"]
    remove_old(tree, start=False)
    tree.commit("lib")
    notice, asked = announce(tree)
    answer(tree, "mid", asked["mid"], "done")
    assert states(tree) == {"mid": "needs-test"}
    assert states(tree, "--allow-untested") == {"mid": "needs-review"}
    assert not tally(tree, notice, "--allow-untested")["complete"]


@pytest.mark.slow
def test_a_member_that_loses_tests_needs_review(tree):
    make_family(tree, "calm")
    second = "\n\ndef test_old():\n    assert lib.old() == 1\n"
    tree.write("calm/test_app.py", PY_USES_GREET + second)
    tree.commit("calm")
    remove_old(tree)
    tree.json("lib", "change", "start", BRANCH, "calm")
    calm = worktree("calm")
    skipped = "\nimport pytest\n\n@pytest.mark.skip\ndef test_old():\n    pass\n"
    tree.write(f"{calm}/test_app.py", PY_USES_GREET + skipped)
    tree.commit(calm)
    assert run_test(tree, code=0)["calm"]["lost_tests"] == ["test_app.py::test_old"]
    assert states(tree) == {"calm": "needs-review"}

    (tree / calm / "test_app.py").unlink()
    assert states(tree, "--allow-untested") == {"calm": "needs-review"}
    tree.git(calm, "checkout", "main", "--", "test_app.py")
    tree.json(calm, "config", "set", "test.skip", "true")
    assert "test.* settings" in status(tree)["calm"]["reason"]


def test_an_acceptance_holds_until_the_shipped_files_change(tree):
    make_family(tree, "site")
    remove_old(tree)
    accept = ["change", "accept", "site", "--reason", "It is retired."]
    refused = tree.run("lib", *accept, "--json", env={"WSCTL_UNATTENDED": "edit"})
    assert refused.json["error"]["code"] == "accept-unattended"
    assert tree.run("lib", "change", "accept", "lib", "--reason", "x").code == 2
    tree.json("lib", *accept)
    tree.write("lib/docs/news.md", "old is gone")
    assert states(tree) == {"site": "accepted"}
    assert "It is retired." in status(tree)["site"]["reason"]
    tree.write(LIB, "")
    assert states(tree) == {"site": "needs-answer"}


def test_a_repo_that_cannot_be_read_is_in_the_way(tree):
    make_family(tree, "site")
    remove_old(tree)
    tree.json("lib", "change", "accept", "site", "--reason", "Fine.")
    tree.write("other/pyproject.toml", "[project")
    tree.commit("other")
    assert states(tree) == {"other": "unreadable", "site": "accepted"}


def test_results_from_ci_count_only_for_the_present_files(tree, tmp_path):
    make_family(tree, "calm")
    remove_old(tree)
    passing = tree.json("lib", "test", "--only", "calm")
    tree.json("lib", "test", "--clean")
    assert states(tree) == {"calm": "needs-test"}

    def with_results(*changes, linked=passing["linked"]):
        for number, change in enumerate(changes):
            results = {**passing, "linked": linked, "results": [passing["results"][0] | change]}
            (tmp_path / f"ci/{number}").mkdir(parents=True, exist_ok=True)
            (tmp_path / f"ci/{number}/r.json").write_text(json.dumps(results), encoding="utf-16")
        result = tree.json("lib", "change", "status", "--results", tmp_path / "ci")
        return result["repos"][0]["state"], codes(result)

    ignored = ("needs-test", ["result-ignored"])
    assert with_results({}) == ("ready", [])
    assert with_results({"tree": "0" * 64}) == ignored
    assert with_results({"configured": False}) == ignored
    assert with_results({"command": "true"}) == ignored
    assert with_results({"trees": {}}, linked=[]) == ignored
    assert with_results({}, {"verdict": "broken"}) == ("broken", [])
    tree.write(LIB, PY_LIB + "# more\n")
    assert with_results({}, {})[0] == "needs-test"

    (tmp_path / "bad.json").write_text('{"results": 1}')
    for path in ("bad.json", "missing.json"):
        outcome = tree.run("lib", "change", "status", "--results", tmp_path / path, "--json")
        assert (outcome.code, outcome.json["error"]["code"]) == (2, "file-invalid")


def test_the_diff_is_paged_and_shows_untracked_files(tree):
    make_family(tree, "site")
    remove_old(tree)
    tree.write("lib/src/lib/table.py", "".join(f"ROW_{n} = {n}\n" for n in range(2000)))
    tree.write("lib/README.md", "This comes last.\n")
    request, pages, offset = announce(tree)[1]["site"], [], 0
    while offset is not None:
        evidence = tree.json("site", "messages", "show", request, "--diff-offset", offset)[
            "evidence"
        ]
        pages.append(evidence["diff"])
        offset = evidence["next_diff_offset"]
    assert len(pages) > 1
    assert pages[-1].endswith("+This comes last.\n")
    assert "".join(pages).count("\n+ROW_") == 2000
    assert "--diff-offset" in tree.run("site", "messages", "show", request).out
