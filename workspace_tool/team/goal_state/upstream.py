"""The results of the tasks that a goal waited for."""

from msgspec import Struct, structs

from workspace_tool.team.goal_state.model import EvidenceEntry
from workspace_tool.team.goal_state.views import (
    GoalDetail,
    entries_where,
    latest,
    load_goal_detail,
)
from workspace_tool.team.store.database import Transaction

MAX_UPSTREAM = 50

# The dependencies of a goal and its ancestors. A dependency on a parent stands for its leaves.
# CROSS JOIN fixes the order of the loops: newer versions of SQLite would scan a whole table.
_FINISHED_DEPENDENCIES = """
    WITH RECURSIVE
        lineage (id) AS (
            VALUES (?) UNION ALL SELECT parent FROM lineage CROSS JOIN goals USING (id)
        ),
        needed (id) AS (
            SELECT needs FROM lineage CROSS JOIN goal_needs ON goal = lineage.id
            UNION
            SELECT goals.id FROM needed CROSS JOIN goals ON parent = needed.id AND stage = 'done'
        )
    SELECT id, note FROM needed CROSS JOIN goals USING (id) WHERE leaf AND stage = 'done' LIMIT ?
"""


class Upstream(Struct):
    """A finished task's note, and its latest entry for each name."""

    id: str
    note: str | None
    evidence: list[EvidenceEntry]


class GoalWithUpstream(GoalDetail, kw_only=True):
    """A goal, and the results of up to 50 tasks that it waited for."""

    upstream: list[Upstream]
    more_upstream: bool


def load_with_upstream(tx: Transaction, goal_id: str) -> GoalWithUpstream:
    """Load a goal in full, with the results that it builds on."""
    found = tx.db.execute(_FINISHED_DEPENDENCIES, (goal_id, MAX_UPSTREAM + 1)).fetchall()
    upstream = [
        Upstream(id, note, list(latest(entries_where(tx, "id = ?", id).get(id, ())).values()))
        for id, note in found[:MAX_UPSTREAM]
    ]
    detail = structs.asdict(load_goal_detail(tx, goal_id))
    return GoalWithUpstream(**detail, upstream=upstream, more_upstream=len(found) > MAX_UPSTREAM)
