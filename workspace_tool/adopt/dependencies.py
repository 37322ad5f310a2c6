"""Match what each project's package files require with what the other projects publish."""

import importlib
import os
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct

from workspace_tool.adopt.ecosystems import PACKAGE_FILES
from workspace_tool.adopt.ecosystems.base import PackageInfo, Requirement
from workspace_tool.adopt.unadopted import unadopted_checkouts
from workspace_tool.core.context import Context
from wsctl_graph import model
from wsctl_graph.model import Inferred, UnadoptedRepo
from wsctl_graph.router import Router
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.identity import id_from_folder
from wsctl_manifests.paths import self_and_parents


class Dependency(Struct, frozen=True):
    """One project's dependency on a package of another. Projects are identified by path."""

    source: str
    provider: str
    package: str
    file: str
    requirement: str
    is_dev: bool


class _Read(NamedTuple):
    project: str
    file: str
    ecosystem: str
    package: PackageInfo


class Dependencies:
    """The dependencies among `projects`, which maps real paths to ids. One for each pair."""

    def __init__(self, projects: Mapping[str, str], router: Router) -> None:
        self.findings: dict[Finding, str] = {}
        """Each finding, and the path of the project that it is about."""
        self._projects = projects
        self._router = router
        files = list(self._read_all())
        self._by_folder = {(read.ecosystem, os.path.dirname(read.file)): read for read in files}
        self._publishers: dict[tuple[str, str], dict[str, _Read]] = defaultdict(dict)
        for read in files:
            for name in read.package.names:
                self._publishers[read.ecosystem, name].setdefault(read.project, read)
        pairs: dict[tuple[str, str], Dependency] = {}
        for found in sorted(self._match(files), key=lambda found: found.is_dev):
            pairs.setdefault((found.source, found.provider), found)
        self.found = [pairs[pair] for pair in sorted(pairs)]

    def _read_all(self) -> Iterator[_Read]:
        """Read the package files at the top of each project and in its workspace members."""
        waiting = deque(file for project in self._projects for file in _package_files(project))
        seen = set(waiting)
        while waiting:
            file = waiting.popleft()
            project = self._enclosing_project(os.path.dirname(file))
            if project and (read := self._read(project, file)):
                members = dict.fromkeys(map(_real_file, read.package.members))
                waiting += [member for member in members if member not in seen]
                seen.update(members)
                yield read

    def _read(self, project: str, file: str) -> _Read | None:
        ecosystem = PACKAGE_FILES[os.path.basename(file)]
        reader = importlib.import_module(f"{__package__}.ecosystems.{ecosystem}")
        try:
            return _Read(project, file, ecosystem, reader.read(file))
        except FileNotFoundError:
            return None
        except ParseError as error:
            finding = Finding(
                "package-file-invalid",
                "warning",
                repo=self._projects[project],
                message=error.cause,
                hint=error.hint,
                file=file,
                line=error.line,
            )
            self.findings[finding] = project
            return None

    def _match(self, files: list[_Read]) -> Iterator[Dependency]:
        for read in files:
            for wanted in read.package.requirements:
                provider, package = self._provider(read, wanted)
                if provider and provider != read.project:
                    yield Dependency(
                        source=read.project,
                        provider=provider,
                        package=package or self._projects[provider],
                        file=read.file,
                        requirement=wanted.text,
                        is_dev=wanted.is_dev,
                    )

    def _provider(self, read: _Read, wanted: Requirement) -> tuple[str | None, str]:
        """Return the project that satisfies a requirement, and the name of its package."""
        if wanted.folder:
            folder = os.path.realpath(wanted.folder)
            there = self._by_folder.get((read.ecosystem, folder))
            project = self._enclosing_project(folder) if os.path.isdir(folder) else None
            return project, there.package.name if there else ""
        for name in wanted.names:
            publishers = self._publishers.get((read.ecosystem, name), {})
            if read.project in publishers:
                break
            if len(publishers) > 1:
                declared = self._declared_by(read.project) & publishers.keys()
                if not declared:
                    self._report_ambiguous(read, wanted, publishers)
                if len(declared) != 1:
                    break
                publishers = {project: publishers[project] for project in declared}
            for publisher in publishers.values():
                return publisher.project, publisher.package.name
        return None, ""

    def _declared_by(self, project: str) -> set[str]:
        repo = self._router.scan.at(project)
        routes = self._router.routes(repo) if repo else ()
        return {route.target.path for route in routes if route.target}

    def _report_ambiguous(
        self, read: _Read, wanted: Requirement, candidates: dict[str, _Read]
    ) -> None:
        paths = ", ".join(map(self._router.scan.relative, sorted(candidates)[:5]))
        message = f"it requires {wanted.text}, which {len(candidates)} repos publish: {paths}"
        hint = "Run `wsctl peers add ID PATH` in that repo to choose one."
        if not wanted.is_dev:
            self.findings[
                Finding(
                    "dependency-ambiguous",
                    "info",
                    repo=self._projects[read.project],
                    message=message,
                    hint=hint,
                    file=read.file,
                )
            ] = read.project

    def _enclosing_project(self, folder: str) -> str | None:
        if folder in self._projects:
            return folder
        return next((above for above in self_and_parents(folder) if above in self._projects), None)


def _package_files(project: str) -> list[str]:
    try:
        names = PACKAGE_FILES.keys() & os.listdir(project)
    except OSError:  # the scan reports it
        return []
    return [os.path.join(project, name) for name in sorted(names)]


def _real_file(file: str) -> str:
    folder, name = os.path.split(file)
    return os.path.join(os.path.realpath(folder), name)


def infer(context: Context, options: model.Inference) -> Inferred:
    """Return the unadopted git repos and the dependencies in the selected scopes."""
    unadopted, dependencies = infer_dependencies(context.router)
    pairs = [
        model.Dependency(
            source=found.source,
            provider=found.provider,
            package=found.package,
            scope="dev" if found.is_dev else "runtime",
            file=found.file,
            line=None,
            requirement=found.requirement,
        )
        for found in dependencies.found
        if not found.is_dev or "dev" in options.scopes
    ]
    return Inferred(unadopted, pairs, list(dependencies.findings))


def infer_dependencies(router: Router) -> tuple[list[UnadoptedRepo], Dependencies]:
    """Return the unadopted git repos, and the dependencies among all repos."""
    scan = router.scan
    unadopted = [
        UnadoptedRepo(id_from_folder(checkout.name), checkout.paths.repo)
        for checkout in unadopted_checkouts(scan)
    ]
    projects = {repo.path: repo.id for repo in scan.repos} | {
        repo.path: repo.id for repo in unadopted
    }
    return unadopted, Dependencies(projects, router)
