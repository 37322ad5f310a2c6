"""JavaScript and TypeScript projects that use npm, pnpm or Yarn."""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from workspace_tool.change.testing.cache import remove
from workspace_tool.change.testing.ecosystems.base import Artifact, Ecosystem, Package, Site
from workspace_tool.change.testing.ecosystems.common import (
    PROBES,
    SABOTAGE_MESSAGE,
    overwrite,
)
from workspace_tool.change.testing.ecosystems.node.copies import (
    differences,
    find_copies,
    installed_packages,
    loaded_packages,
    tarball_files,
    vendored_packages,
)
from workspace_tool.change.testing.ecosystems.node.installing import (
    forget_locked_copies,
    install_tarballs,
    manager_variables,
    move_global_folder,
    point_at_tarballs,
    run_install,
)
from workspace_tool.change.testing.ecosystems.node.packing import (
    needs_tools,
    pack,
    require_entry_points,
    run_build_scripts,
)
from workspace_tool.change.testing.ecosystems.node.project import (
    CODE_SUFFIXES,
    LOCK_FILES,
    expand_script,
    find_manager,
    find_members,
    is_declaration,
    read_scripts,
)
from workspace_tool.change.testing.ecosystems.node.reports import read_reports
from workspace_tool.change.testing.ecosystems.node.stale_builds import requiring_fresh_build
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.outcomes import Outcomes
from workspace_tool.change.testing.shell import Command, Finished, hides_later_tests

_INSTALL_RECORDS = (
    *(".package-lock.json", ".yarn-integrity", ".yarn-state.yml", ".pnpm/lock.yaml"),
    *(".pnpm-workspace-state.json", ".pnpm-workspace-state-v1.json"),
    *(".cache", ".vite"),  # Bundlers keep copies of packages here.
)


class Npm(Ecosystem):
    """Links a tarball. The proof is that every installed copy, under any name, equals it."""

    name = "npm"
    project_files = ("package.json",)
    lock_files = ("package.json", "*/package.json", "*/*/package.json", ".*rc", *LOCK_FILES)
    programs = ("node", "npm", "pnpm", "yarn")
    kept_folders = ("node_modules",)

    def test_command(self, project: Path) -> Command | None:
        """Use the `test` script, unless it is the one that `npm init` writes."""
        manager, script = find_manager(project), read_scripts(project).get("test", "")
        if script and "no test specified" not in script:
            return [manager, "test"]
        if not any(read_scripts(member).get("test") for member in find_members(project)):
            return None
        if manager == "pnpm":
            return ["pnpm", "--recursive", "--no-bail", "test"]
        return ["npm", "test", "--workspaces", "--if-present"]

    def build_command(self, project: Path) -> Command | None:
        """The build may check types, or bundle the library into what the tests load."""
        names = [name for name in ("build", "compile") if name in read_scripts(project)]
        return [find_manager(project), "run", names[0]] if names else None

    def build(
        self,
        site: Site,
        packages: Sequence[Package],
        output: Path,
        *,
        variant: str,
        providers: Sequence[Artifact],
    ) -> list[Artifact]:
        """Run each package's build script, since packing alone would ship a stale `dist/`."""
        folders = [site.tree / package.place for package in packages]
        with ExitStack() as checks:
            for folder in () if site.settings.build else folders:
                checks.enter_context(requiring_fresh_build(folder))
            if site.settings.build or any(needs_tools(site, folder) for folder in folders):
                # Linking also brings kept `node_modules` up to date, and is an install in itself.
                if providers:
                    self.link(site, providers)
                else:
                    self.install(site, ())
            if site.settings.build:
                site.shell.check(site.settings.build, site.repo, self.variables(site, ()))
            else:
                run_build_scripts(site, folders)
            tarballs = [pack(site, folder, output / str(n)) for n, folder in enumerate(folders)]
        artifacts = []
        for package, tarball in zip(packages, tarballs, strict=True):
            files = dict(tarball_files(tarball))
            manifest = json.loads(files["package.json"])
            require_entry_points(manifest, files)
            artifacts.append(Artifact(package, str(manifest.get("version", "")), str(tarball)))
        return artifacts

    def install(self, site: Site, unreleased: Sequence[Artifact]) -> None:
        """Install from the lock file. One that is out of date is updated, in the snapshot."""
        if unreleased:
            point_at_tarballs(site, unreleased)
        if site.settings.install:
            move_global_folder(site)
            site.shell.check(site.settings.install, site.repo, self.variables(site, ()))
        else:
            run_install(site)

    def inventory(self, site: Site) -> dict[str, str]:
        """List the versions of each package. There may be several."""
        versions: dict[str, set[str]] = {}
        for _, name, version in installed_packages(site):
            versions.setdefault(name, set()).add(version)
        return {name: " ".join(sorted(found)) for name, found in versions.items()}

    def link(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Set both the direct dependency and the override, since each alone leaves copies."""
        point_at_tarballs(site, artifacts)
        # A manager trusts its records, and would keep a copy that a test has changed.
        for artifact in artifacts:
            for copy in find_copies(site, artifact):
                if "node_modules" in copy.parts[len(site.repo.parts) :]:
                    remove(copy)
        for record in _INSTALL_RECORDS:
            remove(site.project / "node_modules" / record)
        if find_manager(site.project) == "npm":
            forget_locked_copies(site, artifacts)
        install_tarballs(site)

    def prove(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Compare every copy that is installed, vendored or was loaded with the tarball."""
        installed = list(installed_packages(site))
        others = vendored_packages(site, artifacts) | loaded_packages(site)
        for artifact in artifacts:
            name = artifact.package.name
            copies = {folder for folder, found, _ in installed if found == name}
            copies.update(folder for folder, found in others.items() if found == name)
            for copy, path in differences(site, Path(artifact.file), sorted(copies)):
                place = Path(os.path.relpath(copy, site.repo)).as_posix()
                raise Untested(f"{place} is not the working copy of {name}: {path} differs")

    def variables(self, site: Site, artifacts: Sequence[Artifact]) -> Mapping[str, str]:
        """Put the project's programs on PATH."""
        path = os.pathsep.join([str(site.project / "node_modules/.bin"), site.shell.env["PATH"]])
        return manager_variables(site) | {"PATH": path}

    def probe_variables(self, site: Site) -> Mapping[str, str]:
        """Load the probe into every process."""
        return {
            "NODE_OPTIONS": f"--require {json.dumps(str(PROBES / 'node.cjs'), ensure_ascii=False)}",
            "WSCTL_PROBE_REPORTS": str(site.reports),
            "WSCTL_PROBE_TREE": str(site.tree),
            "WSCTL_PROBE_RUNNER": "",
        }

    def read_outcomes(self, site: Site, run: Finished) -> Outcomes:
        """Read the runner's report. A failure may have kept a second runner from starting."""
        outcomes = read_reports(site, run)
        if run.exit_code:
            folders = (site.project, *find_members(site.project))
            lines = (expand_script(read_scripts(folder), "test") for folder in folders)
            outcomes.stopped_early |= any(map(hides_later_tests, lines))
        return outcomes

    def loaded(self, site: Site, artifacts: Sequence[Artifact]) -> list[Artifact]:
        """The probe sees `require`, but not ES modules, Jest or a bundler."""
        names = set(loaded_packages(site).values())
        return [artifact for artifact in artifacts if artifact.package.name in names]

    def sabotage(self, site: Site, artifacts: Sequence[Artifact]) -> bool:
        """Make each file throw first. Its exports stay, so that a bundler still takes it."""
        failure = f"throw new Error({json.dumps(SABOTAGE_MESSAGE)});\n".encode()
        remove(site.project / "node_modules/.vite")
        for artifact in artifacts:
            copies = find_copies(site, artifact)
            for path, content in tarball_files(Path(artifact.file)):
                if path.endswith(CODE_SUFFIXES) and not is_declaration(path):
                    start = content.find(b"\n") + 1 if content.startswith(b"#!") else 0
                    for copy in copies:
                        overwrite(copy / path, content[:start] + failure + content[start:])
        return True
