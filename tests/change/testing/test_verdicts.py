"""Each verdict, on Python projects."""

import pytest

from tests.change.testing.support import (
    PY_LIB,
    PY_MID,
    PY_USES_GREET,
    PY_USES_MID,
    PY_USES_OLD,
    assert_verdicts,
    python_app,
    python_lib,
    python_repo,
    run_test,
)

RED = "\n\ndef test_red():\n    assert False\n"
MENDED_MID = "import lib\n\n\ndef value():\n    return len(lib.greet()) - 4\n"


def test_a_break_is_found_in_plain_clones_and_nothing_of_the_users_changes(without_old):
    tree = without_old
    python_app(tree, "spared", PY_USES_GREET, requires=["lib>=1,<2"])
    python_app(tree, "uses", files={"requirements/oldest.txt": "lib==1.0.0\n"})
    tree.write(
        "lib/pyproject.toml", (tree / "lib/pyproject.toml").read_text().replace("1.0.0", "2.0.0")
    )
    before = tree.snapshot()

    results = run_test(tree, code=1)

    assert_verdicts(results, uses="broken", spared="passes")
    assert results["uses"]["new_failures"] == ["test_app.py::test_old"]
    assert results["uses"]["reason"] == "AttributeError: module 'lib' has no attribute 'old'"
    assert (results["spared"]["tests_run"], results["spared"]["proven"]) == (1, True)
    [excluded] = results["spared"]["excluded_by"]
    assert (excluded["line"], excluded["constraint"]) == (1, ">=1,<2")
    assert tree.snapshot() == before

    again = tree.run("lib", "test", "--yes")
    assert "spared  passes   1 test; its range >=1,<2 excludes 2.0.0" in again.out
    assert "its range ==1.0.0 in oldest.txt excludes" in " ".join(again.out.split())
    assert "1 passes, 1 broken (2 unchanged since an earlier run)" in again.out

    tree.write("lib/src/lib/__init__.py", PY_LIB + "# mended\n")
    assert_verdicts(run_test(tree, "--only", "uses", code=0), uses="passes")


def test_an_old_failure_neither_blames_the_change_nor_hides_a_new_one(without_old):
    python_app(without_old, "red", PY_USES_GREET + RED, files={"test_gone.py": "import gone\n"})
    python_app(without_old, "redder", RED + PY_USES_OLD, command="python -m pytest -x")
    results = run_test(without_old)
    assert_verdicts(results, red="already-failing", redder="broken")
    assert results["redder"]["new_failures"] == ["test_app.py::test_old"]


def test_a_break_behind_a_skip_is_found(without_old):
    skipping = "import pytest\npytest.importorskip('lib.gone', exc_type=ImportError)\n"
    without_old.write("lib/src/lib/gone.py", "")
    without_old.git("lib", "add", "src/lib/gone.py")
    without_old.git("lib", "commit", "-m", "Add a module")
    (without_old / "lib/src/lib/gone.py").unlink()
    files = {"test_gone.py": skipping + "def test_it(): pass\n"}
    python_app(without_old, test=PY_USES_GREET, files=files)
    results = run_test(without_old)
    assert_verdicts(results, app="broken")
    assert results["app"]["reason"] == "test_gone.py::test_it no longer runs"


def test_a_break_from_before_the_base_is_not_already_failing(without_old):
    without_old.commit("lib")
    without_old.write("lib/src/lib/unrelated.py", "X = 1\n")
    python_app(without_old)
    assert_verdicts(run_test(without_old, code=1), app="broken-earlier")


def test_a_broken_sibling_blocks_and_a_mended_one_is_needed(without_old):
    tree = without_old
    python_repo(tree, "mid", {"src/mid/__init__.py": PY_MID, "test_mid.py": PY_USES_MID}, ["lib"])
    python_app(tree, test=PY_USES_MID, requires=["mid"])
    results = run_test(tree)
    assert_verdicts(results, mid="broken", app="blocked")
    assert (list(results), results["app"]["blocked_by"]) == (["mid", "app"], ["mid"])

    tree.write("mid/src/mid/__init__.py", MENDED_MID)
    results = run_test(tree, code=0)
    assert_verdicts(results, mid="passes", app="passes")
    assert results["app"]["needs"] == ["mid"]


def test_tests_that_never_load_the_library_prove_nothing(without_old):
    python_app(without_old, test="def test_nothing(): pass\n")
    assert_verdicts(run_test(without_old, code=1), app="not-exercised")
    assert_verdicts(run_test(without_old, "--allow-untested", code=0), app="not-exercised")


@pytest.mark.ecosystems
def test_a_flaky_test_does_not_blame_the_change(without_old, tmp_path):
    flaky = f"def test_flaky():\n    open({str(tmp_path / 'seen')!r}, 'x').close()\n"
    fails_once = f"import pytest\n{flaky}".replace(
        "    open", "    with pytest.raises(OSError): open"
    )
    python_app(without_old, test=PY_USES_GREET + fails_once)
    results = run_test(without_old)
    assert_verdicts(results, app="passes")
    assert "failed once" in results["app"]["reason"]


@pytest.mark.ecosystems
def test_a_test_that_only_happened_to_pass_at_the_base_is_not_blamed(without_old, tmp_path):
    count = f"with open({str(tmp_path / 'runs')!r}, 'a') as f: run = f.tell() + f.write('x')\n"
    python_app(without_old, test=PY_USES_GREET + count + "def test_flaky(): assert run == 2\n")
    results = run_test(without_old)
    assert_verdicts(results, app="untested")
    assert "test_flaky is flaky at the base too" in results["app"]["reason"]


@pytest.mark.ecosystems
@pytest.mark.parametrize(
    ("command", "test", "reason"),
    [
        ("python -m pytest --stepwise", RED + PY_USES_OLD, "stops at an old failure"),
        ("python -m pytest && python other.py", PY_USES_GREET + RED, "stops at an old failure"),
        ("python test_app.py", "import lib\nraise SystemExit(3)\n", "names no failing test"),
        ("python -m pytest", "import lib\n" + RED, "none of its tests passed"),
        ("python -m pytest --collect-only", PY_USES_OLD, "none of its tests passed"),
        (
            "python -m pytest",
            PY_USES_GREET + "def test_exit(): __import__('os')._exit(0)",
            "finish",
        ),
    ],
)
def test_a_run_that_cannot_be_compared_is_untested(without_old, command, test, reason):
    python_app(without_old, test=test, command=command)
    results = run_test(without_old, code=1)
    assert_verdicts(results, app="untested")
    assert reason in results["app"]["reason"]


@pytest.mark.ecosystems
def test_a_members_own_bad_edit_is_not_already_failing(without_old):
    python_app(without_old)
    without_old.write("app/test_app.py", PY_USES_OLD.replace("lib.old()", "lib.typo()"))
    assert_verdicts(run_test(without_old, "--with", "app"), app="broken")


@pytest.mark.ecosystems
def test_a_requirement_that_the_change_raises_is_not_kept_for_the_base(tree):
    python_lib(tree)
    pyproject = tree / "lib/pyproject.toml"
    pyproject.write_text(
        pyproject.read_text().replace("dependencies = []", 'dependencies = ["helper>=2"]')
    )
    test = "import helper\ndef test_helper(): assert helper.VERSION == '1.0.0'\n"
    python_app(tree, test=PY_USES_GREET + test, requires=["lib", "helper==1.0.0"])
    assert_verdicts(run_test(tree), app="broken")


@pytest.mark.ecosystems
def test_unittest_and_a_runner_without_counts(without_old):
    case = "import lib, unittest\nclass T(unittest.TestCase):\n    def test_a(self): lib.greet()\n"
    red = "    def test_red(self): self.fail()\n"
    python_app(without_old, "red", case + red, command="python -m unittest")
    python_app(
        without_old,
        "new",
        case + red + "    def test_b(self): lib.old()\n",
        command="python -m unittest",
    )
    python_app(without_old, "quiet", "import lib\n", command="python test_app.py")
    python_app(without_old, "loud", "from lib import old\n", command="python test_app.py")
    results = run_test(without_old)
    assert_verdicts(results, red="already-failing", new="broken", quiet="passes", loud="broken")
    assert results["loud"]["reason"].startswith("ImportError: cannot import name 'old'")
