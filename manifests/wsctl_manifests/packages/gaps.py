"""Report what was not read of the package files, and whether that may hide a dependency."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple

from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.packages.ecosystems.base import Problem
from wsctl_manifests.packages.files import PackageFile, PackageFiles, Unread
from wsctl_manifests.packages.folders import purpose_of
from wsctl_manifests.repo.paths import TREE_FILE


class Gap(NamedTuple):
    """A finding about something that was not read in a project."""

    finding: Finding
    project: str
    is_sample: bool
    """Whether it is among examples, fixtures, tests or docs."""
    is_blocking: bool
    """Whether an answer about the project's dependencies cannot be trusted until it is fixed."""


def find_gaps(read: PackageFiles, name_of: Callable[[str], str]) -> Iterator[Gap]:
    """Yield the gaps of every project. `name_of` gives the id of a project."""
    for file in read.files:
        for finding in _file_findings(file, name_of(file.project)):
            is_blocking = finding.code == "package-file-invalid" and not file.is_dev
            yield Gap(finding, file.project, file.is_sample, is_blocking)
    reported = set()
    for unread in read.unread:
        is_sample = _is_among_samples(unread)
        if unread.kind != "unreadable":  # One file stands for all those of its kind.
            key = (unread.project, unread.detail, is_sample)
            if key in reported:
                continue
            reported.add(key)
        finding = _unread_finding(unread, name_of(unread.project))
        is_blocking = unread.kind != "unsupported" and not is_sample
        yield Gap(finding, unread.project, is_sample, is_blocking)


def _file_findings(file: PackageFile, repo: str) -> Iterator[Finding]:
    if file.error:
        cause, hint, line = file.error.cause, file.error.hint, file.error.line
        yield Finding("package-file-invalid", "warning", repo, cause, hint, file.path, line)
    first_of_kind: dict[str, Problem] = {}
    for problem in file.package.problems:
        first_of_kind.setdefault(problem.kind, problem)
    for kind, problem in first_of_kind.items():
        cause, path, line = problem.cause, problem.file or file.path, problem.line
        if kind == "invalid":
            hint = "Correct that line. The others were read."
            yield Finding("package-file-invalid", "warning", repo, cause, hint, path, line)
        else:
            yield Finding(
                "package-file-unsupported",
                "warning",
                repo,
                cause,
                _declare_hint(file.project),
                path,
                line,
            )


def _unread_finding(unread: Unread, repo: str) -> Finding:
    if unread.kind == "unreadable":
        message = f"the folder cannot be read: {unread.detail}"
        hint = f"Fix it, or add it to scan.exclude in {TREE_FILE}."
        return Finding("folder-unreadable", "warning", repo, message, hint, unread.path)
    if unread.kind == "absent":
        message = "this package file is not checked out, so its dependencies are missing"
        hint = "Check it out. In a sparse checkout, run `git sparse-checkout add FOLDER`."
        return Finding("package-file-absent", "warning", repo, message, hint, unread.path)
    message = f"{unread.detail} files are not read, so dependencies in them are missing"
    return Finding(
        "package-file-unsupported",
        "warning",
        repo,
        message,
        _declare_hint(unread.project),
        unread.path,
    )


def _declare_hint(project: str) -> Hint:
    declare = wsctl("deps add PROVIDER", folder=project, complete=False)
    return Hint("If it names another repo, declare that with ", declare, ".")


def _is_among_samples(unread: Unread) -> bool:
    folder = unread.path if unread.kind == "unreadable" else os.path.dirname(unread.path)
    return any(map(purpose_of, folder.removeprefix(unread.project).split(os.sep)))
