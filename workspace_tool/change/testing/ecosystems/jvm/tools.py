"""How Maven and Gradle are started, and what both say about their tests."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from workspace_tool.change.testing.cache import remove
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.outcomes import UNNAMED, Outcomes
from workspace_tool.change.testing.shell import Finished

GRADLE_FILES = ("settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")

_UNRESOLVED = re.compile(
    r"Could not resolve (?:dependencies for|all \w+ for).*|Non-resolvable .*"
    r"|Plugin \S+ or one of its dependencies could not be resolved.*"
    r"|Dependency verification failed.*|Included build .* collides with .*"
)
_NO_TESTS = re.compile(r"No tests to run|Tests are skipped|Tests run: 0,|:test (NO-SOURCE|SKIPPED)")


def maven(project: Path) -> list[str]:
    """Return the start of a Maven command. A project's wrapper has the version that it needs."""
    return [_wrapper(project, "mvnw", ".cmd") or "mvn", "--batch-mode"]


def gradle(project: Path) -> list[str]:
    """Return the start of a Gradle command."""
    return [_wrapper(project, "gradlew", ".bat") or "gradle", "--no-daemon", "--console=plain"]


def find_files(project: Path, names: Iterable[str]) -> Iterator[Path]:
    """Yield the build files of a project and of its modules."""
    for parent, folders, files in os.walk(project):
        folders[:] = [name for name in folders if name not in (".git", "src", "node_modules")]
        yield from (Path(parent, name) for name in names if name in files)


def may_have_tests(project: Path, names: Iterable[str]) -> bool:
    """Return False if no module has a folder of tests, and no build file speaks of any."""
    return any(
        any(file.parent.glob("src/*[Tt]est*")) or b"test" in file.read_bytes().lower()
        for file in find_files(project, names)
    )


def remove_stale_output(project: Path) -> None:
    """Delete classes and reports that reached a snapshot because git does not ignore them."""
    for file in list(find_files(project, ("pom.xml", *GRADLE_FILES))):
        for name in ("classes", "test-classes", "surefire-reports", "failsafe-reports"):
            remove(file.parent / "target" / name)
        remove(file.parent / "build" / "test-results")


def read_reports(files: Iterable[Path], run: Finished) -> Outcomes:
    """Read JUnit's XML reports. Raise `Untested` if the run could not fetch what it needs."""
    outcomes, says_no_tests = Outcomes(), False
    for file in sorted(files):
        try:
            _read_report(file, outcomes)
        except (ParseError, DefusedXmlException):  # The JVM died while it wrote the file.
            outcomes.stopped_early = True
    for line in run.lines():
        unresolved = _UNRESOLVED.search(line)
        if unresolved and run.exit_code and not outcomes.messages:
            raise Untested(f"its install failed: {unresolved[0]}")
        says_no_tests |= bool(_NO_TESTS.search(line))
    if says_no_tests and not outcomes.statuses and not run.exit_code:
        outcomes.add(UNNAMED, "skipped")
    return outcomes


def add_compiler_steps(outcomes: Outcomes, started: Iterable[str], failed: Container[str]) -> None:
    """List them beside failing tests, which could hide a module that no longer compiles."""
    if outcomes.messages:
        for step in dict.fromkeys(started):
            outcomes.add(step, "failed" if step in failed else "skipped")


def _read_report(file: Path, outcomes: Outcomes) -> None:
    for _, element in iterparse(str(file)):
        if element.tag == "testcase":
            name = f"{element.get('classname')}.{element.get('name')}"
            failures = [child for child in element if child.tag in ("failure", "error")]
            if failures:
                outcomes.add(name, "failed", failures[0].text or failures[0].get("message", ""))
            else:
                outcomes.add(name, "passed" if element.find("skipped") is None else "skipped")
            element.clear()


def _wrapper(project: Path, name: str, windows_suffix: str) -> str | None:
    name += windows_suffix if os.name == "nt" else ""
    return os.path.join(".", name) if os.access(project / name, os.X_OK) else None
