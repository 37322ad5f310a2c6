"""An empty repo in which `setup` tries wsctl's own commands.

In a clone, even the command `wsctl` can start the clone's code: through a relative folder on PATH
or PYTHONPATH, or a version manager that reads the folder's settings. The commands are the same in
every repo, so one run outside the clones answers for all of them.
"""

import json
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from workspace_tool.core.context import ROOT_VARIABLE
from workspace_tool.hosts.entries.host_files import InstallTarget
from workspace_tool.hosts.entries.mcp_entry import NAME
from workspace_tool.hosts.install.probes import ProbeFailed, ProbeSkipped
from wsctl_manifests.base.programs import wsctl_command
from wsctl_manifests.repo.declarations import HUB_VARIABLE
from wsctl_manifests.repo.paths import TREE_FILE, RepoPaths, is_within, real_path

_ID = "wsctl-check"


class ScratchRepo:
    """A tree of one repo in the empty folder `root`. `clones` are the folders to stay out of."""

    def __init__(self, root: Path, env: Mapping[str, str], clones: Sequence[str]) -> None:
        root = root.resolve()
        paths = RepoPaths(str(root / _ID))
        Path(paths.inbox).mkdir(parents=True)
        Path(paths.default_manifest).write_text(json.dumps({"repository": {"id": _ID}}), "utf-8")
        (root / TREE_FILE).touch()
        own = {name: env[name] for name in env if name not in (ROOT_VARIABLE, HUB_VARIABLE)}
        # This process may be in a clone, and would look relative folders up from there.
        own["PATH"] = os.pathsep.join(filter(os.path.isabs, os.get_exec_path(env)))
        self._target = InstallTarget(_ID, paths.repo, str(root), own)
        self._program_in_clone = _program_in_clone(own["PATH"], clones)
        self._results: dict[str, str | ProbeFailed] = {}

    def run_once(self, part: str, probe: Callable[[InstallTarget], str]) -> str:
        """Return or raise what the first probe of `part` did."""
        if self._program_in_clone:
            raise ProbeSkipped(f"PATH leads to {self._program_in_clone}, which is in a repo")
        if part not in self._results:
            try:
                self._results[part] = probe(self._target)
            except ProbeFailed as error:
                self._results[part] = error
        result = self._results[part]
        if isinstance(result, ProbeFailed):
            raise result
        return result


def _program_in_clone(search_path: str, clones: Sequence[str]) -> str | None:
    """Return the `wsctl` on PATH if a clone supplies it, unless that one is running already."""
    program = shutil.which(NAME, path=search_path)
    if program is None or real_path(program) == real_path(wsctl_command()[0]):
        return None
    folder = real_path(os.path.dirname(os.path.abspath(program)))
    return program if any(is_within(folder, clone) for clone in clones) else None
