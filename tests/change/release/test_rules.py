"""The first row that applies decides a dependant's state."""

import itertools

import pytest

from workspace_tool.change.release.rules import Facts, decide

PASSES = {"can_be_tested": True, "verdict": "passes", "is_proven": True}


@pytest.mark.parametrize(
    ("facts", "expected"),
    [
        ({"is_accepted": True, "is_unreadable": True, "verdict": "broken"}, ("ready", "accepted")),
        ({"is_unreadable": True, "has_declined": True}, ("unreadable", None)),
        ({"has_declined": True, **PASSES}, ("declined", None)),
        ({"verdict": "broken", "has_answered": True}, ("broken", None)),
        ({"verdict": "broken-earlier", "has_answered": True}, ("broken", None)),
        ({"verdict": "blocked", "has_answered": True}, ("blocked", None)),
        ({"can_be_tested": True, "has_answered": True}, ("needs-test", None)),
        ({"can_be_tested": True, "verdict": "untested"}, ("needs-test", None)),
        ({**PASSES, "has_weakened_tests": True, "has_answered": True}, ("needs-review", None)),
        ({**PASSES, "has_never_answered": True}, ("needs-answer", None)),
        (PASSES, ("ready", "tests")),
        ({**PASSES, "verdict": "already-failing"}, ("ready", "tests")),
        ({**PASSES, "is_proven": False}, ("needs-answer", None)),
        ({**PASSES, "is_proven": False, "has_answered": True}, ("ready", "answer")),
        ({**PASSES, "uses_removed": True}, ("needs-answer", None)),
        ({**PASSES, "uses_removed": True, "has_answered": True}, ("ready", "tests")),
        ({"uses_removed": True, "has_answered": True}, ("needs-review", None)),
        ({"verdict": "not-exercised", "has_answered": True}, ("ready", "answer")),
        ({"is_direct": False}, ("ready", "none")),
        ({"is_direct": False, "are_repos_between_ready": False}, ("blocked", None)),
        ({"is_direct": False, "uses_removed": True}, ("needs-answer", None)),
        ({}, ("needs-answer", None)),
    ],
)
def test_each_row(facts, expected):
    assert decide(Facts(**facts)) == expected


def test_allow_untested_lets_only_an_answer_stand_in_for_a_test():
    untested = {"can_be_tested": True}
    assert decide(Facts(**untested), allow_untested=True) == ("needs-answer", None)
    assert decide(Facts(**untested, has_answered=True), allow_untested=True) == ("ready", "answer")


def test_only_the_owner_can_clear_a_repo_whose_tests_fail():
    flags = [name for name, value in vars(Facts()).items() if isinstance(value, bool)]
    for values in itertools.product([False, True], repeat=len(flags)):
        for verdict in ("broken", "broken-earlier", "blocked"):
            facts = Facts(verdict=verdict, **dict(zip(flags, values, strict=True)))
            assert (decide(facts, allow_untested=True)[0] == "ready") == facts.is_accepted
