"""`wsctl goals progress|block|unblock|evidence|complete`."""

from msgspec import structs

from workspace_tool.runtime.access import entered
from workspace_tool.runtime.agents import ORCHESTRATOR
from workspace_tool.runtime.callers import Caller, Credentials
from workspace_tool.runtime.events import append_event
from workspace_tool.runtime.goals.advancing import advance, affected_by
from workspace_tool.runtime.goals.journal import holder_of, record
from workspace_tool.runtime.goals.leases import held_goal
from workspace_tool.runtime.goals.rows import Row, goal_named, save
from workspace_tool.runtime.goals.transitions import allows, apply, require_leaf
from workspace_tool.runtime.goals.views import ShownGoal, shown
from workspace_tool.runtime.goals.wording import checked_names, checked_text, name_key, some_of
from workspace_tool.runtime.transaction import Transaction
from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import Refused, nearest
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import one_line

MOST_LISTED = 100


class Completed(ShownGoal, kw_only=True):
    """A finished leaf, the parents that `finished` with it, and up to 100 goals `now_ready`.

    `duplicate` means that this session had completed it before, and nothing is new.
    """

    finished: list[str]
    now_ready: list[str]
    duplicate: bool


def report_progress(
    context: Context, credentials: Credentials, id: str, note: str, *, attempt: int | None = None
) -> ShownGoal:
    """Say how the work stands. The figure `progress` comes from evidence alone."""
    with entered(context, credentials) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        caller.require_enabled()
        goal.note = checked_text(note, required=True)
        save(tx, goal)
        record(tx, caller, goal, "progress", f"has a note from {caller.name}", goal.note)
        return shown(tx, goal.id)


def block(
    context: Context, credentials: Credentials, id: str, reason: str, *, attempt: int | None = None
) -> ShownGoal:
    """Say what stops a leaf. It keeps its holder, and no one can claim or complete it."""
    with entered(context, credentials) as (tx, caller):
        caller.require_enabled()
        goal = goal_named(tx, id) if _governs(caller) else held_goal(tx, caller, id, attempt)
        require_leaf(goal)
        reason = checked_text(reason, "reason", required=True)
        apply(goal, "block", blocked=reason)
        save(tx, goal)
        record(tx, caller, goal, "blocked", "is blocked", reason, to=holder_of(tx, goal))
        return shown(tx, goal.id)


def unblock(
    context: Context,
    credentials: Credentials,
    id: str,
    *,
    note: str = "",
    attempt: int | None = None,
) -> ShownGoal:
    """Lift a block. While a lease runs, only its holder and orchestrators may."""
    with entered(context, credentials) as (tx, caller):
        goal, note = goal_named(tx, id), checked_text(note)
        is_anothers = goal.free_at > tx.now and not _governs(caller)
        if goal.holder == caller.name or is_anothers:
            goal = held_goal(tx, caller, id, attempt)
        else:
            caller.require_enabled()
        require_leaf(goal)
        if goal.blocked:
            apply(goal, "unblock", blocked=None)
            save(tx, goal)
            record(tx, caller, goal, "unblocked", "was unblocked", note, to=holder_of(tx, goal))
        return shown(tx, goal.id)


def add_evidence(
    context: Context,
    credentials: Credentials,
    id: str,
    name: str,
    ref: str,
    *,
    attempt: int | None = None,
) -> ShownGoal:
    """Record a validation or a piece of evidence. The same name and `ref` count once."""
    with entered(context, credentials) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        [name], ref = checked_names([name]), checked_text(ref, "ref", required=True)
        before = shown(tx, goal.id)
        if not any((name_key(e.name), e.ref) == (name_key(name), ref) for e in before.entries):
            entry = goal.id, name, ref, caller.name, goal.attempt, tx.now
            tx.db.execute("INSERT INTO goal_entries VALUES (?, ?, ?, ?, ?, ?)", entry)
            record(
                tx, caller, goal, "evidence", f"has an entry for {name}", ref, name=name, ref=ref
            )
        _warn_of_slip(tx, before, name)
        return shown(tx, goal.id)


def complete(
    context: Context,
    credentials: Credentials,
    id: str,
    *,
    note: str = "",
    attempt: int | None = None,
) -> Completed:
    """Finish a leaf that has all its entries, and post that to the work log."""
    with entered(context, credentials) as (tx, caller):
        session, goal, note = caller.require_session(), goal_named(tx, id), checked_text(note)
        is_own = goal.completed_by == session.handle and attempt in (None, goal.attempt)
        if goal.stage == "done" and is_own:
            return _completed(tx, goal, [], duplicate=True)
        goal = held_goal(tx, caller, id, attempt)
        standing = shown(tx, goal.id)
        apply(goal, "complete", completed_by=caller.name, finished_at=tx.now, note=note or None)
        _require_entries(standing)
        save(tx, goal)
        what = f"was completed by {caller.name}"
        record(tx, caller, goal, "completed", what, note, title=goal.title, repo=goal.repo)
        _post_completion(tx, caller, standing, note)
        return _completed(tx, goal, advance(tx, affected_by(tx, goal)), duplicate=False)


def _governs(caller: Caller) -> bool:
    return caller.agent is None or ORCHESTRATOR in caller.agent.roles


def _warn_of_slip(tx: Transaction, goal: ShownGoal, name: str) -> None:
    asked = map(name_key, (*goal.validations, *goal.evidence, *goal.missing))
    if name_key(name) not in asked and (meant := nearest(name, goal.missing)):
        message = f"{goal.id} does not ask for '{name}', and still needs '{meant}'"
        hint = "The entry is kept. If that was a slip, record it again under the other name."
        tx.findings.append(Finding("entry-near-miss", "warning", None, message, hint))


def _require_entries(goal: ShownGoal) -> None:
    if goal.missing:
        raise Refused(
            "evidence-missing",
            f"{goal.id} has no entry for {some_of([repr(name) for name in goal.missing])}.",
            f"Record each with `wsctl goals evidence {goal.id} --name NAME --ref TEXT`.",
        )


def _post_completion(tx: Transaction, caller: Caller, goal: ShownGoal, note: str) -> None:
    latest = {entry.name: entry.ref for entry in goal.entries[-MOST_LISTED:]}
    proof = [one_line(f"{name}: {ref}", 200) for name, ref in latest.items()]
    body = "\n".join(filter(None, [f"Completed {goal.id}: {goal.title}", note, *proof]))
    data = {"goal": goal.id, "attempt": goal.attempt}
    append_event(tx, caller, "work-log", "completion", body, data=data, finishing=True)


def _completed(tx: Transaction, goal: Row, changed: list[Row], *, duplicate: bool) -> Completed:
    ready = [g.id for g in changed if g.leaf and g.session is None and allows(g, "claim")]
    return Completed(
        **structs.asdict(shown(tx, goal.id)),
        finished=[g.id for g in changed if g.stage == "done" and not g.leaf],
        now_ready=ready[:MOST_LISTED],
        duplicate=duplicate,
    )
