"""`wsctl goals progress|block|unblock|evidence|complete`: work on a held goal."""

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.runtime.access import open_workspace
from workspace_tool.runtime.goals.leases import held_goal
from workspace_tool.runtime.goals.state.history import holder_of, record
from workspace_tool.runtime.goals.state.notifications import (
    announce_ready,
    last_holder,
    orchestrators,
    withdraw_ready,
)
from workspace_tool.runtime.goals.state.plan_tree import affected_by, propagate_completion
from workspace_tool.runtime.goals.state.rows import GoalRow, get_goal, save
from workspace_tool.runtime.goals.state.transitions import (
    allows,
    apply,
    require_leaf,
)
from workspace_tool.runtime.goals.state.validation import (
    format_list,
    name_key,
    validate_names,
    validate_text,
)
from workspace_tool.runtime.goals.state.views import GoalDetail, load_goal_detail
from workspace_tool.runtime.store.agents import ORCHESTRATOR
from workspace_tool.runtime.store.auth import Caller
from workspace_tool.runtime.store.database import Transaction
from workspace_tool.runtime.store.events import append_event
from wsctl_manifests.base.errors import Refused, closest_match
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import one_line

MAX_LISTED = 100


class Completed(GoalDetail, kw_only=True):
    """A completed leaf, the parents that `finished` with it, and up to 100 goals `now_ready`.

    `duplicate` means that this session had already completed it, and nothing changed.
    """

    finished: list[str]
    now_ready: list[str]
    duplicate: bool


def report_progress(
    context: Context, id: str, note: str, *, attempt: int | None = None
) -> GoalDetail:
    """Add a progress note. The `progress` figure comes from evidence only."""
    with open_workspace(context) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        caller.require_enabled()
        goal.note = validate_text(note, required=True)
        save(tx, goal)
        record(tx, caller, goal, "progress", f"has a note from {caller.name}", goal.note)
        return load_goal_detail(tx, goal.id)


def block(context: Context, id: str, reason: str, *, attempt: int | None = None) -> GoalDetail:
    """Block a leaf. It keeps its holder, and no one can claim or complete it."""
    with open_workspace(context) as (tx, caller):
        caller.require_enabled()
        goal = get_goal(tx, id) if _can_direct(caller) else held_goal(tx, caller, id, attempt)
        require_leaf(goal)
        reason = validate_text(reason, "reason", required=True)
        apply(goal, "block", blocked=reason)
        save(tx, goal)
        withdraw_ready(tx, goal)
        to = holder_of(tx, goal) + orchestrators(tx)
        record(tx, caller, goal, "blocked", "is blocked", reason, to=to)
        return load_goal_detail(tx, goal.id)


def unblock(
    context: Context,
    id: str,
    *,
    note: str = "",
    attempt: int | None = None,
) -> GoalDetail:
    """Unblock a leaf. During a lease, only its holder and orchestrators may do so."""
    with open_workspace(context) as (tx, caller):
        goal, note = get_goal(tx, id), validate_text(note)
        held_by_another = goal.free_at > tx.now and not _can_direct(caller)
        if goal.holder == caller.name or held_by_another:
            goal = held_goal(tx, caller, id, attempt)
        else:
            caller.require_enabled()
        require_leaf(goal)
        if goal.blocked:
            apply(goal, "unblock", blocked=None)
            save(tx, goal)
            record(tx, caller, goal, "unblocked", "was unblocked", note, to=last_holder(tx, goal))
            announce_ready(tx, [goal])
        return load_goal_detail(tx, goal.id)


def add_evidence(
    context: Context,
    id: str,
    name: str,
    ref: str,
    *,
    attempt: int | None = None,
) -> GoalDetail:
    """Record a validation or a piece of evidence. Repeating a name and `ref` changes nothing."""
    with open_workspace(context) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        [name], ref = validate_names([name]), validate_text(ref, "ref", required=True)
        before = load_goal_detail(tx, goal.id)
        if not any((name_key(e.name), e.ref) == (name_key(name), ref) for e in before.entries):
            entry = goal.id, name, ref, caller.name, goal.attempt, tx.now
            tx.db.execute("INSERT INTO goal_entries VALUES (?, ?, ?, ?, ?, ?)", entry)
            record(
                tx, caller, goal, "evidence", f"has an entry for {name}", ref, name=name, ref=ref
            )
        _warn_of_typo(tx, before, name)
        return load_goal_detail(tx, goal.id)


def complete(
    context: Context,
    id: str,
    *,
    note: str = "",
    attempt: int | None = None,
) -> Completed:
    """Complete a leaf that has all its required entries, and post that to the work log."""
    with open_workspace(context) as (tx, caller):
        session, goal, note = caller.require_session(), get_goal(tx, id), validate_text(note)
        is_own = goal.completed_by == session.handle and attempt in (None, goal.attempt)
        if goal.stage == "done" and is_own:
            return _completed(tx, goal, [], duplicate=True)
        goal = held_goal(tx, caller, id, attempt)
        detail = load_goal_detail(tx, goal.id)
        apply(goal, "complete", completed_by=caller.name, finished_at=tx.now, note=note or None)
        _require_entries(detail)
        save(tx, goal)
        summary = f"was completed by {caller.name}"
        record(
            tx,
            caller,
            goal,
            "completed",
            summary,
            note,
            to=orchestrators(tx),
            title=goal.title,
            repo=goal.repo,
        )
        _post_completion(tx, caller, detail, note)
        return _completed(
            tx, goal, propagate_completion(tx, affected_by(tx, goal)), duplicate=False
        )


def _can_direct(caller: Caller) -> bool:
    return caller.agent is None or ORCHESTRATOR in caller.agent.roles


def _warn_of_typo(tx: Transaction, goal: GoalDetail, name: str) -> None:
    required = map(name_key, (*goal.validations, *goal.evidence, *goal.missing))
    if name_key(name) not in required and (suggestion := closest_match(name, goal.missing)):
        message = f"{goal.id} does not require '{name}', and still needs '{suggestion}'"
        hint = "The entry is kept. If that was a mistake, record it again under the other name."
        tx.findings.append(Finding("entry-near-miss", "warning", None, message, hint))


def _require_entries(goal: GoalDetail) -> None:
    if goal.missing:
        raise Refused(
            "evidence-missing",
            f"{goal.id} has no entry for {format_list([repr(name) for name in goal.missing])}.",
            f"Record each with `wsctl goals evidence {goal.id} --name NAME --ref TEXT`.",
        )


def _post_completion(tx: Transaction, caller: Caller, goal: GoalDetail, note: str) -> None:
    latest = {entry.name: entry.ref for entry in goal.entries[-MAX_LISTED:]}
    evidence = [one_line(f"{name}: {ref}", 200) for name, ref in latest.items()]
    body = "\n".join(filter(None, [f"Completed {goal.id}: {goal.title}", note, *evidence]))
    data = {"goal": goal.id, "attempt": goal.attempt}
    append_event(tx, caller, "work-log", "completion", body, data=data, finishing=True)


def _completed(
    tx: Transaction, goal: GoalRow, changed: list[GoalRow], *, duplicate: bool
) -> Completed:
    ready = [g.id for g in changed if g.leaf and g.session is None and allows(g, "claim")]
    return Completed(
        **structs.asdict(load_goal_detail(tx, goal.id)),
        finished=[g.id for g in changed if g.stage == "done" and not g.leaf],
        now_ready=ready[:MAX_LISTED],
        duplicate=duplicate,
    )
