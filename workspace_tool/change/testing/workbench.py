"""One dependant's snapshot and environments, brought into the state that a trial needs.

As much as is safe is kept from the trial before. A record of the state is deleted before anything
changes and written afterwards, so a run that is cut short leaves nothing that looks ready.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from workspace_tool.change.testing import cache
from workspace_tool.change.testing.builds import Builds
from workspace_tool.change.testing.ecosystems.base import Artifact, Ecosystem, Site
from workspace_tool.change.testing.errors import CommandFailed, Incompatible, Untested
from workspace_tool.change.testing.plan import Plan
from workspace_tool.change.testing.session import Session
from workspace_tool.change.testing.shell import Command, Shell
from workspace_tool.change.testing.snapshot import FileStates, Source, file_states, tidy
from wsctl_manifests.base.atomic import replace_file

Inventories = list[dict[str, str]]


class Linked(NamedTuple):
    """A project that is ready for its tests."""

    ecosystem: Ecosystem
    site: Site
    artifacts: list[Artifact]
    command: Command | None


class InstallFailed(Untested):
    """The dependant cannot be installed. A sibling that has no release yet may be the cause."""


class _State(Struct):
    environment: str
    installed: Inventories | None
    """What the install gave, unless it needed the linked packages."""
    linked_repos: list[str]
    linked_packages: list[str]

    snapshot: str = ""
    files: FileStates = {}
    links: str = ""
    after_linking: Inventories = []


class Workbench:
    """The caller holds the lock on `area`."""

    def __init__(self, session: Session, builds: Builds, plan: Plan, area: Path) -> None:
        self._session = session
        self._builds = builds
        self._plan = plan
        self._area = area
        self._tree = area / "tree"
        self._state_file = area / "state.json"
        self._kept = {name for each in plan.projects for name in each.ecosystem.kept_folders}
        self._settings = session.repos.settings(plan.repo)
        self._may_reuse = session.uses_cache

    def top(self, dependant: Source) -> Path:
        """Return the dependant's folder in the snapshot."""
        return self._tree / dependant.place

    def prepare(self, dependant: Source, providers: list[Source], shell: Shell) -> list[Linked]:
        """Install the dependant, put these states of its providers in, and prove that."""
        plan, session = self._plan, self._session
        keys = [session.environment_key(dependant, p.ecosystem, p.path) for p in plan.projects]
        links_source = any(each.ecosystem.links_source for each in plan.projects)
        beside = [p for p in providers if links_source or p.repo in plan.by_path + plan.by_command]
        sources = [dependant, *beside]
        environment, snapshot = cache.digest(keys), cache.digest([each.key for each in sources])
        links = cache.digest(
            [(p.key, session.repos.settings(p.repo)) for p in providers], plan.packages
        )
        projects = self._projects(dependant, shell)

        state = self._take_state(environment)
        is_tidy = bool(
            state and state.snapshot == snapshot and tidy(self._tree, state.files, self._kept)
        )
        inventories = _inventories(projects) if state else []
        if state and is_tidy and (state.links, state.after_linking) == (links, inventories):
            projects = self._with_artifacts(projects, providers)
            with suppress(Untested):  # A test may have changed a linked file.
                prove(projects)
                self._save_state(state)
                return projects

        installed = (
            state.installed if state and _is_as_installed(state, inventories, providers) else None
        )
        is_new = installed is None
        if is_new:
            cache.remove(self._area / "scratch")
            projects = self._projects(dependant, shell)
        if is_new or not is_tidy:
            session.snapshot(sources, self._tree, () if is_new else self._kept)
        projects = self._with_artifacts(projects, providers)
        if is_new or not is_tidy:
            is_from_releases = self._install(projects, dependant, shell)
            installed = (installed or _inventories(projects)) if is_from_releases else None
        state = _State(
            environment=environment,
            installed=installed,
            linked_repos=[provider.repo for provider in providers],
            linked_packages=[
                p.ecosystem.normalize(a.package.name) for p in projects for a in p.artifacts
            ],
        )
        try:
            self._link(projects, dependant, providers, shell)
        except Incompatible:
            self._save_state(state)  # The next trial keeps the environment, and nothing else.
            raise
        prove(projects)
        state.snapshot, state.files = snapshot, file_states(self._tree, self._kept)
        state.links, state.after_linking = links, _inventories(projects)
        self._save_state(state)
        if is_new:
            cache.note_size(self._area)
        return projects

    def variables(self, projects: list[Linked], providers: list[Source]) -> dict[str, str]:
        """Return the variables for a command that runs at the top of the repo."""
        env: dict[str, str] = {}
        paths: list[str] = []
        for ecosystem, site, artifacts, _ in projects:
            env.update(ecosystem.variables(site, artifacts))
            paths.append(env.pop("PATH", "").removesuffix(site.shell.env["PATH"]))
        if projects:
            env["PATH"] = "".join(paths) + projects[0].site.shell.env["PATH"]
        folders = {
            each.repo: str(self._tree / each.place)
            for each in providers
            if each.repo in self._plan.by_command
        }
        if folders:
            env["WSCTL_LINK_PATHS"] = os.pathsep.join(folders.values())
            env["WSCTL_LINK_JSON"] = json.dumps(folders)
        return env

    def _projects(self, dependant: Source, shell: Shell) -> list[Linked]:
        top, projects = self.top(dependant), []
        for number, (ecosystem, path, command) in enumerate(self._plan.projects):
            scratch = self._area / "scratch" / str(number)
            reports = scratch / "reports"
            cache.remove(reports)
            reports.mkdir(parents=True)
            site = Site(self._tree, top, top / path, scratch, reports, self._settings, shell)
            projects.append(Linked(ecosystem, site, [], command))
        return projects

    def _with_artifacts(self, projects: list[Linked], providers: list[Source]) -> list[Linked]:
        found = []
        for project in projects:
            ecosystem = project.ecosystem
            names = self._plan.packages.get(ecosystem.name, {})
            wanted = [(each, names[each.repo]) for each in providers if each.repo in names]
            variant = ecosystem.build_variant(project.site)
            artifacts = self._builds.artifacts(ecosystem, variant, wanted)
            found.append(project._replace(artifacts=artifacts))
        return found

    def _install(self, projects: list[Linked], dependant: Source, shell: Shell) -> bool:
        """Return whether the install worked without the linked packages."""
        is_from_releases = True
        try:
            if self._settings.install and not projects:
                shell.check(self._settings.install, self.top(dependant))
            for ecosystem, site, artifacts, _ in projects:
                try:
                    ecosystem.install(site, ())
                except CommandFailed:
                    if not artifacts:
                        raise
                    shell.note("The install may need a version that is not released. Trying that.")
                    ecosystem.install(site, artifacts)
                    is_from_releases = False
        except CommandFailed as error:
            raise InstallFailed(f"its install failed: {error}") from None
        return is_from_releases

    def _link(
        self, projects: list[Linked], dependant: Source, providers: list[Source], shell: Shell
    ) -> None:
        try:
            for ecosystem, site, artifacts, _ in projects:
                if artifacts:
                    ecosystem.link(site, artifacts)
            if any(each.repo in self._plan.by_command for each in providers):
                env = self.variables(projects, providers)
                shell.check(self._settings.link, self.top(dependant), env)
        except CommandFailed as error:
            raise Untested(f"linking failed: {error}") from None

    def _take_state(self, environment: str) -> _State | None:
        """Return the record if its environment is the one that is needed, and delete it."""
        state = None
        with suppress(FileNotFoundError, msgspec.DecodeError):
            state = msgspec.json.decode(self._state_file.read_bytes(), type=_State)
        self._state_file.unlink(missing_ok=True)
        may_reuse, self._may_reuse = self._may_reuse, True
        is_same = state and state.environment == environment and self._tree.is_dir()
        return state if may_reuse and is_same else None

    def _save_state(self, state: _State) -> None:
        replace_file(str(self._state_file), msgspec.json.encode(state), durable=False)


def prove(projects: list[Linked]) -> None:
    """Raise `Untested` unless each project uses only the linked copies."""
    for ecosystem, site, artifacts, _ in projects:
        if artifacts:
            ecosystem.prove(site, artifacts)


def _inventories(projects: list[Linked]) -> Inventories:
    return [each.ecosystem.inventory(each.site) for each in projects]


def _is_as_installed(state: _State, inventories: Inventories, providers: list[Source]) -> bool:
    """Return whether linking `providers` would leave no trace of the earlier links and tests."""

    def others(listed: Inventories) -> Inventories:
        return [
            {k: v for k, v in each.items() if k not in state.linked_packages} for each in listed
        ]

    is_replaced = {provider.repo for provider in providers}.issuperset(state.linked_repos)
    return is_replaced and others(inventories) == others(state.installed or [])
