"""Match what each project's package files require with what the other projects publish."""

import os
from collections.abc import Collection, Iterator
from dataclasses import replace

from wsctl_graph.dependencies.providers import Candidates, Providers
from wsctl_graph.model import Dependency, Inference, Inferred, UnadoptedRepo
from wsctl_graph.routes.router import Router
from wsctl_graph.scan import Scan
from wsctl_graph.unadopted import unadopted_checkouts
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name, one_line, pluralize
from wsctl_manifests.packages.ecosystems.base import Requirement
from wsctl_manifests.packages.files import PackageFile, PackageFiles, enclosing
from wsctl_manifests.packages.scopes import SCOPES, Scope
from wsctl_manifests.repo.identity import id_from_folder
from wsctl_manifests.repo.remotes import parse_url, remote_urls

_MAX_TEXT = 200


class Dependencies:
    """The dependencies among the repos of a tree, adopted or not. Projects are real paths."""

    def __init__(self, router: Router, options: Inference) -> None:
        scan = router.scan
        self._router = router
        self._scopes = options.scopes
        self.unadopted = _unadopted_repos(scan)
        self._ids = {repo.path: repo.id for repo in scan.repos}
        self._ids |= {repo.path: repo.id for repo in self.unadopted}
        read = PackageFiles(self._ids.keys(), scan.root, options.scopes, scan.is_excluded)
        self.files = read.files
        self.findings: dict[Finding, str] = dict(read.findings(self._ids.__getitem__))
        """Each finding, and the project that it is about."""
        self.members = self._unadopted_members()
        """The members of package workspaces that are not repos, named as their packages are."""
        if options.packages:
            self._ids = self._ids | {member.path: member.id for member in self.members}
            self.files = [
                replace(f, project=enclosing(f.folder, self._ids) or f.project) for f in self.files
            ]
        self.found = sorted(
            self._match(), key=lambda d: (d.source, d.provider, SCOPES.index(d.scope))
        )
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

    def _match(self) -> Iterator[Dependency]:
        providers, seen = Providers(self._ids, self.files), set()
        for file in self.files:
            for wanted in file.package.requirements:
                scope: Scope = "dev" if file.is_dev else wanted.scope
                candidates = providers.find(file, wanted) if scope in self._scopes else None
                if not candidates or file.project in candidates:
                    continue
                if provider := self._choose(file, wanted, scope, candidates):
                    package = one_line(candidates[provider], _MAX_TEXT) or self._ids[provider]
                    path = wanted.file or file.path
                    if (key := (file.project, path, provider, package, scope)) not in seen:
                        seen.add(key)
                        text = wanted.text[:_MAX_TEXT]
                        yield Dependency(
                            file.project, provider, package, scope, path, _line(wanted), text
                        )

    def _choose(
        self, file: PackageFile, wanted: Requirement, scope: Scope, candidates: Candidates
    ) -> str | None:
        """Return the only candidate, or the only one that the project declares."""
        if len(candidates) == 1:
            return next(iter(candidates))
        scan = self._router.scan
        repo = scan.at(file.project)
        routes = self._router.routes(repo) if repo else ()
        declared = {route.target.path for route in routes if route.target} & candidates.keys()
        if not declared and scope != "dev":
            paths = ", ".join(map(scan.relative, sorted(candidates)[:5]))
            finding = Finding(
                "dependency-ambiguous",
                "info",
                repo=self._ids[file.project],
                message=f"it requires {wanted.text[:_MAX_TEXT]}, "
                f"which {len(candidates)} repos publish: {paths}",
                hint="Run `wsctl peers add ID PATH` in that repo to choose one.",
                file=wanted.file or file.path,
                line=_line(wanted),
            )
            self.findings[finding] = file.project
        return declared.pop() if len(declared) == 1 else None


def infer(router: Router, options: Inference) -> Inferred:
    """Return the unadopted git repos and the dependencies in the selected scopes."""
    dependencies = Dependencies(router, options)
    repos, findings = dependencies.unadopted, list(dependencies.findings)
    if options.packages:
        repos = repos + dependencies.members
    elif members := dependencies.members:
        message = f"monorepos are shown whole, not as their {pluralize(len(members), 'package')}"
        hint = "Add --packages to give each a node."
        findings.append(Finding("packages-not-shown", "info", None, message, hint))
    return Inferred(repos, dependencies.found, findings)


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
