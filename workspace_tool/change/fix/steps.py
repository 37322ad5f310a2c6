"""Decide which dependants get an agent."""

from msgspec import Struct

from workspace_tool.change.release.agents import choose_sender, find_obstacle, has_agents_work
from workspace_tool.change.release.assessment import Dependant
from workspace_tool.change.release.rules import State


class Step(Struct, frozen=True):
    """What `change fix` would do in one repo."""

    repo: str
    state: State
    notice_from: str | None
    """The provider that sends its notice. For an indirect dependant, that is not the library."""
    skipped: str | None
    """Why it gets no agent, if it gets none."""


def needs_fix(dependant: Dependant) -> bool:
    """Return whether a dependant is work for an agent, or has an agent's work to finish."""
    if dependant.state in ("broken", "needs-answer"):
        return True
    if dependant.state == "declined":
        return not dependant.declines_present_files
    is_unfinished = dependant.state in ("needs-test", "needs-review")
    has_passed = dependant.basis in ("tests", "answer") and dependant.facts.verdict is not None
    return (is_unfinished or has_passed) and has_agents_work(dependant.release, dependant.repo)


def plan_step(dependant: Dependant) -> Step:
    """Choose who asks a dependant, and check that an agent may work there."""
    obstacle = find_obstacle(dependant)
    skipped = obstacle.reason if obstacle else None
    return Step(dependant.repo, dependant.state, choose_sender(dependant), skipped)
