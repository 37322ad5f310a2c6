"""Match what each project's package files require with what the other projects publish."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

from wsctl_graph.dependencies.providers import Candidates, Providers
from wsctl_graph.model import Dependency, Inference, UnadoptedRepo
from wsctl_graph.router import Router
from wsctl_graph.scan import Scan
from wsctl_graph.unadopted import unadopted_checkouts
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name, one_line
from wsctl_manifests.packages.ecosystems.base import Requirement
from wsctl_manifests.packages.files import PackageFile, PackageFiles, enclosing, former_files
from wsctl_manifests.packages.gaps import Gap, find_gaps
from wsctl_manifests.packages.scopes import SCOPES, Scope
from wsctl_manifests.repo.identity import id_from_folder
from wsctl_manifests.repo.paths import is_within
from wsctl_manifests.repo.remotes import parse_url, remote_urls

_MAX_TEXT = 200


class Dependencies:
    """The dependencies among the repos of a tree, adopted or not. Projects are real paths.

    `checkout_of` names the folder to read a project from. Files keep the project's own paths.
    """

    def __init__(
        self, router: Router, options: Inference, checkout_of: Callable[[str], str] = str
    ) -> None:
        scan = router.scan
        self._router = router
        self._scopes = options.scopes
        self.unadopted = _unadopted_repos(scan)
        self._ids = {repo.path: repo.id for repo in scan.repos}
        self._ids |= {repo.path: repo.id for repo in self.unadopted}
        checkouts = {checkout_of(project): project for project in self._ids}
        read = PackageFiles(checkouts.keys(), scan.root, options.scopes, scan.is_excluded)
        self.files = read.files
        self.findings: dict[Finding, str] = {}
        """Each finding, and the project that it is about."""
        self.blocking: set[Finding] = set()
        """Those of `findings` which mean that a project may hide a dependency."""
        self.sample_findings: dict[Finding, str] = {}
        """The findings among examples, fixtures, tests and docs. They are not in `findings`."""
        for gap in find_gaps(read, lambda folder: self._ids[checkouts[folder]]):
            self._report(gap._replace(project=checkouts[gap.project]))
        for file in self.files:
            if file.project != checkouts[file.project]:
                file.move_to(checkouts[file.project])
        self.members = self._unadopted_members()
        """The members of package workspaces that are not repos, named as their packages are."""
        if options.packages:
            self._ids = self._ids | {member.path: member.id for member in self.members}
            self.files = [
                replace(f, project=enclosing(f.folder, self._ids) or f.project) for f in self.files
            ]
        self._providers = Providers(self._ids, self.files)
        self.unconfirmed: list[Dependency] = []
        """The images that are named like a repo, with nothing to show that it publishes them."""
        self.found = _sorted_and_distinct(self._match())
        """One entry for each package that a file requires. A pair's most important comes first."""

    def _unadopted_members(self) -> list[UnadoptedRepo]:
        """A member that is named as its repo is that repo, and gets no node of its own."""
        members: dict[str, UnadoptedRepo] = {}
        for file in self.files:
            name = one_line(file.package.name, _MAX_TEXT)
            is_member = file.listed_by and not file.is_top and not file.is_dev
            if (
                is_member
                and name
                and normalize_name(name) != normalize_name(self._ids[file.project])
            ):
                members.setdefault(file.folder, UnadoptedRepo(name, file.folder))
        return sorted(members.values(), key=lambda member: member.path)

    def former_files(self, project: str, old_copy: str) -> list[PackageFile]:
        """Read `old_copy`, a folder with a project's package files as they once were."""

        def is_excluded(folder: str) -> bool:
            return folder in self._ids or self._router.scan.is_excluded(folder)

        return former_files(project, old_copy, is_excluded)

    def on_former_packages(self, project: str, old_copy: str) -> list[Dependency]:
        """Return the requirements on packages that a project once published, and no longer does."""
        old_files = self.former_files(project, old_copy)
        others = [file for file in self.files if file.project != project]
        # The copy does not show a workspace that another project, or the tree, defines.
        outer_workspaces = {
            file.ecosystem: file.workspace
            for file in self.files
            if file.project == project and file.workspace and not is_within(file.workspace, project)
        }
        for file in old_files:
            file.workspace = outer_workspaces.get(file.ecosystem, file.workspace)
        before = Providers(self._ids, others + old_files)
        found = []
        for file, wanted in self._requirements(others):
            candidates = before.find(file, wanted)
            if not candidates.get(project) or file.project in candidates:
                continue
            is_unchanged = self._providers.find(file, wanted).get(project) == candidates[project]
            declared = self._declared_among(file, candidates)
            if not is_unchanged and (project in declared or not declared):
                found.append(self._dependency(file, wanted, project, candidates[project], before))
        return _sorted_and_distinct(found)

    def former_providers(self, project: str, old_copy: str) -> set[str]:
        """Return the projects whose packages a project once required."""
        requirements = self._requirements(self.former_files(project, old_copy))
        return {each for pair in requirements for each in self._providers.find(*pair)} - {project}

    def every_requirement(self) -> Iterator[tuple[PackageFile, Requirement, Dependency]]:
        """Yield what `found` leaves out too: repeats, and those among one project's packages."""
        for file, wanted in self._requirements(self.files):
            candidates = self._providers.find(file, wanted)
            is_own = file.project in candidates
            provider = (
                file.project if is_own else candidates and self._choose(file, wanted, candidates)
            )
            if provider:
                package = candidates[provider]
                yield (
                    file,
                    wanted,
                    self._dependency(file, wanted, provider, package, self._providers),
                )

    def _requirements(self, files: list[PackageFile]) -> Iterator[tuple[PackageFile, Requirement]]:
        for file in files:
            for wanted in file.package.requirements:
                if _scope(file, wanted) in self._scopes:
                    yield file, wanted

    def _match(self) -> Iterator[Dependency]:
        for file, wanted in self._requirements(self.files):
            candidates = self._providers.find(file, wanted) or self._confirmed(file, wanted)
            if not candidates or file.project in candidates:
                continue
            if provider := self._choose(file, wanted, candidates):
                package = candidates[provider]
                yield self._dependency(file, wanted, provider, package, self._providers)

    def _confirmed(self, file: PackageFile, wanted: Requirement) -> Candidates:
        """Return the lookalikes of an image that its user declares. Report them if it has none."""
        lookalikes = self._providers.lookalikes(wanted)
        if not lookalikes or file.project in lookalikes:
            return {}
        repo = self._router.scan.at(file.project)
        routes = self._router.routes(repo) if repo else ()
        consumed = {r.target.path for r in routes if r.target and "consumes" in r.declared_by}
        if consumed & lookalikes.keys():
            return dict.fromkeys(consumed & lookalikes.keys(), "")
        for provider in lookalikes:
            found = self._dependency(file, wanted, provider, "", self._providers)
            self.unconfirmed.append(found)
            name = self._ids[provider]
            declare = wsctl("deps add", name, folder=file.project)
            finding = Finding(
                "dependency-unconfirmed",
                "info",
                repo=self._ids[file.project],
                message=f"it uses the image {found.requirement}, but nothing shows that the repo "
                f"{name} publishes it",
                hint=Hint("If it does, declare that with ", declare, "."),
                file=found.file,
                line=found.line,
            )
            self._report(Gap(finding, file.project, file.is_sample, is_blocking=False))
        return {}

    def _dependency(
        self, file: PackageFile, wanted: Requirement, provider: str, package: str, index: Providers
    ) -> Dependency:
        return Dependency(
            source=file.project,
            provider=provider,
            package=one_line(package, _MAX_TEXT) or self._ids[provider],
            scope=_scope(file, wanted),
            file=wanted.file or file.path,
            line=_line(wanted),
            requirement=wanted.text[:_MAX_TEXT],
            ecosystem=file.ecosystem,
            constraint=wanted.constraint[:_MAX_TEXT],
            taken_by=index.taken_by(file, wanted, provider),
        )

    def _choose(self, file: PackageFile, wanted: Requirement, candidates: Candidates) -> str | None:
        """Return the only candidate, or the only one that the project declares."""
        if len(candidates) == 1:
            return next(iter(candidates))
        declared = self._declared_among(file, candidates)
        if not declared:
            paths = ", ".join(map(self._router.scan.relative, sorted(candidates)[:5]))
            declare = wsctl("peers add ID PATH", folder=file.project, complete=False)
            finding = Finding(
                "dependency-ambiguous",
                "warning",
                repo=self._ids[file.project],
                message=f"it requires {wanted.text[:_MAX_TEXT]}, "
                f"which {len(candidates)} repos publish: {paths}",
                hint=Hint("Choose one with ", declare, "."),
                file=wanted.file or file.path,
                line=_line(wanted),
            )
            self._report(Gap(finding, file.project, file.is_sample, is_blocking=not file.is_dev))
        return declared.pop() if len(declared) == 1 else None

    def _declared_among(self, file: PackageFile, candidates: Candidates) -> set[str]:
        """Return those of several candidates to which a file's project has a route."""
        repo = self._router.scan.at(file.project) if len(candidates) > 1 else None
        routes = self._router.routes(repo) if repo else ()
        return {route.target.path for route in routes if route.target} & candidates.keys()

    def _report(self, gap: Gap) -> None:
        findings = self.sample_findings if gap.is_sample else self.findings
        findings[gap.finding] = gap.project
        if gap.is_blocking:
            self.blocking.add(gap.finding)


def _sorted_and_distinct(found: Iterable[Dependency]) -> list[Dependency]:
    """Keep a file's first requirement on each package in each scope."""
    first: dict[tuple[str, ...], Dependency] = {}
    for one in found:
        key = (one.source, one.file, one.provider, one.package, one.scope, one.taken_by)
        first.setdefault(key, one)
    return sorted(first.values(), key=lambda d: (d.source, d.provider, SCOPES.index(d.scope)))


def _scope(file: PackageFile, wanted: Requirement) -> Scope:
    return "dev" if file.is_dev else wanted.scope


def _line(wanted: Requirement) -> int | None:
    return wanted.line() if callable(wanted.line) else wanted.line


def _unadopted_repos(scan: Scan) -> list[UnadoptedRepo]:
    """Return the unadopted git repos, except for a submodule that is a copy of another repo."""
    repos = [
        UnadoptedRepo(id_from_folder(found.name), found.paths.repo)
        for found in unadopted_checkouts(scan)
    ]
    paths = {repo.path for repo in repos} | {repo.path for repo in scan.repos}
    submodules = {repo.path for repo in repos if _is_submodule(repo.path, paths)}
    if not submodules:
        return repos
    originals = {
        parse_url(url)[0] for path in paths - submodules for url in (path, *remote_urls(path))
    }
    copies = {
        path
        for path in submodules
        if any(parse_url(url)[0] in originals for url in remote_urls(path))
    }
    return [repo for repo in repos if repo.path not in copies]


def _is_submodule(path: str, projects: Collection[str]) -> bool:
    is_linked = os.path.isfile(os.path.join(path, ".git"))
    return is_linked and enclosing(os.path.dirname(path), projects) is not None
