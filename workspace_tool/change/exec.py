"""`wsctl exec`: run one command in each selected repo, providers first."""

import heapq
import os
from collections.abc import Callable, Sequence
from typing import Literal

import networkx as nx
from msgspec import Struct

from workspace_tool.change.selectors import Selectors, select_repos_to_run_in
from workspace_tool.core.context import Context
from wsctl_graph import queries
from wsctl_graph.network import Graph
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.git import clean_environment
from wsctl_manifests.base.programs import find_program
from wsctl_manifests.base.runner import Ended, Job, Output, open_runner


class RepoResult(Struct, frozen=True):
    """What happened in one repo. `reason` explains a failure or a skip."""

    repo: str
    status: Literal["ok", "failed", "skipped"]
    exit_code: int | None
    seconds: float
    reason: str | None


class ExecResult(Report):
    """One result for each selected repo, in dependency order."""

    dry_run: bool
    results: list[RepoResult]


def exec_in_repos(
    context: Context,
    selectors: Selectors,
    command: Sequence[str],
    *,
    jobs: int | None = None,
    keep_going: bool = False,
    dry_run: bool = False,
    on_output: Callable[[str, list[str]], None],
) -> ExecResult:
    """Run a command in each repo, `jobs` at a time. `on_output` gets a repo and whole lines."""
    selected = select_repos_to_run_in(context, selectors)
    folders = selected.folders
    env = clean_environment(context.env)
    _require_program(command[0], list(folders.values()), env)
    schedule = _Schedule(queries.dependency_graph(selected.graph), set(folders))
    jobs = min(jobs or os.cpu_count() or 1, len(folders))
    ended: dict[str, Ended] = {}
    is_stopped = dry_run
    with open_runner() as runner:
        while True:
            while not is_stopped and len(runner.running) < jobs and (key := schedule.pop()):
                runner.start(Job(key, command, folders[key], env, None if jobs == 1 else b""))
            if not runner.running:
                break
            event = runner.next_event()
            if isinstance(event, Output):
                on_output(event.key, event.lines)
            elif isinstance(event, Ended):
                ended[event.key] = event
                if event.failure is None:
                    schedule.finish(event.key)
                elif not keep_going:
                    is_stopped = True
    skipped_because = "a repo that it depends on failed" if keep_going else "another repo failed"
    reason = "dry run" if dry_run else skipped_because
    results = [_result(key, ended.get(key), reason) for key in schedule.order]
    return ExecResult(dry_run, results, findings=selected.findings)


class _Schedule:
    """Hands out each selected repo once all that it depends on, at any distance, has finished."""

    def __init__(self, dependencies: Graph, selected: set[str]) -> None:
        order = [key for stage in queries.stages(dependencies) for key in stage]
        self.order = [key for key in order if key in selected]
        self._selected = selected
        self._rank = {key: rank for rank, key in enumerate(order)}
        self._precedes = _precedence_graph(dependencies)
        self._waits_for = dict(self._precedes.in_degree)
        self._ready: list[tuple[int, str]] = []
        for key in order:
            if not self._waits_for[key]:
                self._push(key)

    def pop(self) -> str | None:
        """Return a repo that can start now, if there is one."""
        while self._ready:
            _, key = heapq.heappop(self._ready)
            if key in self._selected:
                return key
            self.finish(key)
        return None

    def finish(self, key: str) -> None:
        """Release the repos that waited for this one."""
        for later in self._precedes[key]:
            self._waits_for[later] -= 1
            if not self._waits_for[later]:
                self._push(later)

    def _push(self, key: str) -> None:
        heapq.heappush(self._ready, (self._rank[key], key))


def _precedence_graph(dependencies: Graph) -> Graph:
    """Return a DAG from each repo to those that wait for it. A cycle becomes a chain by name."""
    precedes: Graph = nx.DiGraph()
    precedes.add_nodes_from(dependencies)
    chains = {key: [key] for key in dependencies}
    for members in queries.strongly_connected(dependencies):
        nx.add_path(precedes, members)
        chains.update(dict.fromkeys(members, members))
    precedes.add_edges_from(
        (chains[provider][-1], chains[consumer][0])
        for consumer, provider in dependencies.edges
        if chains[provider] is not chains[consumer]
    )
    return precedes


def _require_program(name: str, folders: list[str], env: dict[str, str]) -> None:
    """Raise an error if no repo has the program. If only some lack it, those fail."""
    for folder in folders:
        try:
            find_program(name, folder, env)
        except BadInput:
            if folder == folders[-1]:
                raise
        else:
            return


def _result(key: str, ended: Ended | None, skip_reason: str) -> RepoResult:
    if ended is None:
        return RepoResult(key, "skipped", None, 0.0, skip_reason)
    status: Literal["ok", "failed"] = "failed" if ended.failure else "ok"
    return RepoResult(key, status, ended.exit_code, ended.seconds, ended.failure)
