"""What must hold alike for Go, Cargo, Maven and Gradle."""

import pytest

from tests.change.testing.support import assert_verdicts, run_test

pytestmark = pytest.mark.ecosystems


@pytest.fixture(params=["go", "cargo", "maven", "gradle"])
def projects(request):
    return request.getfixturevalue(request.param)


def test_a_changed_result_breaks_only_those_that_expect_the_old_one(projects, tree):
    projects.change_lib(value=2)
    projects.app("breaks", tests={"Other": "1 < 2", "Value": f"{projects.call} == 1"})
    projects.app("adapted", expects=2)
    before = tree.snapshot()
    results = run_test(tree, code=1)
    assert_verdicts(results, breaks="broken", adapted="passes")
    [failure] = results["breaks"]["new_failures"]
    assert "value" in failure.lower()
    assert "wrong" in results["breaks"]["reason"]
    assert (results["adapted"]["tests_run"], results["adapted"]["proven"]) == (1, True)
    assert tree.snapshot() == before
    assert projects.leaks() == []


def test_a_renamed_function_breaks_the_build(projects, tree):
    projects.change_lib(value=1, function="renamed")
    projects.app("app")
    results = run_test(tree, code=1)
    assert_verdicts(results, app="broken")
    assert any(
        words in results["app"]["reason"] for words in ("undefined: lib.Value", "cannot find")
    ), results


def test_an_old_failure_is_not_blamed_on_the_change(projects, tree):
    projects.change_lib(value=1)
    projects.app("app", tests={"Red": "1 > 2", "Value": f"{projects.call} == 1"})
    assert_verdicts(run_test(tree, code=0), app="already-failing")


def test_tests_that_never_use_the_library_do_not_pass(projects, tree):
    projects.change_lib()
    projects.app("idle", tests={"Other": "1 < 2"})
    projects.app("empty", tests={})
    assert_verdicts(run_test(tree, code=1), idle="not-exercised", empty="untested")


def test_a_package_of_a_monorepo_is_linked_with_those_that_it_needs(projects, tree):
    projects.change("mono", projects.monorepo_files(1), projects.monorepo_files(2))
    projects.app("app", expects=2)
    assert_verdicts(run_test(tree, at="mono", code=0), app="passes")
