"""Work out, from package files alone, what to link into a dependant and where to run its tests."""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import networkx as nx

from workspace_tool.change.testing.ecosystems import ECOSYSTEMS
from workspace_tool.change.testing.ecosystems.base import Ecosystem
from workspace_tool.change.testing.errors import NothingToTest, Untested
from workspace_tool.change.testing.repos import Repos
from workspace_tool.change.testing.shell import Command, describe
from wsctl_graph.model import Dependency

Packages = dict[str, set[str]]
"""The names of packages, by the repo that publishes them."""


class Project(NamedTuple):
    """A folder of a dependant that has an environment of its own."""

    ecosystem: Ecosystem
    path: str
    """From the repo's folder."""
    command: Command | None
    """The guess."""


@dataclass(frozen=True)
class Plan:
    """How to test one dependant."""

    repo: str
    projects: list[Project]
    command: Command | None
    """What runs at the top of the repo in place of the projects' guesses."""
    packages: dict[str, Packages]
    """For each ecosystem, the siblings' packages that it installs, directly or through others."""
    changed: list[str]
    """The changed repos that wsctl links. The tests must load each."""
    unchanged: list[str]
    """The other repos that were asked for with `--with`."""
    by_command: list[str]
    """The changed repos that `test.link` links."""
    by_path: list[str]
    """The siblings that it takes by a path. It has no release of them to use."""
    between: list[str]
    """The other siblings that lead from it to the change, and can be linked."""
    unlinkable: list[str]
    """The changed repos that reach it in a way that cannot be linked."""
    without_tests: list[str]
    """The paths of projects that use the change, and are left out because they have no tests."""

    @property
    def linked(self) -> list[str]:
        """The repos whose working copies are always linked."""
        return [*self.changed, *self.unchanged, *self.by_command]

    def describe_command(self) -> str:
        """Return what is run, as the user would type it."""
        if self.command:
            return describe(self.command)
        return "; ".join(
            describe(each.command or "") + ("" if each.path == "." else f" (in {each.path})")
            for each in self.projects
        )


def make_plan(
    repos: Repos,
    repo: str,
    changed: Collection[str],
    unchanged: Collection[str] = (),
    command: Sequence[str] = (),
) -> Plan:
    """Plan the test of `repo`. Raise `NothingToTest` if no run can give it a verdict."""
    settings = repos.settings(repo)
    if settings.skip:
        raise NothingToTest("it has test.skip")
    providers = set(repos.graph[repo])
    changed = sorted(
        each
        for each in set(changed) - {repo}
        if each in providers or providers & repos.shipped_dependants(each)
    )
    given = list(command) or settings.command or None
    projects = _find_projects(repos, repo, changed)
    tested = [project for project in projects if given or project.command]
    packages = {
        each.ecosystem.name: installed_packages(repos, repo, each.ecosystem.name) for each in tested
    }
    linkable = {provider for found in packages.values() for provider in found}
    others = [provider for provider in changed if provider not in linkable]
    if projects and not tested:
        raise NothingToTest("its files show no tests; if it has some, set test.command")
    if not tested and not settings.link:
        raise NothingToTest(describe_unlinkable(repos, repo, others))
    if not tested:
        folder = repos.folder(repo)
        at_top = [
            Project(e, ".", e.test_command(folder)) for e in ECOSYSTEMS if e.is_project(folder)
        ]
        tested = [project for project in at_top if given or project.command]
    if not tested and not given:
        raise NothingToTest("it has test.link, but no test.command")
    by_path = taken_by_path(repos, repo)
    linked = {*changed, *unchanged, *by_path}
    return Plan(
        repo=repo,
        projects=tested,
        command=given,
        packages=packages,
        changed=[provider for provider in changed if provider in linkable],
        unchanged=sorted(linkable.intersection(unchanged)),
        by_command=others if settings.link else [],
        by_path=by_path,
        between=sorted(_leading_to(repos, changed, linkable) - linked),
        unlinkable=[] if settings.link else others,
        without_tests=[project.path for project in projects if project not in tested],
    )


def why_untestable(repos: Repos, repo: str, changed: Collection[str]) -> str | None:
    """Return why no run can test `repo` against the changed repos, or None. It runs nothing."""
    try:
        plan = make_plan(repos, repo, changed)
    except NothingToTest as error:
        return str(error)
    except Untested:
        return None  # Its settings or package files need mending. It may well have tests.
    return describe_unlinkable(repos, repo, plan.unlinkable) if plan.unlinkable else None


def describe_unlinkable(repos: Repos, repo: str, providers: Sequence[str]) -> str:
    """Say that some providers cannot be linked, and what the user can do."""
    direct = [repos.graph[repo][name] for name in providers if name in repos.graph[repo]]
    kinds = sorted({each.ecosystem for edge in direct for each in edge["requirements"]})
    how = f" ({', '.join(kinds)})" if kinds else ""
    return f"wsctl has no way to link {', '.join(providers)}{how} into it; set test.link"


def possible_blockers(repos: Repos, repo: str, changed: Collection[str]) -> list[str]:
    """Return the siblings whose breakage would explain a failure of `repo`."""
    outside_cycle = nx.descendants(repos.shipped_graph, repo) - nx.ancestors(
        repos.shipped_graph, repo
    )
    return sorted(_leading_to(repos, changed, outside_cycle))


def installed_packages(repos: Repos, repo: str, ecosystem: str) -> Packages:
    """Return the siblings' packages that an install of `repo` brings in."""
    found: Packages = defaultdict(set)
    queue, scopes = deque([repo]), repos.tree.inference.scopes
    while queue:
        consumer = queue.popleft()
        for provider, requirement in repos.requirements(consumer):
            is_installed = consumer == repo or requirement.scope in scopes
            if requirement.ecosystem == ecosystem and is_installed and provider != repo:
                if provider not in found:
                    queue.append(provider)
                found[provider].add(requirement.package)
    return dict(found)


def taken_by_path(repos: Repos, repo: str) -> list[str]:
    """Return the repos that must lie beside `repo` in a snapshot, for its paths to resolve."""
    found = [repo]
    for consumer in found:
        for provider, requirement in repos.requirements(consumer):
            if requirement.taken_by == "path" and provider not in found:
                found.append(provider)
    return sorted(found[1:])


def path_requirements(repos: Repos, repo: str) -> list[Dependency]:
    """Return the statements by which a repo takes siblings from their folders."""
    return [each for _, each in repos.requirements(repo) if each.taken_by == "path"]


def _leading_to(repos: Repos, changed: Collection[str], siblings: Collection[str]) -> set[str]:
    """Return those of `siblings` whose own packages depend on a changed repo."""
    dependants = [repos.shipped_dependants(each) for each in changed]
    return {sibling for sibling in siblings if any(sibling in each for each in dependants)}


def _find_projects(repos: Repos, repo: str, changed: Collection[str]) -> list[Project]:
    """Return the projects of a repo that install a changed one. Examples count only if alone."""
    top, folder = repos.main_checkout(repo), repos.folder(repo)
    files = {file.path: file for file in repos.package_files(repo)}
    found: dict[tuple[Ecosystem, str], bool] = {}
    for provider, requirement in repos.requirements(repo):
        candidates = [each for each in ECOSYSTEMS if each.name == requirement.ecosystem]
        if not candidates or not _brings_in(repos, provider, changed, requirement.ecosystem):
            continue
        file = files.get(requirement.file)
        start = Path(file.workspace or file.folder) if file else Path(requirement.file).parent
        nearest_first = [start, *start.parents] if start.is_relative_to(top) else [top]
        paths = [path.relative_to(top) for path in nearest_first if path.is_relative_to(top)]
        # A file such as docs/requirements.txt belongs to the project around it.
        is_aside = bool(file and file.is_dev)
        places = [*paths[1:], paths[0]] if is_aside else paths
        matches = (
            (e, p.as_posix()) for p in places for e in candidates if e.is_project(folder / p)
        )
        project = next(matches, (candidates[0], "."))
        found[project] = found.get(project, True) and bool(file and file.is_sample)
    chosen = [project for project, is_sample in found.items() if not is_sample] or list(found)
    projects = [Project(each, path, each.test_command(folder / path)) for each, path in chosen]
    return sorted(projects, key=lambda project: (project.path, project.ecosystem.name))


def _brings_in(repos: Repos, provider: str, changed: Collection[str], ecosystem: str) -> bool:
    if provider in changed:
        return True
    behind = [each for each in changed if provider in repos.shipped_dependants(each)]
    return bool(behind and installed_packages(repos, provider, ecosystem).keys() & behind)
