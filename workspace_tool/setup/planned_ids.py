"""Remember the ids that `init --all` chose, until all of them are written.

An id can depend on which other folders are adopted in the same run. Without this file, a run that
was killed halfway would be finished with different ids.
"""

import os
from collections.abc import Iterable

import msgspec

from wsctl_graph.scan import Scan
from wsctl_manifests.base import atomic
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.repo.identity import id_from_folder, id_problem
from wsctl_manifests.repo.info import RepoInfo

_FILE = ".wsctl-init.json"
_MAX_BYTES = 16 * 2**20


def read_planned_ids(scan: Scan) -> dict[str, str]:
    """Return the ids that an interrupted run chose, by path from the root."""
    try:
        data = read_file(os.path.join(scan.root, _FILE), _MAX_BYTES)
        planned = msgspec.json.decode(data, type=dict[str, str])
    except (OSError, msgspec.DecodeError):
        return {}
    return {path: repo_id for path, repo_id in planned.items() if not id_problem(repo_id)}


def save_planned_ids(scan: Scan, repos: Iterable[RepoInfo]) -> None:
    """Record the ids that differ from their folder's name."""
    renamed = (repo for repo in repos if repo.id != id_from_folder(os.path.basename(repo.path)))
    if planned := {scan.relative(repo.path): repo.id for repo in renamed}:
        atomic.write_resumably(
            os.path.join(scan.root, _FILE), msgspec.json.encode(planned), private=True
        )


def forget_planned_ids(scan: Scan) -> None:
    """Delete the record."""
    if os.path.exists(path := os.path.join(scan.root, _FILE)):
        atomic.remove(path)
