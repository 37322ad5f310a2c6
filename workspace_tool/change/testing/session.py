"""What all the trials of one `wsctl test` share."""

import os
import threading
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from workspace_tool.change.testing import cache
from workspace_tool.change.testing.ecosystems.base import Ecosystem
from workspace_tool.change.testing.plan import path_requirements
from workspace_tool.change.testing.repos import Repos, hash_file
from workspace_tool.change.testing.shell import Shell
from workspace_tool.change.testing.snapshot import Source, take_snapshots

DEFAULT_TIMEOUT_SECONDS = 1800


@dataclass(frozen=True)
class Session:
    """The repos, the limits, and the signal to stop."""

    repos: Repos
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    uses_cache: bool = True
    cancelled: threading.Event = field(default_factory=threading.Event)

    def open_shell(self, log: Path) -> Shell:
        """Start a log. Git cannot look above the cache, so it never finds a clone of the user's."""
        env = self.repos.tree.env
        ceiling = {"GIT_CEILING_DIRECTORIES": str(cache.cache_folder(env))}
        return Shell({**env, **ceiling}, log, self.timeout, self.cancelled)

    def snapshot(self, sources: Sequence[Source], tree: Path, kept_names: Collection[str]) -> None:
        """Copy repos into `tree`, and make their absolute paths to each other lead there too."""
        root = self.repos.root
        take_snapshots(sources, root, tree, kept_names)
        old, new = (os.fsencode(f"{folder.as_posix()}/") for folder in (root, tree))
        files = {
            file
            for source in sources
            for requirement in path_requirements(self.repos, source.repo)
            if root.as_posix() in requirement.requirement
            and Path(requirement.file).is_relative_to(root)
            for copy in [tree / Path(requirement.file).relative_to(root)]
            for file in (copy, *copy.parent.glob("*lock*"))
        }
        for file in files:
            if file.is_file() and not file.is_symlink():
                file.write_bytes(file.read_bytes().replace(old, new))

    def environment_key(self, source: Source, ecosystem: Ecosystem, path: str) -> str:
        """Return a hash of all that determines what an install of one project puts in place."""
        project = source.folder / path
        files = sorted({file for each in ecosystem.lock_files for file in project.glob(each)})
        names = [file.relative_to(project) for file in files if file.is_file()]
        hashes = [
            (name.as_posix(), hash_file(project / name))
            for name in names
            if set(name.parts).isdisjoint(ecosystem.kept_folders)
        ]
        settings = self.repos.settings(source.repo)
        commands = settings.install, settings.command, settings.link
        commit = source.id if source.is_commit else None
        toolchain = self.repos.toolchain(ecosystem)
        return cache.digest(source.place, path, hashes, commit, commands, toolchain)
