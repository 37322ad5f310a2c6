"""The goal state machine."""

from typing import Literal, NamedTuple

from workspace_tool.team.goal_state.model import State
from workspace_tool.team.goal_state.rows import HELD, LIVE, UNFINISHED, GoalRow, Stage
from wsctl_manifests.base.errors import Refused
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import one_line

Blocker = Literal["paused", "blocked", "waiting", "request"]
Verb = Literal[
    "claim",
    "give",
    "reserve",
    "renew",
    "release",
    "request-release",
    "reinstate",
    "revoke",
    "complete",
    "submit",
    "answer",
    "submit-answer",
    "accept",
    "send-back",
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
    """A change of stage.

    A `target` of None keeps the stage. `blocked_by` lists the conditions that prevent the change,
    and `supersedes` starts a new attempt.
    """

    sources: tuple[Stage, ...]
    target: Stage | None = None
    blocked_by: tuple[Blocker, ...] = ()
    supersedes: bool = False


_UNRETIRED: tuple[Stage, ...] = (*UNFINISHED, "done", "emptied", "cancelled")

TRANSITIONS: dict[Verb, Transition] = {
    # Leases.
    "claim": Transition(
        LIVE, "claimed", ("request", "paused", "blocked", "waiting"), supersedes=True
    ),
    "give": Transition(LIVE, "claimed", ("request", "paused", "waiting"), supersedes=True),
    "reserve": Transition(LIVE, "open", ("request",), supersedes=True),
    "renew": Transition(("claimed",)),
    "release": Transition(HELD, "open"),
    "request-release": Transition(("claimed",), "release_requested"),
    "reinstate": Transition(("release_requested",), "claimed"),
    "revoke": Transition(HELD, "open", supersedes=True),
    "complete": Transition(HELD, "done", ("blocked", "waiting")),
    "submit": Transition(HELD, "in-review", ("blocked", "waiting")),
    # A request task has no holder. Its answer completes it.
    "answer": Transition(("open",), "done", ("blocked", "waiting")),
    "submit-answer": Transition(("open",), "in-review", ("blocked", "waiting")),
    # Reviews.
    "accept": Transition(("in-review",), "done", ("waiting",)),
    "send-back": Transition(("in-review", "done"), "open"),
    # Control by holders and orchestrators.
    "block": Transition(LIVE),
    "unblock": Transition(LIVE),
    "pause": Transition(_UNRETIRED),
    "resume": Transition((*_UNRETIRED, "retired")),
    "cancel": Transition((*UNFINISHED, "emptied"), "cancelled", supersedes=True),
    "retire": Transition(_UNRETIRED, "retired", supersedes=True),
    "restore": Transition(("retired",), "open"),
    # Changes that follow from other goals.
    "wait": Transition((*_UNRETIRED, "retired")),
    "finish": Transition(("open",), "done", ("waiting",)),
    "reopen": Transition(("done", "emptied"), "open"),
    "empty": Transition(("open",), "emptied"),
}

REFUSALS: dict[Stage | Blocker, tuple[str, str]] = {
    "open": ("not-holder", "has no holder"),
    "claimed": ("goal-held", "is held by {holder}"),
    "release_requested": (
        "release-requested",
        "should be released by {holder}, whose agent was disabled",
    ),
    "in-review": ("goal-in-review", "is in review"),
    "done": ("goal-done", "is done"),
    "request": ("goal-is-request", "is a request to {repo}, and only its answer completes it"),
    "emptied": ("goal-cancelled", "has only cancelled tasks"),
    "cancelled": ("goal-cancelled", "is cancelled"),
    "retired": ("goal-retired", "is retired"),
    "paused": ("goal-paused", "is paused"),
    "blocked": ("goal-blocked", "is blocked ({reason})"),
    "waiting": ("goal-waiting", "depends on a goal that is not done"),
}


def apply(goal: GoalRow, verb: Verb, **changes: object) -> None:
    """Apply a transition and `changes` to a row in memory, or raise `Refused`."""
    transition = TRANSITIONS[verb]
    require_stage(goal, transition.sources)
    for blocker in transition.blocked_by:
        if getattr(goal, blocker):
            raise refusal(goal, blocker)
    if goal.stage == "in-review" and transition.target not in (None, "done"):
        goal.completed_by = None  # Work that was never accepted must not come back as done.
    goal.stage = transition.target or goal.stage
    goal.attempt += transition.supersedes
    if goal.stage not in HELD:
        goal.session, goal.holder, goal.free_at = None, None, 0
    if goal.stage not in LIVE:
        goal.assignee, goal.blocked = None, None
    for name, value in changes.items():
        setattr(goal, name, value)
    if not goal.blocked and not goal.request:
        goal.request_id = None


def allows(goal: GoalRow, verb: Verb) -> bool:
    """Return True if `apply` would succeed."""
    sources, _, blocked_by, _ = TRANSITIONS[verb]
    return goal.stage in sources and not any(getattr(goal, blocker) for blocker in blocked_by)


def require_stage(goal: GoalRow, stages: tuple[Stage, ...]) -> None:
    """Raise `Refused` unless the goal is in one of these stages."""
    if goal.stage not in stages:
        raise refusal(goal, goal.stage)


def require_leaf(goal: GoalRow) -> None:
    """Raise `Refused` unless the goal is an unfinished leaf."""
    require_stage(goal, LIVE)
    if not goal.leaf:
        message = f"{goal.id} has subtasks, and finishes when they do."
        raise Refused(
            "goal-not-leaf", message, Hint("Choose one from ", wsctl("goals tree", goal.id), ".")
        )


def not_allowed(goal: GoalRow, now: float, needed: str, hint: str) -> Refused:
    """Return the error for a command that needs the goal to be in another state."""
    return Refused("wrong-state", f"{goal.id} is {state_of(goal, now)}, not {needed}.", hint)


def refusal(goal: GoalRow, cause: Stage | Blocker) -> Refused:
    """Return the error for a stage or blocker that prevents a transition."""
    code, problem = REFUSALS[cause]
    values = {
        "holder": goal.holder,
        "repo": goal.repo,
        "reason": one_line(goal.blocked or "", 200),
    }
    return Refused(code, f"{goal.id} {problem.format(**values)}.", _refusal_hint(goal.id, cause))


def _refusal_hint(id: str, cause: Stage | Blocker) -> Hint:
    ready, show = wsctl("goals ready"), wsctl("goals show", id)
    reopen = wsctl("goals reopen", id, "--reason", "TEXT", complete=False)
    hints: dict[Stage | Blocker, Hint] = {
        "open": Hint("Take it with ", wsctl("goals claim", id), "."),
        "claimed": Hint("See ", ready, "."),
        "release_requested": Hint(
            "Complete it, hand it off, or run ", wsctl("goals release", id), "."
        ),
        "in-review": Hint(
            "An orchestrator can run ", wsctl("goals accept", id), ", or ", reopen, "."
        ),
        "done": Hint("See ", ready, ". To send a task back, use ", reopen, "."),
        "request": Hint(show, " shows where the request stands."),
        "emptied": Hint("See ", wsctl("goals tree", id), "."),
        "cancelled": Hint("See ", wsctl("goals history", id), "."),
        "retired": Hint("See ", wsctl("goals history", id), "."),
        "paused": Hint(
            "An orchestrator can resume the highest paused goal in ", wsctl("goals tree"), "."
        ),
        "blocked": Hint("When that is resolved, run ", wsctl("goals unblock", id), "."),
        "waiting": Hint(show, " lists what it waits for."),
    }
    return hints[cause]


def state_of(goal: GoalRow, now: float) -> State:
    """Return the state to display for a goal's stage and blockers."""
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
    if goal.waiting and not goal.request_id:
        return "waiting"
    if goal.request:
        return "requested" if goal.request_id else "unsent"
    return "ready" if goal.leaf else "open"
