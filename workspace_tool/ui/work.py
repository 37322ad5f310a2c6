"""The page's Work view: sessions, dispatch runs and goals. Nothing here writes."""

import os

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.messages.dispatch_history import recent_runs
from workspace_tool.team.agents.sessions import ListedSession, list_sessions
from workspace_tool.team.goals.query import goal_tree
from workspace_tool.team.goals.state.model import Goal
from workspace_tool.team.goals.state.views import percent
from workspace_tool.team.store.database import store_path
from workspace_tool.waking.findings import cap_findings
from workspace_tool.waking.run_files import Run
from workspace_tool.waking.watchers import live_watchers
from wsctl_manifests.base.errors import WsctlError
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.shell import quote, wsctl_in
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.info import RepoInfo

MAX_GOALS = 2000


class ShownGoal(Struct):
    """A goal, with its progress as `goals tree` prints it, and the command that acts on it."""

    goal: Goal
    percent: str
    command: str


class Workspace(Struct, kw_only=True):
    """A workspace that has a store. `wsctl` starts a command that runs in it."""

    name: str
    wsctl: str
    sessions: list[ListedSession]
    goals: list[ShownGoal]
    total_goals: int


class Watching(Struct, kw_only=True):
    """A host's session that mail can wake. `held` counts the items that a cap keeps back."""

    repo: str
    host: str
    session_id: str
    is_busy: bool
    held: int
    command: str


class ShownRun(Struct):
    """A dispatch run, and the command that reads its first message."""

    run: Run
    command: str


class Work(Struct):
    """What agents are doing in the tree."""

    workspaces: list[Workspace] = []
    watchers: list[Watching] = []
    runs: list[ShownRun] = []
    findings: list[Finding] = []


def read_work(tree: Context) -> Work:
    """Read every store, and every repo's watchers and runs. A bad store is a finding."""
    work = Work(runs=[_show_run(tree, run) for run in recent_runs(tree)])
    members = {normalize_name(r.workspace): r for r in reversed(tree.scan.repos) if r.workspace}
    for name, repo in sorted(members.items()):
        is_embedded = tree.settings.workspace(name).substrate == "embedded"
        if is_embedded and os.path.lexists(store_path(tree, name)):
            try:
                _add_workspace(work, tree.with_repo(repo).keeping_store())
            except WsctlError as error:
                work.findings.append(Finding(error.code, "error", None, error.message, error.hint))
    for repo in tree.scan.repos:
        _add_watchers(work, repo)
    return work


def _show_run(tree: Context, run: Run) -> ShownRun:
    shown = structs.replace(run, log=run.log and tree.scan.relative(run.log))
    if run.messages:
        return ShownRun(shown, f"wsctl messages show {quote(run.messages[0])}")
    return ShownRun(shown, f"wsctl dispatch --only {quote(run.repo)} --dry-run --host HOST")


def _add_workspace(work: Work, context: Context) -> None:
    sessions, tree = list_sessions(context), goal_tree(context, limit=MAX_GOALS)
    wsctl = wsctl_in(context.repo.path)
    goals = [
        ShownGoal(g, percent(g), f"{wsctl} goals {_verb(g)} {quote(g.id)}") for g in tree.goals
    ]
    workspace = Workspace(
        name=tree.workspace,
        wsctl=wsctl,
        sessions=sessions.sessions,
        goals=goals,
        total_goals=tree.total,
    )
    work.workspaces.append(workspace)
    work.findings += tree.findings


def _verb(goal: Goal) -> str:
    if goal.blocked:
        return "unblock"
    return "accept" if goal.leaf and goal.state == "in-review" else "show"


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
            command=f"{wsctl_in(repo.path)} status",
        )
        for watcher in watchers
    ]
