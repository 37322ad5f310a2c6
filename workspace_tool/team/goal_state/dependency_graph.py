"""The dependencies between goals as a networkx graph. `claim` and `complete` do not load it."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import networkx as nx

from workspace_tool.team.goal_state.rows import UNFINISHED, GoalRow
from workspace_tool.team.goal_state.validation import as_chain
from wsctl_manifests.base.errors import BadInput

if TYPE_CHECKING:
    Milestone = tuple[str, str]
    Order = nx.DiGraph[Milestone]

_START, _END = "start", "end"


class BlockedChain(NamedTuple):
    """The number of leaves that one goal holds up, and the path to the farthest of them."""

    leaves: int
    chain: list[str]


def build_order(goals: Iterable[GoalRow]) -> Order:
    """Build the precedence graph, with a start milestone and an end milestone for each goal.

    A dependency is then a single edge, however many subtasks inherit it.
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


def require_no_cycle(goals: Iterable[GoalRow], prefix: str = "") -> None:
    """Raise `BadInput` if goals depend on each other, directly or through their parents."""
    kept = [goal for goal in goals if goal.stage != "retired"]
    order = build_order(kept)
    if nx.is_directed_acyclic_graph(order):
        return
    # `find_cycle` on the whole graph restarts from each node, which takes quadratic time.
    component = next(part for part in nx.strongly_connected_components(order) if len(part) > 1)
    links = (((goal.id, _START), (needed, _END)) for goal in kept for needed in goal.depends_on)
    start, end = next(link for link in links if component.issuperset(link))
    milestones = [start, *reversed(nx.shortest_path(order, start, end))]
    names = [goal_id.partition("/")[2] or goal_id for goal_id in _goals_along(milestones)]
    chain = as_chain(names if len(names) > 1 else names * 2)
    raise BadInput(
        "dependency-cycle",
        f"{prefix}task {names[0]} is in a cycle, where each waits for the next: {chain}.",
        "Remove one of these dependencies. A task also waits for what its parents depend on, "
        "and a parent waits for its tasks.",
    )


def blocked_dependents(goals: dict[str, GoalRow], stuck: list[str]) -> dict[str, BlockedChain]:
    """Return what waits for each stuck goal. A leaf is counted only for the nearest one."""
    order, source = (
        build_order(goal for goal in goals.values() if goal.stage in UNFINISHED),
        ("", _END),
    )
    order.add_node(source)
    order.add_edges_from((source, (goal_id, _END)) for goal_id in stuck)
    previous: dict[Milestone, Milestone] = {}
    cause: dict[Milestone, str] = {}
    waiting: dict[str, list[Milestone]] = {}
    for before, milestone in nx.bfs_edges(order, source):
        previous[milestone], cause[milestone] = before, cause.get(before, milestone[0])
        if milestone[1] == _START and goals[milestone[0]].leaf:
            waiting.setdefault(cause[milestone], []).append(milestone)
    chains = {}
    for goal_id, leaves in waiting.items():
        path = [leaves[-1]]
        while previous[path[-1]] != source:
            path.append(previous[path[-1]])
        chains[goal_id] = BlockedChain(len(leaves), _goals_along(path))
    return chains


def _goals_along(milestones: list[Milestone]) -> list[str]:
    return [goal_id for goal_id, _ in itertools.groupby(goal_id for goal_id, _ in milestones)]
