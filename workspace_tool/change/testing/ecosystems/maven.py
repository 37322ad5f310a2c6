"""Java and other projects that Maven builds."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from workspace_tool.change.testing.ecosystems.base import Artifact, Ecosystem, Package, Site
from workspace_tool.change.testing.ecosystems.jvm import class_loads, jars, repository, tools
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.outcomes import Outcomes
from workspace_tool.change.testing.shell import Command, Finished

_STOPPED_EARLY = re.compile(r"^\[INFO\] .* SKIPPED$|forked VM terminated")
_COMPILES = re.compile(r"\[INFO\] --- \S+:(\w*[cC]ompile) \(.*\) @ (\S+) ---")
_GOAL_FAILED = re.compile(
    r"\[ERROR\] Failed to execute goal (?:\S+:(\S+) \(.*\) )?on project (\S+): "
)


class Maven(Ecosystem):
    """Links a jar under the pinned version, since Maven would ignore it under its own."""

    name = "jvm"
    project_files = ("pom.xml",)
    lock_files = ("pom.xml", "*/pom.xml", "*/*/pom.xml", "*/*/*/pom.xml", ".mvn/*.config")
    programs = ("mvn", "java", "gradle")

    def test_command(self, project: Path) -> Command | None:
        """A module that fails does not stop those that do not need it."""
        if not tools.may_have_tests(project, self.project_files):
            return None
        return [*tools.maven(project), "--fail-at-end", "test"]

    def build(
        self,
        site: Site,
        packages: Sequence[Package],
        output: Path,
        *,
        variant: str,
        providers: Sequence[Artifact],
    ) -> list[Artifact]:
        """Build the jars with the provider's own tool."""
        if self.is_project(site.project):
            return jars.build_with_maven(site, packages, output, providers)
        return jars.build_with_gradle(site, packages, output)

    def install(self, site: Site, unreleased: Sequence[Artifact]) -> None:
        """Fetch the releases. One that is missing is no error yet, for it may get linked."""
        found = _read_survey(site)
        if not (found and found.is_complete):
            found = jars.find_versions(site)
            (site.scratch / "survey.json").write_bytes(msgspec.json.encode(found))
        tools.remove_stale_output(site.project)
        repository.create(site, found)
        if unreleased:
            self.link(site, unreleased)
        if site.settings.install:
            site.shell.check(site.settings.install, site.repo, self.variables(site, ()))

    def link(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Replace every version that Maven asked for."""
        found = _read_survey(site)
        jars.link(site, artifacts, found.versions if found else {})

    def prove(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Compare the repository's files, and those that classes came from, with the built ones."""
        for artifact in artifacts:
            for file in jars.linked_files(site, artifact):
                if not jars.is_built_file(artifact, file):
                    raise Untested(f"Maven uses {file.name}, which is not the working copy's")
            class_loads.require_no_other_copy(site, jars.library(artifact))

    def variables(self, site: Site, artifacts: Sequence[Artifact]) -> Mapping[str, str]:
        """Select the scratch repository."""
        return jars.maven_variables(site)

    def probe_variables(self, site: Site) -> Mapping[str, str]:
        """Turn on the log of loaded classes."""
        return class_loads.log_variables(site)

    def read_outcomes(self, site: Site, run: Finished) -> Outcomes:
        """Read the reports of Surefire and Failsafe."""
        outcomes = tools.read_reports(site.project.glob("**/target/*-reports/TEST-*.xml"), run)
        outcomes.stopped_early |= any(map(_STOPPED_EARLY.search, run.lines()))
        failed = _find_goals(_GOAL_FAILED, run)
        outcomes.stopped_early |= any(not goal.endswith((":test", ":verify")) for goal in failed)
        tools.add_compiler_steps(outcomes, _find_goals(_COMPILES, run), failed)
        return outcomes

    def loaded(self, site: Site, artifacts: Sequence[Artifact]) -> list[Artifact]:
        """Ask the JVM's log."""
        class_loads.note_whether_logged(site)
        return [each for each in artifacts if class_loads.was_loaded(site, jars.library(each))]

    def sabotage(self, site: Site, artifacts: Sequence[Artifact]) -> bool:
        """Break what the JVM's log cannot show."""
        return jars.sabotage(site, artifacts)

    def allows(self, constraint: str, version: str) -> bool:
        """Judge a range such as `[1,2)`. A plain version is only a preference."""
        return not constraint.startswith(("[", "(")) or super().allows(constraint, version)


def _find_goals(pattern: re.Pattern[str], run: Finished) -> list[str]:
    """Return `module:goal` for each line that matches."""
    return [f"{found[2]}:{found[1]}" for found in map(pattern.match, run.lines()) if found]


def _read_survey(site: Site) -> repository.Survey | None:
    with suppress(FileNotFoundError):
        content = (site.scratch / "survey.json").read_bytes()
        return msgspec.json.decode(content, type=repository.Survey)
    return None
