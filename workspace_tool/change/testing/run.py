"""`wsctl test`: find the change and its dependants, and test them in order and in parallel."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial

from msgspec import Struct, structs

from workspace_tool.change.affected import Effect, effect_of, find_effect
from workspace_tool.change.base_commit import newest_release_tag
from workspace_tool.change.checkouts import checkout_folders, current_key, member_keys
from workspace_tool.change.model import Change, read_change
from workspace_tool.change.schedule import Schedule
from workspace_tool.change.selectors import EVERY_REPO, Selectors, filter_repos
from workspace_tool.change.testing import cache, store
from workspace_tool.change.testing.builds import Builds
from workspace_tool.change.testing.dependant import judge_dependant
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.plan import Plan, make_plan, possible_blockers
from workspace_tool.change.testing.repos import Repos
from workspace_tool.change.testing.results import (
    PASSING,
    UNCHECKED,
    LinkedRepo,
    RepoVerdict,
    Tested,
)
from workspace_tool.change.testing.session import DEFAULT_TIMEOUT_SECONDS, Session
from workspace_tool.core.context import Context
from workspace_tool.core.gaps import is_incomplete
from workspace_tool.core.nodes import find_node
from wsctl_graph.dependencies.affected import find_providers
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.runner import open_runner

DRY_RUN = "dry run"
"""The reason for not testing a repo whose tests would have run."""

_POLL_SECONDS = 0.2  # On Windows, Ctrl-C does not interrupt a wait on a lock.


class Options(Struct, frozen=True, kw_only=True):
    """How to run the tests."""

    command: Sequence[str] = ()
    """What to run in place of each repo's own command."""
    jobs: int | None = None
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    """For each install, build and run of the tests."""
    yes: bool = False
    """Whether the code of repos that are not adopted may run without a question."""
    allow_untested: bool = False
    use_cache: bool = True
    dry_run: bool = False


class Listener:
    """Hears how a run goes. This one says nothing, and allows nothing."""

    def confirm(self, unadopted: list[str]) -> bool:
        """Return whether the code of these repos may run."""
        return False

    def started(self, linked: list[str], commands: dict[str, str | None]) -> None:
        """The run begins. Each dependant has a command, or None if it cannot be tested."""

    def step(self, repo: str, step: str) -> None:
        """A repo has reached a step. This is called from another thread."""

    def finished(self, result: RepoVerdict) -> None:
        """A repo has its verdict."""


def run_tests(
    context: Context,
    selectors: Selectors = EVERY_REPO,
    options: Options | None = None,
    *,
    with_repos: Sequence[str] = (),
    listener: Listener | None = None,
) -> Tested:
    """Test the dependants of the current repo and `with_repos`, or at the root of all changes."""
    tree = context.change_tree(selectors.infer)
    folders = checkout_folders(tree, tree.dependencies)
    named = [find_node(tree, tree.dependencies, name) for name in with_repos]
    for key in sorted(set(named) - set(folders)):
        message = f"{key} is outside the root, {tree.root}."
        raise BadInput("repo-outside-root", message, "Use a --root that contains it.")
    current = current_key(tree, folders)
    effect = _find_effect(tree, selectors, folders, None if selectors.all else current, named)
    only = filter_repos(tree, selectors, folders) if selectors.narrows else None
    if selectors.only and only is not None:
        reached = {each.id for each in effect.affected} | {each.repo for each in effect.changes}
        for key in sorted(only - reached):
            message = f"The change does not reach {key}, so there is nothing to test there."
            raise BadInput(
                "usage", message, Hint(wsctl("test --dry-run"), " lists the repos that it reaches.")
            )
    return run_tests_for(
        tree,
        effect,
        options,
        only=only,
        also_link=[*named, *member_keys(tree)],
        trusted=[*named, *filter(None, [current])],
        listener=listener,
    )


def run_tests_for(
    tree: Context,
    effect: Effect,
    options: Options | None = None,
    *,
    checkouts: Mapping[str, str] | None = None,
    only: Collection[str] | None = None,
    also_link: Collection[str] = (),
    trusted: Collection[str] = (),
    listener: Listener | None = None,
) -> Tested:
    """Test the repos that some changes reach, or those of them that are in `only`.

    `checkouts` names the folder of each repo that is not to be read from its usual one. Repos in
    `also_link` are linked even if they are unchanged, and those in `trusted` need no question.
    """
    options, listener = options or Options(), listener or Listener()
    changed = {change.repo: change.folder for change in effect.changes}
    repos = Repos(tree, {**(checkouts or {}), **changed}, effect.graph)
    bases = {change.repo: change.base for change in effect.changes}
    unchanged = sorted(set(also_link) - set(bases))
    dependants = {each.id for each in effect.affected if only is None or each.id in only}
    # A changed repo in a cycle reaches itself, but has nothing to link unless another changed too.
    for repo in dependants.intersection(bases):
        if not find_providers(repos.graph, repo, tree.inference.scopes).keys() & bases.keys() - {
            repo
        }:
            dependants.remove(repo)
    schedule = Schedule(repos.shipped_graph, dependants)

    plans: dict[str, Plan] = {}
    results: dict[str, RepoVerdict] = {}
    for repo in schedule.order:
        try:
            plans[repo] = make_plan(repos, repo, bases, unchanged, options.command)
        except Untested as error:
            results[repo] = _not_run(repos, repo, str(error), options)
    refused = _refused(repos, plans, trusted, options, listener)
    for repo, plan in list(plans.items()):
        strangers = [name for name in (repo, *plan.linked) if name in refused]
        if strangers or options.dry_run:
            who = "it" if repo in strangers else ", ".join(strangers)
            reason = f"{who} is not adopted; add --yes to run its code" if strangers else DRY_RUN
            results[repo] = _not_run(repos, repo, reason, options, plans.pop(repo))

    if not options.dry_run:
        commands = {r: plans[r].describe_command() if r in plans else None for r in schedule.order}
        listener.started([*bases, *unchanged], commands)
        for change in effect.changes:
            store.note_tested(tree, store.TestedCheckout(change.folder, change.base))
        session = Session(repos, options.timeout, options.use_cache)
        results = _run_all(session, schedule, plans, results, bases, refused, options, listener)
    ordered = [results[repo] for repo in schedule.order]
    accepted = PASSING + UNCHECKED if options.allow_untested else PASSING
    is_ok = all(each.verdict in accepted or each.skipped for each in ordered)
    linked = [LinkedRepo(each.repo, each.base, each.tree_id) for each in effect.changes]
    linked += [LinkedRepo(repo, None, _tree_id(repos, repo)) for repo in unchanged]
    is_ok = is_ok and not is_incomplete(effect.findings)
    return Tested(is_ok, options.dry_run, linked, ordered, findings=effect.findings)


def _find_effect(
    tree: Context,
    selectors: Selectors,
    folders: dict[str, str],
    current: str | None,
    named: list[str],
) -> Effect:
    """Read the changes. If there is nothing to compare, compare with the newest release."""
    effect = find_effect(tree, selectors.since, everyone=selectors.all)
    changes = list(effect.changes)
    members = member_keys(tree)
    others = [key for key in dict.fromkeys(named) if current and key not in (current, *members)]
    changes += [_read_other(tree, key, folders[key], selectors.since) for key in others]
    findings = [each for each in effect.findings if each.code != "base-is-head"]
    if len(findings) < len(effect.findings) and not any(change.files for change in changes):
        for key in [current, *others] if current else folders:
            with suppress(BadInput):  # `find_effect` has reported a repo that git cannot read.
                tag = newest_release_tag(folders[key], [key])
                changes += [read_change(tree, key, folders[key], f"refs/tags/{tag}")] if tag else []
        if not any(change.files for change in changes):
            message = (
                "There is nothing to compare: HEAD is on the default branch, nothing is "
                "uncommitted, and there is no earlier release tag."
            )
            hint = "Say what to compare with, such as --since HEAD~1 or --since v1.2.0."
            raise BadInput("base-is-head", message, hint)
    elif not others:
        return effect
    effect = effect_of(tree, changes, findings)
    return structs.replace(effect, findings=list(dict.fromkeys(effect.findings)))


def _read_other(tree: Context, repo: str, folder: str, since: str | None) -> Change:
    """`--since` names a commit of the current repo, which another repo need not have."""
    with suppress(BadInput):
        return read_change(tree, repo, folder, since)
    return read_change(tree, repo, folder, None)


def _refused(
    repos: Repos,
    plans: dict[str, Plan],
    trusted: Collection[str],
    options: Options,
    listener: Listener,
) -> set[str]:
    """Return the repos whose code may not run. A plain clone may be a stranger's."""
    involved = {
        name for plan in plans.values() for name in (plan.repo, *plan.linked, *plan.between)
    }
    unadopted = sorted(name for name in involved.difference(trusted) if not repos.is_adopted(name))
    if not unadopted or options.yes or options.dry_run or listener.confirm(unadopted):
        return set()
    return set(unadopted)


def _run_all(
    session: Session,
    schedule: Schedule,
    plans: dict[str, Plan],
    settled: dict[str, RepoVerdict],
    bases: dict[str, str | None],
    refused: set[str],
    options: Options,
    listener: Listener,
) -> dict[str, RepoVerdict]:
    results: dict[str, RepoVerdict] = {}
    running: set[Future[RepoVerdict]] = set()
    builds, jobs = Builds(session), options.jobs or os.cpu_count() or 1

    def task_for(repo: str) -> Callable[[], RepoVerdict]:
        if repo in settled:
            return lambda: settled[repo]
        broken = {name for name, result in results.items() if result.verdict == "broken"}
        blockers = possible_blockers(session.repos, repo, bases) if broken else []
        return partial(
            judge_dependant,
            session,
            builds,
            plans[repo],
            bases,
            broken_siblings=[name for name in blockers if name in broken],
            linkable_siblings=[name for name in plans[repo].between if name not in refused],
            is_configured=not options.command,
            on_step=partial(listener.step, repo),
        )

    # The runner has no children of its own. It turns each signal to stop into an exception.
    with open_runner(), ThreadPoolExecutor(jobs) as pool:
        try:
            while len(results) < len(schedule.order):
                while len(running) < jobs and (repo := schedule.pop()):
                    running.add(pool.submit(task_for(repo)))
                done, running = wait(running, _POLL_SECONDS, FIRST_COMPLETED)
                for result in (future.result() for future in done):
                    results[result.repo] = result
                    schedule.finish(result.repo)
                    listener.finished(result)
        finally:
            session.cancelled.set()
    if not all(results[repo].cached for repo in plans):
        cache.prune(session.repos.tree.env)
    return results


def _not_run(
    repos: Repos, repo: str, reason: str, options: Options, plan: Plan | None = None
) -> RepoVerdict:
    tree, is_skipped = None, False
    with suppress(Untested):
        is_skipped = repos.settings(repo).skip
        tree = repos.working_copy(repo).id
    return RepoVerdict(
        repo=repo,
        tree=tree,
        verdict="untested",
        reason=reason,
        command=plan.describe_command() if plan else None,
        configured=not options.command,
        linked=sorted(plan.linked) if plan else [],
        skipped=is_skipped,
    )


def _tree_id(repos: Repos, repo: str) -> str:
    with suppress(Untested):  # Each dependant's verdict has the cause.
        return repos.working_copy(repo).id
    return ""
