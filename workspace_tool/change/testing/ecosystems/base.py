"""The protocol between `wsctl test` and one ecosystem.

For each provider, `build` is called once. For each trial of a dependant, the calls are:

    install, link                  unless the environment already has these packages
    prove, build_command, test_command, read_outcomes, prove, loaded
    sabotage                       if `loaded` left a provider out; then the tests run again

A method raises `Untested` with the cause if it cannot do its job. An instance has no state: it is
used by several threads at once.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from workspace_tool.change.testing.outcomes import Outcomes
from workspace_tool.change.testing.shell import Command, Finished, Shell
from workspace_tool.core.repo_settings import TestingSettings
from wsctl_manifests.packages.versions import rules_for


class Package(Struct, frozen=True):
    """A package that a provider publishes."""

    repo: str
    name: str
    """As its package file spells it."""
    place: str
    """Its folder, as a path from `Site.tree`."""


class Artifact(Struct, frozen=True):
    """A package that is ready to be linked."""

    package: Package
    version: str = ""
    file: str = ""
    """The wheel, tarball or jar, if the ecosystem links a built file."""


@dataclass(frozen=True)
class Site:
    """One project in a snapshot, and what is needed to run programs there."""

    tree: Path
    """The snapshot of the root. Each repo is at its usual path below it."""
    repo: Path
    project: Path
    """The folder of the project's top package file. It is `repo`, or a folder in it."""
    scratch: Path
    """For an environment or a `go.work`. It is kept for as long as the lock files are unchanged."""
    reports: Path
    """For the files that a test run writes. It is emptied before each run."""
    settings: TestingSettings
    shell: Shell


class Ecosystem(ABC):
    """How to build, link, prove and test the packages of one package manager or language."""

    name: str
    """The name that the readers of package files give to the ecosystem."""
    project_files: tuple[str, ...]
    """Patterns for the files that make a folder a project."""
    lock_files: tuple[str, ...]
    """Patterns for the files, from the project's folder, that say what gets installed."""
    programs: tuple[str, ...]
    """The toolchain. A stored result is not used after one of these has changed."""
    kept_folders: tuple[str, ...] = ()
    """Names of folders in a snapshot that last as long as `scratch`, such as `node_modules`."""
    links_source: bool = False
    """Whether `link` needs each provider's snapshot, at `site.tree / package.place`."""

    def is_project(self, folder: Path) -> bool:
        """Return whether a folder is the top of a project."""
        return any(any(folder.glob(pattern)) for pattern in self.project_files)

    @abstractmethod
    def test_command(self, project: Path) -> Command | None:
        """Guess the command that runs the tests, or return None if the files show no tests.

        This is also asked of the user's own checkout, so it only reads.
        """

    def build_command(self, project: Path) -> Command | None:
        """Guess the command that builds a dependant before its tests, if it needs one."""
        return None

    def build_variant(self, dependant: Site) -> str:
        """Return what a built package depends on in the dependant, such as its interpreter."""
        return ""

    def build(
        self,
        site: Site,
        packages: Sequence[Package],
        output: Path,
        *,
        variant: str,
        providers: Sequence[Artifact],
    ) -> list[Artifact]:
        """Build a provider's packages into `output`, and check that they hold their code.

        `site` is a fresh snapshot of the provider, and a package comes after those that it needs.
        `providers` are the linked packages that this repo itself depends on. Run
        `site.settings.build` in place of a guessed build step. The default builds nothing.
        """
        return [Artifact(package) for package in packages]

    @abstractmethod
    def install(self, site: Site, unreleased: Sequence[Artifact]) -> None:
        """Install a dependant as its lock file says, or with `site.settings.install`.

        `unreleased` is empty at first. After `CommandFailed` this is called again with the
        packages to link, because the dependant may ask for a version that no registry has yet.
        """

    def inventory(self, site: Site) -> dict[str, str]:
        """Return what identifies the installed version of each package, by `Package.name`.

        If linking or a test changes any but the linked ones, the next trial installs afresh.
        """
        return {}

    def normalize(self, name: str) -> str:
        """Return a package's name in the form that `inventory` uses."""
        return name

    def names_to_find(self, name: str) -> Sequence[str]:
        """Return the names under which a provider may have a required package, best first."""
        return [self.normalize(name)]

    @abstractmethod
    def link(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Put these packages in place of their releases, or of the ones that were linked before.

        Raise `Incompatible` if the dependant could not install a release of them either.
        """

    @abstractmethod
    def prove(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Raise `Untested` unless every copy that the tests can use is the linked one.

        It is called before and after the tests, so it can also judge what is in `site.reports`.
        """

    def variables(self, site: Site, artifacts: Sequence[Artifact]) -> Mapping[str, str]:
        """Return the environment variables with which the dependant's commands use the link."""
        return {}

    def probe_variables(self, site: Site) -> Mapping[str, str]:
        """Return more variables for the test command alone, such as one that turns on a report."""
        return {}

    @abstractmethod
    def read_outcomes(self, site: Site, run: Finished) -> Outcomes:
        """Return the tests of a run. Without any, its exit code stands for them."""

    @abstractmethod
    def loaded(self, site: Site, artifacts: Sequence[Artifact]) -> list[Artifact]:
        """Return the packages that the last run is known to have loaded, or compiled in."""

    def sabotage(self, site: Site, artifacts: Sequence[Artifact]) -> bool:
        """Make the linked copies fail when they are loaded. Return False if that is not possible.

        If tests then fail, their runner had hidden the loading. The next trial links again.
        """
        return False

    def allows(self, constraint: str, version: str) -> bool:
        """Return whether a range, as a package file states it, admits a version. If unsure, yes."""
        return rules_for(self.name).may_admit(constraint, version)
