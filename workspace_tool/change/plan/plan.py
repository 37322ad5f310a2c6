"""`change plan`: which repos to release, in which order, and with which versions and ranges."""

from collections import defaultdict, deque
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from workspace_tool.change.model import read_change
from workspace_tool.change.plan.edits import RangeEdits
from workspace_tool.change.plan.next_versions import NextVersions, unknown_version
from workspace_tool.change.plan.packages import Package
from workspace_tool.change.plan.ranges import Range, read_packages, read_ranges
from workspace_tool.change.plan.results import PackageRelease, ReleasePlan, RepoRelease
from workspace_tool.change.plan.unreleased_work import innermost
from workspace_tool.change.release.merges import (
    Branch,
    find_branches,
    lagging_libraries,
    unmerged_branches,
)
from workspace_tool.change.release.model import Release, read_release, release_tree
from workspace_tool.core.context import Context
from wsctl_graph.dependencies.graph import in_scopes
from wsctl_graph.dependencies.queries import cycles, stages
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.packages.scopes import DEFAULT_SCOPES
from wsctl_manifests.packages.versions.base import is_ahead_of, is_before, versions_in


def plan_release(
    context: Context, *, since: str | None = None, versions: Mapping[str, str] | None = None
) -> ReleasePlan:
    """Plan the release of the current change. `versions` maps repos or packages to their next."""
    return plan_of(read_release(release_tree(context), since), since=since, versions=versions)


def plan_of(
    release: Release, *, since: str | None = None, versions: Mapping[str, str] | None = None
) -> ReleasePlan:
    """Plan the release of a change that was read with the same `since`. Nothing is written."""
    given = {name: version.removeprefix("v") for name, version in (versions or {}).items()}
    return _Planner(release, since, given).plan()


class _Planner:
    """Follows a release outwards: an edit to a shipped range needs a release in its turn."""

    def __init__(self, release: Release, since: str | None, given: dict[str, str]) -> None:
        self._release, self._given = release, given
        self._packages = read_packages(release.tree)
        self._versions = NextVersions(release, self._packages, since, given)
        self._works = {key: self._versions.work_of(each) for key, each in release.changes.items()}
        self._edits = RangeEdits(release.repos.folders)
        self._released: dict[str, dict[Package, PackageRelease]] = {}
        self._waiting: deque[Package] = deque()
        self._findings: list[Finding] = []
        self._ranges: dict[Package | str, list[Range]] = defaultdict(list)
        for each in read_ranges(release.tree, self._packages):
            self._ranges[each.package or each.provider].append(each)

    def plan(self) -> ReleasePlan:
        unmerged = self._read_merged_work()
        for repo, work in self._works.items():
            is_library = repo in self._release.libraries
            if work.shipped_files or is_library:
                self._add(repo, work.packages_with_work or work.packages)
            for folder in work.edited_folders:
                self._add_user(repo, folder)
        self._follow()
        for name in self._given:
            self._add_given(name)
            self._follow()
        self._require_one_version_each()
        edits, release = self._edits, self._release
        in_order = self._stages()
        findings = [*self._findings, *self._versions.findings, *edits.findings]
        return ReleasePlan(
            name=release.name,
            stages=in_order,
            edits=sorted(edits.edits, key=lambda edit: (edit.repo, edit.file, edit.line or 0)),
            lock_files=list(dict.fromkeys(edits.lock_files)),
            no_release=sorted(set(release.dependants) - self._released.keys() - unmerged.keys()),
            bases=release.bases,
            findings=list(dict.fromkeys([*release.effect.findings, *findings])),
        )

    def _read_merged_work(self) -> dict[str, Branch]:
        """A fix that is merged still has to be released. Return the other branches."""
        release = self._release
        idle = release.repos.folders.keys() - {key for key, at in self._works.items() if at.files}
        branches = find_branches(release, idle)
        self._findings += [*lagging_libraries(release), *unmerged_branches(branches)]
        for repo, branch in branches.items():
            if branch.is_merged:
                with suppress(BadInput):  # The branch's history was rewritten.
                    folder = release.repos.folders[repo]
                    change = read_change(release.tree, repo, folder, branch.start)
                    self._works[repo] = self._versions.work_of(change)
        return {repo: branch for repo, branch in branches.items() if not branch.is_merged}

    def _add(self, repo: str, packages: list[Package]) -> None:
        if repo not in self._released:
            self._released[repo] = {}
            self._findings += (each.unknown() for each in self._ranges[repo])
        for package in packages:
            if package not in self._released[repo]:
                group = self._versions.in_step_with(package)
                self._released[repo] |= zip(group, self._versions.step(group), strict=True)
                self._waiting += group

    def _add_user(self, repo: str, folder: str) -> None:
        """Release what a folder's package files are part of. A monorepo's root is part of none."""
        packages = self._packages.releasable(repo)
        users = innermost(packages, Path(folder))
        if users or not packages:
            self._add(repo, users)

    def _add_given(self, name: str) -> None:
        """A version that is given asks for a release, even where nothing else does."""
        repos = dict.fromkeys(
            [*self._released, *self._release.libraries, *self._release.dependants]
        )
        packages = [each for repo in repos for each in self._packages.releasable(repo)]
        named = [package for package in packages if package.name == name]
        if named:
            self._add(named[0].repo, named[:1])
        elif name not in repos:
            known = {*repos, *(package.name for package in packages)}
            hint = did_you_mean(name, known) or "Run the command without it to see what is."
            raise NotFound(
                "repo-unknown", f"--version names {name}, which is not in this change.", hint
            )
        elif name not in self._released:
            self._add(name, self._packages.releasable(name))

    def _require_one_version_each(self) -> None:
        for repo in self._given.keys() & self._released.keys():
            others = [each for each in self._released[repo] if each.name not in self._given]
            is_for_a_package = any(each.name == repo for each in self._packages.releasable(repo))
            if (
                others
                and not is_for_a_package
                and set(others) - set(self._versions.in_step_with(others[0]))
            ):
                names = ", ".join(sorted(each.name for each in others))
                message = f"{repo} releases packages with versions of their own: {names}."
                raise BadInput("usage", message, "Name each one, with --version PACKAGE=VERSION.")

    def _follow(self) -> None:
        while self._waiting:
            package = self._waiting.popleft()
            step, ranges = self._released[package.repo][package], self._ranges[package]
            if step.next_version is None:
                self._findings += [unknown_version(package.repo, step)] if ranges else []
                continue
            edited = self._edits.add(package, step, ranges, self._needs_release)
            prepared = [each for each in ranges if self._was_edited(each, package, step)]
            for each in [*edited, *prepared]:
                if each.is_shipped:
                    self._add_user(each.repo, each.folder)

    def _was_edited(self, each: Range, package: Package, step: PackageRelease) -> bool:
        """Return whether a range is ready for this release, but has not been released itself."""
        rules, version, following = package.rules, step.version, step.next_version or ""
        if not (version and each.is_known and rules.may_admit(each.constraint, following)):
            return False
        if is_ahead_of(each.constraint, version) and not rules.may_admit(each.constraint, version):
            return True
        # Git is asked only about the few ranges that reach across a break.
        is_break = not is_before(following, rules.next_version(version, "major") or following)
        names_later = any(not is_before(one, following) for one in versions_in(each.constraint))
        users = innermost(self._packages.releasable(each.repo), Path(each.folder))
        return is_break and names_later and any(map(self._versions.has_new_ranges, users))

    def _needs_release(self, each: Range) -> bool:
        """Return whether the code behind a requirement was adapted to the provider's change."""
        work = self._works.get(each.repo)
        if work is None or each.package is None:
            return False
        users = innermost(work.packages, Path(each.folder))
        has_work = any(user in work.packages_with_work for user in users)
        if each.repo == each.provider:
            return has_work and self._released[each.repo][each.package].bump != "patch"
        if each.repo in self._release.libraries:
            return False
        if not each.is_shipped:
            return bool(work.files)
        return has_work if users else bool(work.shipped_files)

    def _stages(self) -> list[list[RepoRelease]]:
        """The order also passes through the dependants that need no release."""
        involved = {*self._released, *self._release.dependants}
        graph = in_scopes(self._release.effect.graph.subgraph(involved), DEFAULT_SCOPES)
        for chain in cycles(graph.subgraph(self._released)):
            message = f"these depend on each other, so they share a stage: {' -> '.join(chain)}"
            hint = "Release them together. Until all are out, some cannot be installed."
            self._findings.append(Finding("dependency-cycle", "warning", chain[0], message, hint))
        rows = (
            [self._row(key) for key in stage if key in self._released] for stage in stages(graph)
        )
        return list(filter(None, rows))

    def _row(self, repo: str) -> RepoRelease:
        released = self._released[repo]
        main_first = sorted(
            released, key=lambda p: (p.name != repo, len(Path(p.folder).parts), p.name)
        )
        packages = [released[package] for package in main_first]
        if not packages:
            return RepoRelease(repo, None, self._given.get(repo), None, [])
        main = packages[0]
        return RepoRelease(repo, main.version, main.next_version, main.bump, packages)
