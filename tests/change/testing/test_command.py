"""What `wsctl test` links and runs, its settings, its cache, its formats and its Python API."""

import os
import re

import msgspec
import pytest

from tests.change.testing.support import (
    PY_LIB,
    PY_LIB_WITHOUT_OLD,
    PY_MID,
    PY_USES_GREET,
    PY_USES_MID,
    assert_verdicts,
    plain_repo,
    python_app,
    python_lib,
    python_repo,
    run_test,
)
from tests.support import PROJECT, needs_posix, symlink
from workspace_tool import BadInput, Tree
from workspace_tool.change.testing import cache


def linked(tree, at, *arguments):
    return [each["repo"] for each in tree.json(at, "test", "--dry-run", *arguments)["linked"]]


def test_a_dry_run_lists_the_commands_and_writes_nothing(without_old):
    tree = without_old
    python_app(tree, "guessed")
    python_app(tree, "own", command="make check")
    python_app(tree, "skipped", skip=True)
    plain_repo(tree, "bare", {"requirements.txt": "lib\n"})
    assert tree.run("lib", "test", "--dry-run").out.splitlines()[2:] == [
        "REPO     COMMAND",
        "bare     none: its files show no tests; if it has some, set test.command",
        "guessed  python -m pytest",
        "own      make check",
        "skipped  none: it has test.skip",
    ]
    assert not cache.cache_folder(os.environ).exists()


def test_benchmarks_are_left_out_unless_the_project_chooses_its_tests(without_old):
    tree, benchmarks = without_old, {"benchmarks/micro/conftest.py": ""}
    python_app(tree, "both", files=benchmarks)
    python_app(tree, "chooses", files=benchmarks | {"tox.ini": "[pytest]\ntestpaths = .\n"})
    plain_repo(tree, "only", benchmarks | {"requirements.txt": "lib\n"})
    assert [each["command"] for each in tree.json("lib", "test", "--dry-run")["results"]] == [
        "python -m pytest --ignore=benchmarks",
        "python -m pytest",
        "python -m pytest",
    ]


def test_it_links_the_current_repo_those_named_or_every_change(without_old):
    tree = without_old
    python_repo(tree, "mid", {"src/mid/__init__.py": PY_MID}, ["lib"])
    tree.write("mid/src/mid/__init__.py", "")
    python_app(tree, requires=["mid"])
    assert linked(tree, "lib") == ["lib"]
    assert linked(tree, "lib", "--with", "mid") == linked(tree, ".") == ["lib", "mid"]


def test_with_nothing_to_compare_the_base_is_the_newest_release(tree):
    python_lib(tree)
    python_app(tree)
    refused = tree.run("lib", "test")
    assert (refused.code, "--since" in refused.err) == (2, True)
    tree.git("lib", "tag", "v1.0.0")
    tree.write("lib/src/lib/__init__.py", PY_LIB_WITHOUT_OLD)
    tree.commit("lib")
    [lib] = tree.json("lib", "test", "--dry-run")["linked"]
    assert lib["base"] == tree.git("lib", "rev-parse", "v1.0.0").strip()


def test_a_repo_that_is_not_adopted_needs_a_yes_and_a_skipped_one_does_not_fail(without_old):
    tree = without_old
    python_app(tree, "skipped", skip=True)
    assert tree.json("lib", "test")["results"][0]["verdict"] == "untested"
    python_app(tree, "clone")
    clone, _ = tree.json("lib", "test", code=1)["results"]
    assert clone["reason"] == "it is not adopted; add --yes to run its code"
    assert not list(cache.cache_folder(os.environ).glob("*/work"))


def test_a_setting_that_is_wrong_is_named(without_old):
    python_app(without_old, "typo", comand="true")
    python_app(without_old, "outside", copy=["../lib"])
    results = run_test(without_old, code=1)
    assert "there is no setting test.comand" in results["typo"]["reason"]
    assert "not a path inside the repo" in results["outside"]["reason"]


@needs_posix("a POSIX shell")
def test_the_settings_link_a_provider_of_any_kind(tree):
    tree.repo("lib", provides=["app"])
    plain_repo(tree, "lib", {"answer.txt": "42\n"})
    tree.repo("app", consumes=["lib"])
    plain_repo(tree, "app", {".gitignore": ".env\nsecret\n", ".env": "42\n", "secret": ""})
    settings = {
        "install": "touch installed",
        "link": 'cp "$WSCTL_LINK_PATHS/answer.txt" linked',
        "build": "cp linked built",
        "command": "test -e installed -a ! -e secret && cmp built .env",
        "copy": ".env",
    }
    tree.write("lib/notes.txt", "An edit.\n")
    assert "set test.link" in run_test(tree, code=1)["app"]["reason"]
    for key, value in settings.items():
        tree.json("app", "config", "set", f"test.{key}", value)
    result = run_test(tree, code=0)["app"]
    assert (result["verdict"], result["proven"]) == ("passes", False)
    assert "not proven" in result["reason"]
    assert Tree.open(tree.root).repo("lib").test().ok

    assert run_test(tree)["app"]["cached"]
    assert not run_test(tree, "--no-cache")["app"]["cached"]
    tree.write("lib/answer.txt", "43\n")
    assert_verdicts(run_test(tree), app="broken")
    tree.write("app/.env", "43\n")
    assert_verdicts(run_test(tree), app="passes")


@pytest.mark.ecosystems
def test_a_snapshot_has_edits_tags_links_and_submodules_and_cannot_push(without_old):
    tree = without_old
    plain_repo(tree, "data", {"value.txt": "committed"})
    check = """
import os, subprocess
def test_snapshot():
    assert open('link').read() == 'edited' and os.path.islink('link')
    assert os.path.exists('untracked') and not os.path.exists('deleted')
    assert subprocess.check_output(['git', 'describe', '--tags']) == b'v7\\n'
    assert subprocess.run(['git', 'push', 'origin', 'HEAD:refs/heads/new']).returncode
"""
    python_app(tree, test=PY_USES_GREET + check, files={"deleted": ""})
    tree.git("app", "submodule", "add", "../data")
    symlink(tree / "app/link", "data/value.txt")
    tree.commit("app")
    tree.git("app", "tag", "v7")
    tree.write("app/data/value.txt", "edited")
    tree.write("app/untracked", "")
    (tree / "app/deleted").unlink()
    before = tree.snapshot()
    assert_verdicts(run_test(tree), app="passes")
    assert tree.snapshot() == before


@pytest.mark.ecosystems
def test_a_siblings_unrelated_work_is_not_blamed_on_the_change(tree):
    python_lib(tree)
    tree.write("lib/src/lib/__init__.py", PY_LIB + "# An edit.\n")
    python_repo(tree, "mid", {"src/mid/__init__.py": PY_MID}, ["lib"], skip=True)
    tree.write("mid/src/mid/__init__.py", "half done\n")
    python_app(tree, test=PY_USES_MID, requires=["mid"])
    assert_verdicts(run_test(tree, code=0), mid="untested", app="passes")


def test_the_python_api_github_and_clean_share_one_result(without_old, tmp_path, monkeypatch):
    tree = without_old
    python_app(tree)
    monkeypatch.chdir(tree.root)
    page = (PROJECT / "docs/testing.md").read_text(encoding="utf-8")
    [example], names = re.findall(r"```python\n(.*?)```", page, re.DOTALL), {}
    exec(example, names)
    assert names["broken"] == ["app"]
    [result] = msgspec.to_builtins(Tree.open().test(yes=True))["results"]
    assert result | {"seconds": 0} == run_test(tree)["app"] | {"seconds": 0}
    with pytest.raises(BadInput, match="list of strings"):
        Tree.open().test(command="python -m pytest")

    env = {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary.md")}
    outcome = tree.run("lib", "test", "--yes", "--format", "github", env=env)
    assert outcome.code == 1
    assert "::error title=app%3A broken::AttributeError: module 'lib' has no" in outcome.out
    assert "| app | broken | AttributeError" in (tmp_path / "summary.md").read_text()

    cache.prune(os.environ)
    assert os.path.exists(result["log"])
    cache.prune(os.environ, limit=1)
    assert not os.path.exists(result["log"])
    assert tree.json(".", "test", "--clean")["freed_bytes"] > 0
    left = [path for path in cache.cache_folder(os.environ).rglob("*") if path.is_file()]
    assert {path.suffix for path in left} <= {".lock"}
