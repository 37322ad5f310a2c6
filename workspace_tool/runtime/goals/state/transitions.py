"""Every way in which a goal's state changes."""

from typing import Literal, NamedTuple

from workspace_tool.runtime.goals.state.model import State
from workspace_tool.runtime.goals.state.rows import HELD, LIVE, GoalRow, Stage
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.text import one_line

Blocker = Literal["paused", "blocked", "waiting"]
Verb = Literal[
    "claim",
    "give",
    "reserve",
    "renew",
    "release",
    "request-release",
    "revoke",
    "complete",
    "block",
    "unblock",
    "pause",
    "resume",
    "cancel",
    "retire",
    "restore",
    "wait",
    "finish",
    "reopen",
    "empty",
]


class Transition(NamedTuple):
    """From which stages, to which (None keeps it), unless what, and whether `attempt` rises."""

    sources: tuple[Stage, ...]
    target: Stage | None = None
    barred_by: tuple[Blocker, ...] = ()
    supersedes: bool = False


_UNRETIRED: tuple[Stage, ...] = (*LIVE, "done", "emptied", "cancelled")

TRANSITIONS: dict[Verb, Transition] = {
    # Leases.
    "claim": Transition(LIVE, "claimed", ("paused", "blocked", "waiting"), supersedes=True),
    "give": Transition(LIVE, "claimed", ("paused", "waiting"), supersedes=True),
    "reserve": Transition(LIVE, "open", supersedes=True),
    "renew": Transition(("claimed",)),
    "release": Transition(HELD, "open"),
    "request-release": Transition(("claimed",), "release_requested"),
    "revoke": Transition(HELD, "open", supersedes=True),
    "complete": Transition(HELD, "done", ("blocked", "waiting")),
    # Steering.
    "block": Transition(LIVE),
    "unblock": Transition(LIVE),
    "pause": Transition(_UNRETIRED),
    "resume": Transition((*_UNRETIRED, "retired")),
    "cancel": Transition((*LIVE, "emptied"), "cancelled", supersedes=True),
    "retire": Transition(_UNRETIRED, "retired", supersedes=True),
    "restore": Transition(("retired",), "open"),
    # What follows from other goals.
    "wait": Transition((*_UNRETIRED, "retired")),
    "finish": Transition(("open",), "done", ("waiting",)),
    "reopen": Transition(("done", "emptied"), "open"),
    "empty": Transition(("open",), "emptied"),
}

_REFUSALS: dict[Stage | Blocker, tuple[str, str, str]] = {
    "open": ("not-holder", "has no holder", "Take it with `wsctl goals claim {id}`."),
    "claimed": ("goal-held", "is held by {holder}", "See `wsctl goals ready`."),
    "release_requested": (
        "release-requested",
        "is asked back from {holder}, whose agent was disabled",
        "Complete it, hand it off, or run `wsctl goals release {id}`.",
    ),
    "done": ("goal-done", "is done", "See `wsctl goals ready`."),
    "emptied": ("goal-cancelled", "has only cancelled tasks", "See `wsctl goals tree {id}`."),
    "cancelled": ("goal-cancelled", "is cancelled", "See `wsctl goals history {id}`."),
    "retired": ("goal-retired", "is retired", "See `wsctl goals history {id}`."),
    "paused": (
        "goal-paused",
        "is paused",
        "An orchestrator can resume the highest paused goal in `wsctl goals tree`.",
    ),
    "blocked": (
        "goal-blocked",
        "is blocked ({reason})",
        "When that is over, run `wsctl goals unblock {id}`.",
    ),
    "waiting": (
        "goal-waiting",
        "depends on a goal that is not done",
        "`wsctl goals show {id}` names it.",
    ),
}


def apply(goal: GoalRow, verb: Verb, **changes: object) -> None:
    """Make a transition and the `changes` that go with it, or raise `Refused`. It saves nothing."""
    transition = TRANSITIONS[verb]
    require_stage(goal, transition.sources)
    for bar in transition.barred_by:
        if getattr(goal, bar):
            raise refusal(goal, bar)
    goal.stage = transition.target or goal.stage
    goal.attempt += transition.supersedes
    if goal.stage not in HELD:
        goal.session, goal.holder, goal.free_at = None, None, 0
    if goal.stage not in LIVE:
        goal.assignee, goal.blocked = None, None
    for name, value in changes.items():
        setattr(goal, name, value)


def allows(goal: GoalRow, verb: Verb) -> bool:
    """Whether `apply` would go through."""
    sources, _, barred_by, _ = TRANSITIONS[verb]
    return goal.stage in sources and not any(getattr(goal, bar) for bar in barred_by)


def require_stage(goal: GoalRow, stages: tuple[Stage, ...]) -> None:
    """Refuse a goal in any other stage."""
    if goal.stage not in stages:
        raise refusal(goal, goal.stage)


def require_leaf(goal: GoalRow) -> None:
    """Refuse a goal that is over, or that is not itself a piece of work."""
    require_stage(goal, LIVE)
    if not goal.leaf:
        message = f"{goal.id} has tasks of its own, and finishes when they do."
        raise Refused("goal-not-leaf", message, f"Choose one from `wsctl goals tree {goal.id}`.")


def refusal(goal: GoalRow, cause: Stage | Blocker) -> Refused:
    """The error for a stage or a bar that is in the way."""
    code, problem, hint = _REFUSALS[cause]
    facts = {"id": goal.id, "holder": goal.holder, "reason": one_line(goal.blocked or "", 200)}
    return Refused(code, f"{goal.id} {problem.format(**facts)}.", hint.format(**facts))


def state_of(goal: GoalRow, now: float) -> State:
    """The one word that is shown for a stage and its bars."""
    if goal.stage == "emptied":
        return "cancelled"
    if goal.stage not in ("open", "claimed"):
        return goal.stage
    if goal.paused:
        return "paused"
    if goal.blocked:
        return "blocked"
    if goal.stage == "claimed":
        return "claimed" if goal.free_at > now else "expired"
    if goal.waiting:
        return "waiting"
    return "ready" if goal.leaf else "open"
