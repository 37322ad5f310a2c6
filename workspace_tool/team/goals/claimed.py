"""`wsctl goals progress|block|unblock|evidence|complete`: work on a held goal."""

from msgspec import structs

from workspace_tool.core.context import Context
from workspace_tool.team.access import open_workspace
from workspace_tool.team.goal_state.blocks import await_request, save_block, unblock_goal
from workspace_tool.team.goal_state.completion import save_completion
from workspace_tool.team.goal_state.history import record
from workspace_tool.team.goal_state.rows import GoalRow, get_goal, save
from workspace_tool.team.goal_state.transitions import (
    Verb,
    allows,
    apply,
    refusal,
    require_leaf,
)
from workspace_tool.team.goal_state.validation import (
    name_key,
    validate_names,
    validate_repo,
    validate_text,
)
from workspace_tool.team.goal_state.views import GoalDetail, load_goal_detail
from workspace_tool.team.goals.leases import held_goal
from workspace_tool.team.store.agents import ORCHESTRATOR
from workspace_tool.team.store.auth import Caller
from workspace_tool.team.store.database import Transaction
from wsctl_manifests.base.errors import Refused, closest_match
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import format_list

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


def block(
    context: Context,
    id: str,
    reason: str,
    *,
    attempt: int | None = None,
    request_id: str | None = None,
) -> GoalDetail:
    """Block a leaf. It keeps its holder, and no one can claim or complete it.

    `request_id` is a request from the current repo, whose answer unblocks it.
    """
    with open_workspace(context) as (tx, caller):
        caller.require_enabled()
        goal = get_goal(tx, id) if _can_direct(caller) else held_goal(tx, caller, id, attempt)
        require_leaf(goal)
        if request_id and goal.request:
            raise refusal(goal, "request")
        reason = validate_text(reason, "reason", required=True)
        apply(
            goal,
            "block",
            blocked=reason,
            request_id=goal.request_id if goal.request else request_id,
        )
        save_block(tx, caller, goal)
        if request_id:
            await_request(tx, goal, validate_repo(tx.contract, context.repo.id))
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
            unblock_goal(tx, caller, goal, note)
        return load_goal_detail(tx, goal.id)


def add_evidence(
    context: Context,
    id: str,
    name: str,
    ref: str,
    *,
    attempt: int | None = None,
    failed: bool = False,
) -> GoalDetail:
    """Record a validation or a piece of evidence. Repeating a name and `ref` changes nothing."""
    with open_workspace(context) as (tx, caller):
        goal = held_goal(tx, caller, id, attempt)
        [name], ref = validate_names([name]), validate_text(ref, "ref", required=True)
        before = load_goal_detail(tx, goal.id)
        earlier = [entry for entry in before.entries if name_key(entry.name) == name_key(name)]
        is_known = any((entry.ref, entry.failed) == (ref, failed) for entry in earlier)
        if not is_known or earlier[-1].failed != failed:
            _insert_entry(tx, goal, name, ref, failed)
            summary = f"has {'a failure' if failed else 'an entry'} for {name}"
            record(tx, caller, goal, "evidence", summary, ref, name=name, ref=ref, failed=failed)
        _warn_of_typo(tx, before, name)
        return load_goal_detail(tx, goal.id)


def complete(
    context: Context,
    id: str,
    *,
    note: str = "",
    attempt: int | None = None,
) -> Completed:
    """Complete a leaf that has all its required entries, or submit it if it needs a review."""
    with open_workspace(context) as (tx, caller):
        caller.require_writer()
        goal, note = get_goal(tx, id), validate_text(note)
        is_own = goal.completed_by == caller.name and attempt in (None, goal.attempt)
        if goal.stage in ("done", "in-review") and is_own:
            return completion_result(tx, goal, [], duplicate=True)
        goal = held_goal(tx, caller, id, attempt)
        detail = load_goal_detail(tx, goal.id)
        verb: Verb = "submit" if goal.review else "complete"
        apply(goal, verb, completed_by=caller.name, finished_at=tx.now, note=note or None)
        _require_entries(detail)
        return completion_result(tx, goal, save_completion(tx, caller, goal), duplicate=False)


def completion_result(
    tx: Transaction, goal: GoalRow, changed: list[GoalRow], *, duplicate: bool
) -> Completed:
    """Describe a completed leaf, given the other goals that changed with it."""
    ready = [g.id for g in changed if g.leaf and g.session is None and allows(g, "claim")]
    return Completed(
        **structs.asdict(load_goal_detail(tx, goal.id)),
        finished=[g.id for g in changed if g.stage == "done" and not g.leaf],
        now_ready=ready[:MAX_LISTED],
        duplicate=duplicate,
    )


def _insert_entry(tx: Transaction, goal: GoalRow, name: str, ref: str, failed: bool) -> None:
    insert = "INSERT INTO goal_entries (goal, name, ref, holder, attempt, at, failed)"
    entry = goal.id, name, ref, goal.holder, goal.attempt, tx.now, failed
    tx.db.execute(f"{insert} VALUES (?, ?, ?, ?, ?, ?, ?)", entry)


def _can_direct(caller: Caller) -> bool:
    return caller.agent is None or ORCHESTRATOR in caller.agent.roles


def _warn_of_typo(tx: Transaction, goal: GoalDetail, name: str) -> None:
    required = map(name_key, (*goal.validations, *goal.evidence, *goal.missing))
    if name_key(name) not in required and (suggestion := closest_match(name, goal.missing)):
        message = f"{goal.id} does not require '{name}', and still needs '{suggestion}'"
        hint = "The entry is kept. If that was a mistake, record it again under the other name."
        tx.findings.append(Finding("entry-near-miss", "warning", None, message, hint))


def _require_entries(goal: GoalDetail) -> None:
    if goal.failed:
        names = format_list([repr(name) for name in goal.failed])
        raise Refused(
            "evidence-failed",
            f"The latest entry of {goal.id} is a failure for {names}.",
            Hint(
                "When it passes, run ",
                wsctl("goals evidence", goal.id, "--name", "NAME", "--ref", "TEXT", complete=False),
                ".",
            ),
        )
    if goal.missing:
        raise Refused(
            "evidence-missing",
            f"{goal.id} has no entry for {format_list([repr(name) for name in goal.missing])}.",
            Hint(
                "Record each with ",
                wsctl("goals evidence", goal.id, "--name", "NAME", "--ref", "TEXT", complete=False),
                ".",
            ),
        )
