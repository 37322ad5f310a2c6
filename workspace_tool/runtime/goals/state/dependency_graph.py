"""The order that goals must keep, as a networkx graph. Claiming and finishing do without it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import networkx as nx

from workspace_tool.runtime.goals.state.rows import LIVE, GoalRow
from workspace_tool.runtime.goals.state.validation import as_chain
from wsctl_manifests.base.errors import BadInput

if TYPE_CHECKING:
    Moment = tuple[str, str]
    Order = nx.DiGraph[Moment]

_START, _END = "start", "end"


class Stall(NamedTuple):
    """How many leaves cannot start because of one goal, and the way to the farthest of them."""

    leaves: int
    chain: list[str]


def order_of(goals: Iterable[GoalRow]) -> Order:
    """What must come before what. Each goal is two moments, its start and its end.

    So a dependency is one edge, however many tasks inherit it.
    """
    order: Order = nx.DiGraph()
    for goal in goals:
        start, end = (goal.id, _START), (goal.id, _END)
        order.add_edge(start, end)
        order.add_edges_from(((needed, _END), start) for needed in goal.depends_on)
        if goal.parent:
            order.add_edge((goal.parent, _START), start)
            order.add_edge(end, (goal.parent, _END))
    return order


def require_no_cycle(goals: Iterable[GoalRow], place: str = "") -> None:
    """Refuse goals that wait for each other, through their parents too."""
    kept = [goal for goal in goals if goal.stage != "retired"]
    order = order_of(kept)
    if nx.is_directed_acyclic_graph(order):
        return
    # `find_cycle` on the whole graph starts again from each node, which takes quadratic time.
    knot = next(part for part in nx.strongly_connected_components(order) if len(part) > 1)
    links = (((goal.id, _START), (needed, _END)) for goal in kept for needed in goal.depends_on)
    start, end = next(link for link in links if knot.issuperset(link))
    moments = [start, *reversed(nx.shortest_path(order, start, end))]
    names = [goal_id.partition("/")[2] or goal_id for goal_id in _goals_along(moments)]
    chain = as_chain(names if len(names) > 1 else names * 2)
    raise BadInput(
        "dependency-cycle",
        f"{place}task {names[0]} is in a cycle, where each waits for the next: {chain}.",
        "Remove one of these dependencies. A task also waits for what its parents depend on, "
        "and a parent waits for its tasks.",
    )


def blocked_dependents(goals: dict[str, GoalRow], stuck: list[str]) -> dict[str, Stall]:
    """What waits behind each stuck goal. A leaf counts only for the nearest of them."""
    order, top = order_of(goal for goal in goals.values() if goal.stage in LIVE), ("", _END)
    order.add_node(top)
    order.add_edges_from((top, (goal_id, _END)) for goal_id in stuck)
    previous: dict[Moment, Moment] = {}
    cause: dict[Moment, str] = {}
    waiting: dict[str, list[Moment]] = {}
    for before, moment in nx.bfs_edges(order, top):
        previous[moment], cause[moment] = before, cause.get(before, moment[0])
        if moment[1] == _START and goals[moment[0]].leaf:
            waiting.setdefault(cause[moment], []).append(moment)
    found = {}
    for goal_id, leaves in waiting.items():
        way = [leaves[-1]]
        while previous[way[-1]] != top:
            way.append(previous[way[-1]])
        found[goal_id] = Stall(len(leaves), _goals_along(way))
    return found


def _goals_along(moments: list[Moment]) -> list[str]:
    return [goal_id for goal_id, _ in itertools.groupby(goal_id for goal_id, _ in moments)]
