"""`wsctl exec`: run one command in each selected repo, providers first."""

import os
from collections.abc import Callable, Sequence
from typing import Literal

from msgspec import Struct

from workspace_tool.change.affected import Effect
from workspace_tool.change.schedule import Schedule, order_graph
from workspace_tool.change.selectors import Selectors, select_repos_to_run_in
from workspace_tool.core.context import Context
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.git import clean_environment
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.programs import find_program
from wsctl_manifests.base.runner import Ended, Job, Output, open_runner

DRY_RUN = "dry run"
"""The reason for skipping a repo in which the command would have run."""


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
    independent: bool = False,
    dry_run: bool = False,
    on_output: Callable[[Output], None],
) -> ExecResult:
    """Run a command in each repo, `jobs` at a time. `on_output` gets what they print.

    After a failure nothing new starts, or with `keep_going` no dependant of that repo. With
    `independent`, a failure changes nothing.
    """
    selected = select_repos_to_run_in(context, selectors)
    folders = selected.folders
    env = clean_environment(context.env)
    _require_program(command[0], list(folders.values()), env)
    graph = order_graph(selected)
    schedule = Schedule(graph, set(folders))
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
                on_output(event)
            elif isinstance(event, Ended):
                ended[event.key] = event
                if event.failure is None or independent:
                    schedule.finish(event.key)
                elif not keep_going:
                    is_stopped = True
    skipped_because = "a repo that it depends on failed" if keep_going else "another repo failed"
    reason = DRY_RUN if dry_run else skipped_because
    results = [_result(key, ended.get(key), reason) for key in schedule.order]
    results += [_result(key, None, why) for key, why in selected.skipped.items()]
    warnings = _release_findings(selected.effect, folders) if selected.effect else []
    return ExecResult(dry_run, results, findings=warnings + selected.findings)


def _release_findings(effect: Effect, folders: dict[str, str]) -> list[Finding]:
    """Warn about each dependant whose command cannot see the change."""
    findings = []
    changed = {change.repo for change in effect.changes}
    for repo in effect.affected:
        taken = [
            (provider, requirement)
            for provider in sorted(changed.intersection(effect.graph[repo.id]))
            for requirement in effect.graph.edges[repo.id, provider]["requirements"]
            if requirement.taken_by != "path"
        ]
        if taken and repo.id in folders:
            provider, first = taken[0]
            how = "by version" if first.taken_by == "name" else "by URL"
            message = f"it takes {provider} {how}, so its command has not seen the change"
            hint = Hint("Run ", wsctl("test"), " to test it against the working copy.")
            findings.append(
                Finding(
                    "consumer-uses-release",
                    "warning",
                    repo.id,
                    message,
                    hint,
                    first.file,
                    first.line,
                )
            )
    return findings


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
