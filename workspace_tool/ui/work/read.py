"""Gather the Work view from every store, and from every repo's watchers and runs."""

import os

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.map.graph_selection import portable
from workspace_tool.team.access import open_workspace
from workspace_tool.team.agents.sessions import ListedSession, list_sessions
from workspace_tool.team.goals.query import goal_tree
from workspace_tool.team.store.agents import Agent, all_agents
from workspace_tool.team.store.database import Transaction, store_path
from workspace_tool.team.store.events import events_about
from workspace_tool.ui.page.actions import Action, action
from workspace_tool.ui.work.goals import GoalReader, ShownGoal
from workspace_tool.ui.work.runs import ShownRun, read_runs
from workspace_tool.waking.findings import cap_findings
from workspace_tool.waking.watchers import live_watchers
from wsctl_manifests.base.errors import WsctlError
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.info import RepoInfo

MAX_GOALS = 2000


class DisabledAgent(Struct, kw_only=True):
    """An agent that gets no work, whether or not it has a session."""

    name: str
    repo: str
    state: str
    """`suspended` or `disabled`."""
    reason: str
    action: Action | None


class Workspace(Struct, kw_only=True):
    """A workspace that has a store. `show_all` lists the goals that are past the limit."""

    name: str
    sessions: list[ListedSession]
    disabled: list[DisabledAgent]
    goals: list[ShownGoal]
    total_goals: int
    show_all: Action


class Watching(Struct, kw_only=True):
    """A host's session that mail can wake. `held` counts the items that a cap keeps back."""

    repo: str
    host: str
    session_id: str
    is_busy: bool
    held: int


class Work(Struct):
    """What agents are doing in the tree."""

    workspaces: list[Workspace] = []
    watchers: list[Watching] = []
    runs: list[ShownRun] = []
    findings: list[Finding] = []


def read_work(tree: Context) -> Work:
    """Read every store, and every repo's watchers and runs. A bad store is a finding."""
    work = Work()
    members = {normalize_name(r.workspace): r for r in reversed(tree.scan.repos) if r.workspace}
    for name, repo in sorted(members.items()):
        is_embedded = tree.settings.workspace(name).substrate == "embedded"
        if is_embedded and os.path.lexists(store_path(tree, name)):
            try:
                _add_workspace(work, tree.with_repo(repo).keeping_store())
            except WsctlError as error:
                finding = Finding(error.code, "error", None, error.message, error.full_hint)
                work.findings.append(finding)
    for repo in tree.scan.repos:
        _add_watchers(work, repo)
    goals = [shown.goal for workspace in work.workspaces for shown in workspace.goals]
    work.runs = read_runs(tree, {goal.id for goal in goals if goal.state in ("ready", "expired")})
    work.findings = [portable(finding, tree.scan) for finding in work.findings]
    return work


def _add_workspace(work: Work, context: Context) -> None:
    sessions, tree = list_sessions(context).sessions, goal_tree(context, limit=MAX_GOALS)
    with open_workspace(context, write=False) as (tx, _):
        disabled = [_describe(context, tx, agent) for agent in all_agents(tx) if not agent.enabled]
        goals = GoalReader(context, tx, tree.goals, sessions).read()
    workspace = Workspace(
        name=tree.workspace,
        sessions=sessions,
        disabled=disabled,
        goals=goals,
        total_goals=tree.total,
        show_all=action("Show them all", context.repo.path, "goals", "tree"),
    )
    work.workspaces.append(workspace)
    work.findings += tree.findings


def _describe(context: Context, tx: Transaction, agent: Agent) -> DisabledAgent:
    source = agent.policy(tx.contract)["enabled"].source
    reason, step = f"its policy turns it off (source: {source})", None
    if agent.suspended:
        events = [e for e in events_about(tx, agent.subject) if e.kind == "agent-suspended"]
        reason = (events and events[-1].data.get("reason")) or "no reason was given"
        step = action("Lift the suspension", context.repo.path, "agents", "resume", agent.name)
    elif source == "override":
        step = action("Remove its overrides", context.repo.path, "agents", "reset", agent.name)
    state = "suspended" if agent.suspended else "disabled"
    return DisabledAgent(name=agent.name, repo=agent.repo, state=state, reason=reason, action=step)


def _add_watchers(work: Work, repo: RepoInfo) -> None:
    if watchers := live_watchers(repo.paths):
        work.findings += cap_findings(repo)
    work.watchers += [
        Watching(
            repo=repo.id,
            host=watcher.host,
            session_id=watcher.session_id,
            is_busy=watcher.is_busy(repo.paths),
            held=watcher.held,
        )
        for watcher in watchers
    ]
