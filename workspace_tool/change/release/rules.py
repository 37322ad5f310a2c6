"""The one rule that says whether a dependant is in the way of a release."""

from dataclasses import dataclass
from typing import Literal

from workspace_tool.change.testing.results import PASSING, Verdict

State = Literal[
    "unreadable",
    "declined",
    "broken",
    "needs-review",
    "needs-test",
    "needs-answer",
    "blocked",
    "ready",
]
"""In the order in which they are listed."""

Basis = Literal["tests", "answer", "accepted", "none"]
"""What `ready` rests on. Only `tests` is a proof."""


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What is known about one dependant, for the present files of the change."""

    is_accepted: bool = False
    is_unreadable: bool = False
    has_declined: bool = False
    verdict: Verdict | None = None
    is_proven: bool = False
    can_be_tested: bool = False
    has_weakened_tests: bool = False
    """It is a member, and lost a test or changed its test settings on the branch."""
    is_behind: bool = False
    """Its checkout lacks commits that have been fetched, or that its default branch has gained."""
    has_never_answered: bool = False
    """It was asked, and has answered none of the requests."""
    has_answered: bool = False
    """It answered `done` or `unaffected`, and the library has not changed since."""
    uses_removed: bool = False
    is_direct: bool = True
    are_repos_between_ready: bool = True


def decide(facts: Facts, *, allow_untested: bool = False) -> tuple[State, Basis | None]:
    """Return the first state that applies, and for `ready` its basis."""
    is_untested = facts.can_be_tested and facts.verdict in (None, "untested")
    is_cleared = facts.verdict in PASSING and facts.is_proven
    is_out_of_reach = not (facts.is_direct or facts.can_be_tested or facts.uses_removed)
    rows: list[tuple[bool, State, Basis | None]] = [
        (facts.is_accepted, "ready", "accepted"),
        (facts.is_unreadable, "unreadable", None),
        (facts.has_declined, "declined", None),
        (facts.verdict in ("broken", "broken-earlier"), "broken", None),
        (facts.verdict == "blocked", "blocked", None),
        (is_untested and not allow_untested, "needs-test", None),
        (facts.has_weakened_tests or facts.is_behind, "needs-review", None),
        (facts.has_never_answered, "needs-answer", None),
        (is_cleared and (facts.has_answered or not facts.uses_removed), "ready", "tests"),
        (facts.has_answered and facts.uses_removed, "needs-review", None),
        (facts.has_answered, "ready", "answer"),
        (is_out_of_reach and facts.are_repos_between_ready, "ready", "none"),
        (is_out_of_reach, "blocked", None),
    ]
    for applies, state, basis in rows:
        if applies:
            return state, basis
    return "needs-answer", None
