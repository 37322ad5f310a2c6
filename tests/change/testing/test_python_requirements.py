"""Where the requirements of a Python project's tests are found."""

import tomllib

import pytest

from tests.change.testing.support import (
    PY_USES_GREET,
    assert_verdicts,
    python_app,
    python_repo,
    run_test,
)
from workspace_tool.change.testing.ecosystems.pypi.requirements import listed_by_tools, tox_extras

POETRY = """
[tool.poetry.dev-dependencies]
caret = "^7.2.0"
young = "^0.6"
tilde = { version = "~1.2.3", extras = ["toml"] }
exact = "1.0"
either = "^1 || ^2"
several = [{ version = "1", python = "<3.8" }, { version = "2", python = ">=3.8" }]
private = { version = "1", source = "own" }
beside = { path = "../beside" }
"""
TOX = """
[testenv]
extras = unused
deps =
    pytest-mock>=3  # a comment
    -r{toxinidir}/more.txt
    -r missing.txt
    oldest: lib==0.1
    lib @ https://example.com/lib.zip
    {[base]deps}
[testenv:py{311,312}]
extras =
    links, tables
    docs: themes
"""


@pytest.mark.parametrize(
    ("toml", "expected"),
    [
        (
            POETRY,
            "caret[]>=7.2.0,<8 young[]>=0.6,<0.7 tilde[toml]>=1.2.3,<1.3 exact[]==1.0 "
            "either[] several[]",
        ),
        (POETRY + "[tool.poetry.group.test.dependencies]\na = '>=1'", "a[]>=1"),
        ("[tool.pdm.dev-dependencies]\nlint = ['b']\ntest = ['a', '-e ./c']", "a"),
        ("[tool.uv]\ndev-dependencies = ['a']", "a"),
        ("[tool.hatch.envs]\ndefault.dependencies = ['b']\ntest.dependencies = ['a']", "a"),
        ("", ""),
    ],
)
def test_the_first_list_of_a_tool_is_spelled_for_uv(tmp_path, toml, expected):
    (tmp_path / "tox.ini").write_text(TOX)
    (tmp_path / "more.txt").touch()
    from_tox = ["pytest-mock>=3", "--requirements=more.txt"]
    assert listed_by_tools(tmp_path, tomllib.loads(toml)) == expected.split() + from_tox


def test_only_the_extras_that_tox_always_installs_count(tmp_path):
    (tmp_path / "tox.ini").write_text(TOX)
    assert tox_extras(tmp_path) == ["links", "tables"]
    (tmp_path / "tox.ini").write_text("not an ini file")
    assert tox_extras(tmp_path) == []


@pytest.mark.ecosystems
def test_what_only_a_tool_lists_is_installed(without_old):
    test = f"{PY_USES_GREET}\n\ndef test_helper():\n    import helper\n"
    files = {"test_it.py": test, "tox.ini": "[testenv]\ndeps = helper\n"}
    pyproject = python_repo(without_old, "app", files, ["lib"]) / "pyproject.toml"
    pyproject.write_text(pyproject.read_text().replace("tests = ", "lint = "))
    without_old.commit("app")
    assert_verdicts(run_test(without_old), app="passes")


@pytest.mark.ecosystems
def test_the_reason_names_the_option_of_a_missing_plugin(without_old):
    python_app(without_old, files={"pytest.ini": "[pytest]\naddopts = --cov\n"})
    results = run_test(without_old)
    assert_verdicts(results, app="untested")
    assert results["app"]["reason"].endswith("unrecognized arguments: --cov")
