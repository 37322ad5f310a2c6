"""Edit many repos, continuing past any repo that cannot be changed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from wsctl_manifests.base.errors import Refused, WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding, first_error
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.repo.info import RepoInfo


class Batch:
    """The planned edits of several repos. `findings` lists the edits that were skipped."""

    def __init__(self, root: str) -> None:
        self.findings: list[Finding] = []
        self.unwritten: set[str] = set()
        """The paths of the repos whose files could not be written."""
        self._root = root
        self._planned: dict[str, tuple[str, Changes]] = {}

    def changes_for(self, repo: RepoInfo) -> Changes:
        """Return the planned edits of a repo."""
        if repo.path not in self._planned:
            self._planned[repo.path] = repo.id, Changes(self._root)
        return self._planned[repo.path][1]

    @contextmanager
    def attempt(self, repo: RepoInfo) -> Iterator[Changes]:
        """Plan one edit. If it raises `WsctlError`, record a finding instead."""
        try:
            yield self.changes_for(repo)
        except WsctlError as error:
            finding = Finding("edit-skipped", "warning", repo.id, error.message, error.full_hint)
            self.findings.append(finding)

    def finish(self, *, dry_run: bool) -> list[FileChange]:
        """Write each repo's files, unless this is a dry run."""
        written = []
        for path, (repo_id, changes) in self._planned.items():
            try:
                written += changes.finish(dry_run=dry_run)
            except (OSError, WsctlError) as failure:
                error = as_wsctl_error(failure)
                finding = Finding("edit-failed", "error", repo_id, error.message, error.full_hint)
                self.findings.append(finding)
                self.unwritten.add(path)
        return written


def require_valid_manifest(repo: RepoInfo) -> None:
    """Raise `Refused` if the manifest has an error, since editing it could lose data."""
    if error := first_error(repo.manifest.findings):
        raise Refused(error.code, f"{error.describe()}. The file was not changed.", error.full_hint)


def has_skipped_edits(findings: Iterable[Finding]) -> bool:
    """Return True if a batch skipped an edit or failed to write one."""
    return any(finding.code.startswith("edit-") for finding in findings)
