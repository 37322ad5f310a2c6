"""A trial is one run of a dependant's tests, with its providers in one state. Each is stored."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from workspace_tool.change.testing import cache
from workspace_tool.change.testing.builds import Builds
from workspace_tool.change.testing.ecosystems.base import Artifact
from workspace_tool.change.testing.ecosystems.common import SABOTAGE_MESSAGE
from workspace_tool.change.testing.errors import Incompatible, Untested
from workspace_tool.change.testing.outcomes import Outcomes, read_tap
from workspace_tool.change.testing.plan import Plan
from workspace_tool.change.testing.session import Session
from workspace_tool.change.testing.shell import Command, Shell, hides_later_tests
from workspace_tool.change.testing.snapshot import Source
from workspace_tool.change.testing.workbench import Linked, Workbench, prove
from wsctl_manifests.base.atomic import replace_file

_KEPT_FILES = 60


class Setup(Struct, frozen=True):
    """The state of each repo in a trial. A sibling that is not listed is at its release."""

    dependant: Source
    providers: list[Source]
    attempt: int = 1
    sabotaged: str | None = None
    """A provider whose linked copy is made to fail when it is loaded."""


class Trial(Struct, kw_only=True):
    """What happened when the tests ran to their end, with the proof intact."""

    log: str
    outcomes: Outcomes = msgspec.field(default_factory=Outcomes)
    build_failure: str | None = None
    failure: str | None = None
    """If a test command exited with an error, the line of its output that says why."""
    has_unnamed_failure: bool = False
    """Whether a command failed without naming a test that did."""
    artifacts: list[Artifact] = []
    loaded: list[str] = []
    """The providers that the tests are known to have loaded."""
    shows_sabotage: bool = False

    @property
    def is_ok(self) -> bool:
        """Whether nothing failed."""
        return not (self.build_failure or self.failure or self.outcomes.messages)


class Trials:
    """The trials of one dependant in one run. The caller holds the lock on `area`."""

    def __init__(
        self,
        session: Session,
        builds: Builds,
        plan: Plan,
        area: Path,
        on_step: Callable[[str], None],
    ) -> None:
        self._session = session
        self._plan = plan
        self._folder = area / "trials"
        self._workbench = Workbench(session, builds, plan, area)
        self._on_step = on_step
        self._used: set[str] = set()
        self._ran: set[str] = set()

    @property
    def all_were_stored(self) -> bool:
        """Whether nothing had to be run."""
        return not self._ran

    def get(self, setup: Setup, step: str, *, is_fresh: bool = False) -> Trial:
        """Return a trial, running it if it is not stored. Raise `Untested` if it cannot finish.

        With `is_fresh`, a trial from an earlier run of wsctl does not count.
        """
        key = self._key(setup)
        file = self._folder / f"{key}.json"
        self._used.add(key)
        if key in self._ran or (self._session.uses_cache and not is_fresh):
            with suppress(FileNotFoundError, msgspec.DecodeError):
                trial = msgspec.json.decode(file.read_bytes(), type=Trial)
                if Path(trial.log).exists():
                    file.touch()
                    Path(trial.log).touch()
                    return trial
        self._ran.add(key)
        file.unlink(missing_ok=True)
        shell = self._session.open_shell(file.with_suffix(".log"))
        cache.keep_newest(self._folder, _KEPT_FILES)
        shell.note(f"{self._plan.repo}: {step}")
        try:
            trial = self._run(setup, step, shell)
        except Incompatible as error:
            cause, log = str(error), str(shell.log)
            trial = Trial(log=log, build_failure=cause, failure=cause, has_unnamed_failure=True)
        except Untested as error:
            shell.note(str(error))
            error.log = error.log or str(shell.log)
            raise
        replace_file(str(file), msgspec.json.encode(trial), durable=False)
        return trial

    def forget(self) -> None:
        """Delete the trials that were asked for, so that the next run repeats them."""
        for key in self._used:
            (self._folder / f"{key}.json").unlink(missing_ok=True)

    def _key(self, setup: Setup) -> str:
        repos, plan = self._session.repos, self._plan
        sources = [setup.dependant, *setup.providers]
        return cache.digest(
            [(source.key, repos.settings(source.repo)) for source in sources],
            [(each.path, repos.toolchain(each.ecosystem)) for each in plan.projects],
            plan.describe_command(),
            plan.packages,
            setup.attempt,
            setup.sabotaged,
        )

    def _run(self, setup: Setup, step: str, shell: Shell) -> Trial:
        self._on_step(f"{step}: installing")
        projects = self._workbench.prepare(setup.dependant, setup.providers, shell)
        self._on_step(f"{step}: testing")
        trial = Trial(log=str(shell.log), artifacts=[a for p in projects for a in p.artifacts])
        if setup.sabotaged and not _sabotage(projects, setup.sabotaged):
            return trial
        top = self._workbench.top(setup.dependant)
        env = self._workbench.variables(projects, setup.providers)
        trial.build_failure = self._build(projects, shell, top, env)
        if self._plan.command:
            _test(trial, projects, self._plan.command, shell, top, env)
        for project in projects if not self._plan.command else ():
            ecosystem, site, artifacts, command = project
            own_env = self._workbench.variables([project], setup.providers)
            path = site.project.relative_to(top).as_posix()
            prefix = f"{path} ({ecosystem.name}): " if len(projects) > 1 else ""
            _test(trial, [project], command or "", shell, site.project, own_env, prefix)
        if not setup.sabotaged:
            prove(projects)
            for ecosystem, site, artifacts, _ in projects:
                trial.loaded += [each.package.repo for each in ecosystem.loaded(site, artifacts)]
        return trial

    def _build(
        self, projects: list[Linked], shell: Shell, top: Path, env: Mapping[str, str]
    ) -> str | None:
        """Build the dependant, and return why that failed. Its tests may run all the same."""
        configured = self._session.repos.settings(self._plan.repo).build
        steps: list[tuple[Command | None, Path]] = [(configured, top)]
        if not configured:
            steps = [(p.ecosystem.build_command(p.site.project), p.site.project) for p in projects]
        runs = [shell.run(command, folder, env) for command, folder in steps if command]
        return next((run.cause() for run in runs if run.exit_code), None)


def _sabotage(projects: list[Linked], provider: str) -> bool:
    is_done = False
    for ecosystem, site, artifacts, _ in projects:
        own = [artifact for artifact in artifacts if artifact.package.repo == provider]
        is_done |= bool(own) and ecosystem.sabotage(site, own)
    return is_done


def _test(
    trial: Trial,
    projects: list[Linked],
    command: Command,
    shell: Shell,
    folder: Path,
    env: Mapping[str, str],
    prefix: str = "",
) -> None:
    """Run one command that tests `projects`, and add what happened to `trial`."""
    env = dict(env)
    for ecosystem, site, _, _ in projects:
        env.update(ecosystem.probe_variables(site))
    run = shell.run(command, folder, env)
    outcomes = Outcomes() if projects else read_tap(run.lines())
    found = [ecosystem.read_outcomes(site, run) for ecosystem, site, _, _ in projects]
    for number, each in enumerate(found):
        if each not in found[:number]:  # Two Go modules read the same tests from the one output.
            outcomes.extend(each)
    if run.exit_code:
        line = command if isinstance(command, str) else " ".join(command)
        outcomes.stopped_early |= hides_later_tests(line)
        trial.failure = trial.failure or run.cause()
        trial.has_unnamed_failure |= not outcomes.messages
    trial.outcomes.extend(outcomes, prefix)
    trial.shows_sabotage |= bool(run.exit_code) and any(
        SABOTAGE_MESSAGE in line for line in run.lines()
    )
