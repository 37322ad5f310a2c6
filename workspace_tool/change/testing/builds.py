"""Build each provider's packages once, however many dependants link them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from workspace_tool.change.testing import cache
from workspace_tool.change.testing.ecosystems.base import Artifact, Ecosystem, Package, Site
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.plan import installed_packages, taken_by_path
from workspace_tool.change.testing.session import Session
from workspace_tool.change.testing.shell import Shell
from workspace_tool.change.testing.snapshot import Source
from wsctl_manifests.base.atomic import replace_file
from wsctl_manifests.packages.files import PackageFile, PackageFiles
from wsctl_manifests.packages.scopes import SCOPES

_KEPT_BUILDS = 20


class Builds:
    """The built packages in the cache. A failure is remembered only for one run."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._failures: dict[str, Untested] = {}
        self._built_now: set[str] = set()

    def artifacts(
        self, ecosystem: Ecosystem, variant: str, wanted: Sequence[tuple[Source, Collection[str]]]
    ) -> list[Artifact]:
        """Return the named packages of each source, and those of the same repo that they need."""
        repos = self._session.repos
        sources = {source.repo: source for source, _ in wanted}
        uses = {repo: installed_packages(repos, repo, ecosystem.name) for repo in sources}
        built: list[Artifact] = []
        # A repo uses more packages than any of its providers does, unless they form a cycle.
        for source, names in sorted(wanted, key=lambda pair: len(uses[pair[0].repo])):
            providers = [each for each in built if each.package.repo in uses[source.repo]]
            beside = [
                sources.get(r) or repos.working_copy(r) for r in taken_by_path(repos, source.repo)
            ]
            built += self._get(ecosystem, variant, [source, *beside], sorted(names), providers)
        return built

    def _get(
        self,
        ecosystem: Ecosystem,
        variant: str,
        sources: list[Source],
        names: list[str],
        providers: list[Artifact],
    ) -> list[Artifact]:
        session, source = self._session, sources[0]
        settings, toolchain = (
            session.repos.settings(source.repo),
            session.repos.toolchain(ecosystem),
        )
        states = [each.key for each in sources]
        key = cache.digest(toolchain, variant, states, names, providers, settings)
        area = session.repos.cache_folder(source.repo) / "build"
        output = area / "packages" / key
        with cache.using(area, session.cancelled):
            if key in self._failures:
                raise self._failures[key]
            if session.uses_cache or key in self._built_now:
                with suppress(FileNotFoundError, msgspec.DecodeError):
                    listed = (output / "artifacts.json").read_bytes()
                    output.touch()
                    return msgspec.json.decode(listed, type=list[Artifact])
            cache.remove(output)
            shell = session.open_shell(output / "build.log")
            try:
                built = self._build(ecosystem, variant, sources, names, providers, shell)
            except Untested as error:
                state = " at the base" if source.is_commit else ""
                failure = Untested(f"{source.repo} does not build{state}: {error}", str(shell.log))
                self._failures[key] = failure
                raise failure from None
            replace_file(str(output / "artifacts.json"), msgspec.json.encode(built), durable=False)
            self._built_now.add(key)
            cache.keep_newest(area / "packages", _KEPT_BUILDS)
            cache.note_size(area)
            return built

    def _build(
        self,
        ecosystem: Ecosystem,
        variant: str,
        sources: list[Source],
        names: list[str],
        providers: list[Artifact],
        shell: Shell,
    ) -> list[Artifact]:
        session, source, output = self._session, sources[0], shell.log.parent
        area = output.parent.parent
        tree, marker = area / "tree", area / "environment"
        environment = session.environment_key(source, ecosystem, ".")
        is_reusable = marker.exists() and marker.read_text(encoding="ascii") == environment
        marker.unlink(missing_ok=True)  # A build that is cut short leaves nothing to reuse.
        cache.remove(area / "scratch")
        session.snapshot(sources, tree, ecosystem.kept_folders if is_reusable else ())
        repo, built = tree / source.place, []
        settings = session.repos.settings(source.repo)
        for number, (project, found) in enumerate(_locate(ecosystem, repo, names).items()):
            scratch, folder = area / "scratch" / str(number), output / str(number)
            scratch.mkdir(parents=True)
            folder.mkdir()
            site = Site(tree, repo, project, scratch, scratch, settings, shell)
            packages = [
                Package(source.repo, name, path.relative_to(tree).as_posix())
                for name, path in found
            ]
            built += ecosystem.build(site, packages, folder, variant=variant, providers=providers)
        marker.write_text(environment, encoding="ascii")
        return built


def _locate(
    ecosystem: Ecosystem, repo: Path, names: list[str]
) -> dict[Path, list[tuple[str, Path]]]:
    """Return the name and folder of each package, by its project, and after those that it needs.

    The snapshot is read, because a package may have been elsewhere at the base.
    """
    every_file = PackageFiles([str(repo)], str(repo), SCOPES, lambda _: False).files
    files = [file for file in every_file if file.ecosystem == ecosystem.name]
    by_name = {
        ecosystem.normalize(name): file
        for file in sorted(files, key=lambda file: (file.is_dev, len(file.folder)), reverse=True)
        for name in (file.package.name, *file.package.names)
    }
    by_folder: dict[str | None, PackageFile] = {
        file.folder: file for file in files if file.package.name and ecosystem.links_source
    }
    found: dict[Path, list[tuple[str, Path]]] = defaultdict(list)
    seen: set[str] = set()

    def add(file: PackageFile) -> None:
        if file.folder in seen:
            return
        seen.add(file.folder)
        for requirement in file.package.requirements:
            named = [by_name.get(ecosystem.normalize(name)) for name in requirement.names[:1]]
            for sibling in named or [by_folder.get(requirement.folder)]:
                if sibling and not sibling.is_dev and requirement.scope == "runtime":
                    add(sibling)
        found[Path(file.workspace or file.folder)].append((file.package.name, Path(file.folder)))

    for name in names:
        matches = [by_name[key] for key in ecosystem.names_to_find(name) if key in by_name]
        if matches:
            add(matches[0])
        elif ecosystem.is_project(repo) and not any(f.is_top and f.package.name for f in files):
            found[repo].append((name, repo))  # Its package file computes the name.
        else:
            errors = [f"{Path(file.path).name}: {file.error}" for file in files if file.error]
            raise Untested(errors[0] if errors else f"it has no package called {name}")
    return found
