"""Find what could not be read, and so may be missing from an answer about dependencies."""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct, structs

from workspace_tool.core.context import Context
from workspace_tool.core.ignores import Ignores
from wsctl_graph.routes.errors import route_finding
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import format_list
from wsctl_manifests.repo.identity import id_from_folder
from wsctl_manifests.repo.info import RepoInfo

_INCOMPLETE = "answer-incomplete"
_LEFT_OUT = ("repo-unscanned", "folder-unreadable")
_NOT_READ = ("package-file-unsupported", "package-file-invalid", "dependencies-not-inferred")
_UNKNOWN = ("change-unknown", "member-missing")
_MAX_NAMES = 8


class Gaps(Struct, frozen=True):
    """The findings to show with an answer, and what may hide a dependency."""

    findings: list[Finding]
    unread: dict[str, Finding]
    """The first cause for each repo or folder that may hide one, by its id or its path."""


class _Problem(NamedTuple):
    finding: Finding
    hides_dependencies: bool
    repo: RepoInfo | None = None
    folder: str | None = None


def find_gaps(tree: Context, providers: Collection[str] = ()) -> Gaps:
    """Return what was not read in a tree. `providers` are the paths of the changed repos.

    If `[[audit.ignore]]` accepts a finding, it is left out and makes no answer incomplete.
    """
    ignores, findings = Ignores(tree), []
    unread: dict[str, Finding] = {}
    problems = [*_scan_problems(tree), *_package_problems(tree), *_route_problems(tree, providers)]
    problems += _member_problems(tree)
    for finding, hides_dependencies, repo, folder in problems:
        if ignores.reason_for(finding, [repo] if repo else (), folder):
            continue
        findings.append(finding)
        if hides_dependencies:
            name = finding.repo or tree.scan.relative(finding.file or tree.root)
            unread.setdefault(name, finding)
    if unread:
        findings.append(_incomplete_finding(sorted(unread)))
    return Gaps(list(dict.fromkeys(findings)), unread)


def missing_members(tree: Context) -> list[Finding]:
    """Return a finding for each member of the change that has no checkout of its branch."""
    return [problem.finding for problem in _member_problems(tree)]


def is_incomplete(findings: Iterable[Finding]) -> bool:
    """Return whether repos may be missing from a result, so that a gate must not pass."""
    return any(finding.code in (_INCOMPLETE, *_UNKNOWN) for finding in findings)


def has_gaps(findings: Iterable[Finding]) -> bool:
    """Return whether anything was left unread, even if it does not hold a gate back."""
    return any(finding.code in (_INCOMPLETE, *_NOT_READ) for finding in findings)


def _scan_problems(tree: Context) -> Iterator[_Problem]:
    broken = {
        structs.replace(finding, repo=repo.id): repo
        for repo in tree.scan.repos
        for finding in repo.manifest.findings
        if finding.severity == "error" or _drops_declarations(finding)
    }
    for finding in tree.tree_findings():
        if finding.code != "tree-empty":
            is_left_out = finding.code in _LEFT_OUT
            folder = finding.file if is_left_out else None
            yield _Problem(finding, is_left_out or finding in broken, broken.get(finding), folder)
        elif tree.infer is False:
            yield _Problem(finding, False)
        elif all(repo.path == tree.root for repo in tree.unadopted):
            hint = "Run this in the folder that holds your git repos, or name it with --root PATH."
            yield _Problem(finding.with_hint(hint), False)


def _drops_declarations(finding: Finding) -> bool:
    """Return whether a manifest's warning is about entries of `consumes` or `provides`."""
    is_relation = re.search("consum|provid", finding.message, re.IGNORECASE) is not None
    return finding.code == "manifest-shadowed" or (finding.code == "key-near-miss" and is_relation)


def _package_problems(tree: Context) -> Iterator[_Problem]:
    if tree.infer is False:
        message = "package files were not read, so only declared dependencies count"
        hint = "Leave out --no-infer to count them all."
        yield _Problem(Finding("dependencies-not-inferred", "info", None, message, hint), False)
        return
    adopted = {repo.path: repo for repo in tree.scan.repos}
    for finding, project in tree.packages.findings.items():
        yield _Problem(finding, finding in tree.packages.blocking, adopted.get(project), project)


def _route_problems(tree: Context, providers: Collection[str]) -> Iterator[_Problem]:
    """Yield the declarations of a provider's consumers that lead to no one repo."""
    for repo in tree.scan.repos if providers else ():
        for route in tree.router.routes(repo):
            if route.target or route.is_external:
                continue
            names_a_consumer = repo.path in providers and "provides" in route.declared_by
            may_be_a_consumer = "consumes" in route.declared_by and any(
                candidate.path in providers for candidate in route.candidates
            )
            finding = route_finding(route, tree.router)
            if finding and (names_a_consumer or may_be_a_consumer):
                yield _Problem(structs.replace(finding, severity="warning"), True, repo)


def _member_problems(tree: Context) -> Iterator[_Problem]:
    for path in tree.members.missing:
        repo, branch = tree.scan.at(path), tree.members.name or ""
        name = repo.id if repo else id_from_folder(os.path.basename(path))
        message = f"it is a member of {branch}, but has that branch checked out nowhere"
        hint = Hint("Run ", wsctl("change start", branch, name, folder=tree.cwd), ".")
        yield _Problem(Finding("member-missing", "warning", name, message, hint), True, repo, path)


def _incomplete_finding(names: list[str]) -> Finding:
    shown = format_list(names, _MAX_NAMES)
    message = f"a dependency may be missing, because not everything was read in {shown}"
    hint = "Fix what the other findings name, or accept one with [[audit.ignore]] in wsctl.toml."
    return Finding(_INCOMPLETE, "warning", None, message, hint)
