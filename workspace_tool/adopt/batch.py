"""Edits to many repos, of which one that cannot be changed does not stop the others."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from wsctl_manifests.base.errors import Refused, WsctlError, as_wsctl_error
from wsctl_manifests.base.findings import Finding, first_error
from wsctl_manifests.documents.changes import Changes, FileChange
from wsctl_manifests.repo import RepoInfo


class Batch:
    """One `Changes` for each repo. What was left out, and why, is in `findings`."""

    def __init__(self, root: str) -> None:
        self.findings: list[Finding] = []
        self.unwritten: set[str] = set()
        """The paths of the repos whose files could not be written."""
        self._root = root
        self._planned: dict[str, tuple[str, Changes]] = {}

    def of(self, repo: RepoInfo) -> Changes:
        """The planned edits of a repo."""
        if repo.path not in self._planned:
            self._planned[repo.path] = repo.id, Changes(self._root)
        return self._planned[repo.path][1]

    @contextmanager
    def attempt(self, repo: RepoInfo) -> Iterator[Changes]:
        """Plan one edit. If it is turned down, that is a finding."""
        try:
            yield self.of(repo)
        except WsctlError as error:
            finding = Finding("edit-skipped", "warning", repo.id, error.message, error.hint)
            self.findings.append(finding)

    def finish(self, *, dry_run: bool) -> list[FileChange]:
        """Write each repo's files, unless this is a dry run."""
        written = []
        for path, (repo_id, changes) in self._planned.items():
            try:
                written += changes.finish(dry_run=dry_run)
            except (OSError, WsctlError) as failure:
                error = as_wsctl_error(failure)
                finding = Finding("edit-failed", "error", repo_id, error.message, error.hint)
                self.findings.append(finding)
                self.unwritten.add(path)
        return written


def require_valid_manifest(repo: RepoInfo) -> None:
    """Refuse to edit a manifest that is only partly understood."""
    if fault := first_error(repo.manifest.findings):
        raise Refused(fault.code, f"{fault.describe()}. It was left as it is.", fault.hint)


def left_undone(findings: Iterable[Finding]) -> bool:
    """Whether a batch had to leave out an edit."""
    return any(finding.code.startswith("edit-") for finding in findings)
