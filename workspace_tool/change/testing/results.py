"""What `wsctl test` returns."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from wsctl_manifests.base.findings import Report
from wsctl_manifests.packages.versions.base import is_ahead_of

Verdict = Literal[
    "passes", "already-failing", "broken", "broken-earlier", "blocked", "not-exercised", "untested"
]
PASSING: tuple[Verdict, ...] = ("passes", "already-failing")
UNCHECKED: tuple[Verdict, ...] = ("not-exercised", "untested")


class LinkedRepo(Struct, frozen=True):
    """A repo whose working copy stood in for its release."""

    repo: str
    base: str | None
    tree: str


class ExcludingRange(Struct, frozen=True):
    """A version range that would refuse the working copy. It was ignored for the run."""

    file: str
    line: int | None
    constraint: str
    package: str
    version: str

    @property
    def is_ahead(self) -> bool:
        """Whether it is ready for a version that the library has not given itself yet."""
        return is_ahead_of(self.constraint, self.version)

    def describe(self) -> str:
        """Name a list such as requirements/oldest.txt, whose pin is not the package's own range."""
        file = Path(self.file)
        is_extra_list = file.suffix in (".txt", ".in") and file.stem != "requirements"
        own = f"its range {self.constraint}" + (f" in {file.name}" if is_extra_list else "")
        if self.is_ahead:
            return f"{own} waits for {self.package}, which is still at {self.version}"
        return f"{own} excludes {self.version}"


class RepoVerdict(Struct, frozen=True, kw_only=True):
    """What the change does to one dependant."""

    repo: str
    tree: str | None = None
    verdict: Verdict
    reason: str | None = None
    command: str | None = None
    configured: bool = True
    """Whether `command` is the repo's own or the guess, and not one that was given after `--`."""
    tests_run: int | None = None
    new_failures: list[str] = []
    """The tests that the change makes fail, and then those that it keeps from running."""
    blocked_by: list[str] = []
    needs: list[str] = []
    """The siblings without whose working copies it fails. Their releases must come first."""
    linked: list[str] = []
    trees: dict[str, str] = {}
    """The tree id of each other repo whose working copy was used."""
    lost_tests: list[str] = []
    """For a member of the change, the tests that passed before its branch and no longer run."""
    excluded_by: list[ExcludingRange] = []
    proven: bool = False
    skipped: bool = False
    """Whether the repo has `test.skip`."""
    cached: bool = False
    seconds: float = 0.0
    log: str | None = None


class Tested(Report):
    """One verdict for each dependant, in dependency order."""

    ok: bool
    dry_run: bool
    linked: list[LinkedRepo]
    results: list[RepoVerdict]
