"""Java and other projects that Gradle builds."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from workspace_tool.change.testing.cache import remove
from workspace_tool.change.testing.ecosystems.base import Artifact, Ecosystem, Package, Site
from workspace_tool.change.testing.ecosystems.common import PROBES, write_in_snapshot
from workspace_tool.change.testing.ecosystems.jvm import class_loads, jars, repository, tools
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.outcomes import Outcomes, read_lines
from workspace_tool.change.testing.shell import Command, Finished
from wsctl_manifests.packages.ecosystems.base import FileCache
from wsctl_manifests.packages.ecosystems.gradle.settings import settings_for

_SCRIPT = "wsctl-link.gradle"
_COMPILES = re.compile(r"(?:> Task )?([:\w.-]*:compile\w+)")
_TASK_FAILED = re.compile(r"Execution failed for task '(.+)'")


class Gradle(Ecosystem):
    """Includes a provider's build. One that Maven builds is linked as a jar."""

    name = "jvm"
    project_files = tools.GRADLE_FILES
    lock_files = ("gradle/wrapper/gradle-wrapper.properties",)
    programs = ("gradle", "java", "mvn")
    links_source = True

    def test_command(self, project: Path) -> Command | None:
        """A project that fails does not stop the others."""
        if not tools.may_have_tests(project, self.project_files):
            return None
        return [*tools.gradle(project), "--continue", "test"]

    def build(
        self,
        site: Site,
        packages: Sequence[Package],
        output: Path,
        *,
        variant: str,
        providers: Sequence[Artifact],
    ) -> list[Artifact]:
        """A Gradle provider is built as a part of the dependant's build."""
        if self.is_project(site.project):
            return [Artifact(package) for package in packages]
        return jars.build_with_maven(site, packages, output, [a for a in providers if a.file])

    def install(self, site: Site, unreleased: Sequence[Artifact]) -> None:
        """Gradle downloads libraries when it needs them."""
        tools.remove_stale_output(site.project)
        self.link(site, unreleased)
        if site.settings.install:
            site.shell.check(site.settings.install, site.repo, self.variables(site, ()))

    def link(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Apply a script from the snapshot's settings. An option would not reach a script's Gradle.

        Each substitution is spelled out. Gradle's own go by the project's name, and it falls back
        on the release if a library is published under another.
        """
        built = [artifact for artifact in artifacts if artifact.file]
        remove(repository.location(site))
        jars.link(site, built, {})
        builds: dict[str, dict[str, str]] = {}
        for artifact in artifacts:
            if not artifact.file and ":" in artifact.package.name:
                folder = str(site.tree / artifact.package.place)
                settings = settings_for(folder, FileCache())
                paths = [path for path, found in settings.folders.items() if found == folder]
                projects = builds.setdefault(settings.root, {})
                projects[artifact.package.name] = ":" + (paths[0] if paths else "")
        links = {
            "builds": builds,
            "jars": {artifact.package.name: artifact.version for artifact in built},
            "repository": repository.location(site).as_uri(),
            "mavenLocal": str(site.scratch / "maven-local"),
            "releases": str(site.reports / "releases.txt"),
        }
        write_in_snapshot(site, site.project / "wsctl-link.json", json.dumps(links).encode())
        _apply_script(site)

    def prove(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """No class path may have a release on it, and no class may have come from elsewhere."""
        for release in read_lines(site.reports / "releases.txt"):
            raise Untested(f"Gradle resolved {release}, not the working copy")
        for artifact in artifacts:
            for file in jars.linked_files(site, artifact) if artifact.file else ():
                if not jars.is_built_file(artifact, file):
                    raise Untested(f"Gradle uses {file.name}, which is not the working copy's")
            class_loads.require_no_other_copy(site, _library(site, artifact))

    def variables(self, site: Site, artifacts: Sequence[Artifact]) -> Mapping[str, str]:
        """Start no daemon, and use none of the user's, which would lack the JVM's options."""
        options = [site.shell.env.get("GRADLE_OPTS", ""), "-Dorg.gradle.daemon=false"]
        return {"GRADLE_OPTS": " ".join(options).strip()}

    def probe_variables(self, site: Site) -> Mapping[str, str]:
        """Turn on the log of loaded classes."""
        return class_loads.log_variables(site)

    def read_outcomes(self, site: Site, run: Finished) -> Outcomes:
        """Read the reports of the test tasks."""
        outcomes = tools.read_reports(site.project.glob("**/test-results/**/TEST-*.xml"), run)
        # A project that does not compile, or whose JVM exits, has no failing test to show for it.
        failed = [found[1] for found in map(_TASK_FAILED.search, run.lines()) if found]
        explained = sum("There were failing tests" in line for line in run.lines())
        outcomes.stopped_early |= len(failed) > explained
        started = (found[1] for found in map(_COMPILES.match, run.lines()) if found)
        tools.add_compiler_steps(outcomes, started, failed)
        return outcomes

    def loaded(self, site: Site, artifacts: Sequence[Artifact]) -> list[Artifact]:
        """Ask the JVM's log."""
        class_loads.note_whether_logged(site)
        return [each for each in artifacts if class_loads.was_loaded(site, _library(site, each))]

    def sabotage(self, site: Site, artifacts: Sequence[Artifact]) -> bool:
        """Break what the JVM's log cannot show."""
        folders = [site.tree / each.package.place for each in artifacts if not each.file]
        sources = [folder / "src" / "main" for folder in folders if not class_loads.is_logged(site)]
        for folder in sources:
            remove(folder)
        return jars.sabotage(site, [each for each in artifacts if each.file]) or bool(sources)


def _apply_script(site: Site) -> None:
    project = site.project
    write_in_snapshot(site, project / _SCRIPT, (PROBES / _SCRIPT).read_bytes())
    file, line = project / "settings.gradle", f"apply from: '{_SCRIPT}'"
    if not file.exists() and (project / "settings.gradle.kts").exists():
        file, line = project / "settings.gradle.kts", f'apply(from = "{_SCRIPT}")'
    content = file.read_bytes() if file.exists() else b""
    if line.encode() not in content:
        write_in_snapshot(site, file, content + f"\n{line}\n".encode())


def _library(site: Site, artifact: Artifact) -> class_loads.Library:
    if artifact.file:
        return jars.library(artifact)
    # The whole build counts, because a release of another of its projects could hide that one.
    folder = Path(settings_for(str(site.tree / artifact.package.place), FileCache()).root).resolve()
    classes = {
        ".".join(file.relative_to(top).with_suffix("").parts)
        for top in folder.glob("**/build/classes/*/main")
        for file in top.rglob("*.class")
    }
    return class_loads.Library(classes, lambda source: source.resolve().is_relative_to(folder))
