"""One repo's change: its commits, files and services."""

from msgspec import Struct, structs

from workspace_tool.change.diff import changed_files
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.repo.manifest import read_manifest
from wsctl_manifests.repo.paths import RepoPaths
from wsctl_manifests.repo.services import find_changed_services


class RepoChange(Struct, frozen=True):
    """What changed in one repo. `files` are paths from the repo's folder."""

    repo: str
    base: str | None
    head: str | None
    dirty: bool
    services: list[str]
    unchanged_services: list[str]
    files: list[str]

    @property
    def is_base_head(self) -> bool:
        """Whether there was nothing to compare: the base is HEAD, and nothing is uncommitted."""
        return self.base == self.head and not self.dirty


def read_change(repo: str, folder: str, since: str | None) -> tuple[RepoChange, list[Finding]]:
    """Return the change in one checkout of `repo`. Raise `BadInput` if git cannot tell."""
    found = changed_files(folder, since)
    services = find_changed_services(read_manifest(RepoPaths(folder)).file, found.files)
    change = RepoChange(
        repo, found.base, found.head, found.dirty, services.changed, services.unchanged, found.files
    )
    return change, [structs.replace(finding, repo=repo) for finding in services.findings]
