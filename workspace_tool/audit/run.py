"""`wsctl audit`: check every repo at once, and fix what can be fixed without a decision."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct, structs

from workspace_tool.audit.fixes import Ask, Fixed, FixPlan
from workspace_tool.audit.ignores import unused_ignores
from workspace_tool.audit.offers import with_checked_offer
from workspace_tool.audit.rules import RULES
from workspace_tool.audit.rules.declarations import ONE_SIDED
from workspace_tool.audit.scope import Scope
from workspace_tool.audit.severities import with_severities
from workspace_tool.audit.standalone import TreeExport, checkout_only
from workspace_tool.core.context import Context
from workspace_tool.core.ignores import Ignores
from workspace_tool.core.repo_names import find_repo, typed_folder
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.base.hints import acting_in
from wsctl_manifests.documents.changes import FileChange
from wsctl_manifests.repo.info import RepoInfo

_SEVERITY_ORDER = {"error": 0, "warning": 1, "info": 2}


class Summary(Struct, frozen=True):
    """The number of repos in the report, and of findings of each severity."""

    repos: int
    errors: int
    warnings: int
    infos: int
    ignored: int


class Ignored(Struct, frozen=True):
    """A finding that `wsctl.toml` accepts."""

    finding: Finding
    reason: str


class Audit(Report):
    """The result of an audit. `findings` describe the tree on disk, after any fixes."""

    root: str
    passed: bool
    summary: Summary
    ignored: list[Ignored]
    dry_run: bool
    fixed: list[Fixed]
    changes: list[FileChange]


def run_audit(
    context: Context,
    group: str | None = None,
    *,
    repos: Sequence[str] = (),
    owners: Sequence[str] = (),
    workspaces: Sequence[str] = (),
    codes: Sequence[str] = (),
    strict: bool = False,
    require_mutual: bool = False,
    fix: bool = False,
    pins: Mapping[str, str] | None = None,
    assignments: Mapping[str, str] | None = None,
    ask: Ask | None = None,
    dry_run: bool = False,
    standalone: bool = False,
    against: str | None = None,
    rescan: bool = True,
) -> Audit:
    """Audit one group, or all three. Only `fix`, `pins` and `assignments` write.

    A dry run without `pins` or `assignments` previews the fixes, even without `fix`.
    `standalone` checks only the current checkout. `against`, an export of the tree, implies it.
    Without `rescan`, `context` must be that of the whole tree, and its scan is used.
    """
    export = None if against is None else TreeExport(typed_folder(context.cwd, against))
    if standalone := standalone or export is not None:
        context = checkout_only(context)
    tree = context.without_repo() if rescan else context
    named = [_find_in_tree(tree, name) for name in repos]
    plan = FixPlan(tree, ask)
    _plan_explicit_edits(plan, pins or {}, assignments or {})
    scope = Scope(
        plan.tree, group, codes, named, owners, workspaces, standalone=standalone, export=export
    )
    if fix or (dry_run and not pins and not assignments):
        _plan_fixes(plan, scope)
    fixed, changes = plan.finish(dry_run=dry_run)
    if changes and not dry_run:
        tree = context.without_repo()
    with acting_in(tree.root):
        findings, ignored = _collect_findings(tree, scope)
    findings = with_severities(tree, findings)
    if require_mutual:
        findings = [_as_error(f) if f.code == ONE_SIDED else f for f in findings]
    findings = _sort_findings([*findings, *dict.fromkeys(plan.batch.findings)])
    counts = Counter(finding.severity for finding in findings)
    covered = len(tree.scan.repos if scope.paths is None else scope.paths)
    summary = Summary(covered, counts["error"], counts["warning"], counts["info"], len(ignored))
    passed = not (summary.errors or (strict and summary.warnings))
    return Audit(tree.root, passed, summary, ignored, dry_run, fixed, changes, findings=findings)


def _collect_findings(tree: Context, scope: Scope) -> tuple[list[Finding], list[Ignored]]:
    ignores, findings, ignored = Ignores(tree), [], []
    plans = FixPlan(tree)
    for item in scope.run_checks(tree):
        reason = ignores.reason_for(item.finding, item.repos, item.folder)
        if reason and scope.includes(item):
            ignored.append(Ignored(item.finding, reason))
        elif scope.includes(item):
            findings.append(with_checked_offer(plans, item))
    unused = () if scope.standalone else unused_ignores(tree, ignores.used, scope.unchecked)
    findings += [item.finding for item in unused if scope.includes(item)]
    return findings, ignored


def _plan_explicit_edits(
    plan: FixPlan, pins: Mapping[str, str], assignments: Mapping[str, str]
) -> None:
    """Plan the edits from `--pin` and `--assign`. If one is invalid, none is made."""
    for repo, repo_id in _by_repo(plan.tree, pins):
        plan.pin(_code_fixed_by_pin(plan.tree, repo), repo, repo_id)
    for repo, workspace in _by_repo(plan.tree, assignments):
        plan.assign(repo, workspace)
    plan.advance()


def _plan_fixes(plan: FixPlan, scope: Scope) -> None:
    while True:
        plan.batch.findings.clear()  # An edit that is still refused is reported again.
        ignores = Ignores(plan.tree)
        for item in scope.run_checks(plan.tree, only_fixable=True):
            rule = RULES.get(item.finding.code)
            is_ignored = ignores.reason_for(item.finding, item.repos, item.folder)
            if rule and rule.fix and scope.includes(item) and not is_ignored:
                rule.fix.plan(plan, item)
        if not plan.advance():
            return


def _by_repo(tree: Context, choices: Mapping[str, str]) -> list[tuple[RepoInfo, str]]:
    chosen: dict[RepoInfo, str] = {}
    for name, value in choices.items():
        repo = _find_in_tree(tree, name)
        if chosen.setdefault(repo, value) != value:
            message = f"{name} is given both '{chosen[repo]}' and '{value}'."
            raise BadInput("usage", message, "Keep one of them.")
    return list(chosen.items())


def _find_in_tree(tree: Context, name: str) -> RepoInfo:
    repo = find_repo(tree, name)
    if repo not in tree.scan:
        message = f"{name} is not one of the repos under {tree.root}."
        raise BadInput("folder-outside", message, "Run this in its own tree, or pass --root PATH.")
    return repo


def _code_fixed_by_pin(tree: Context, repo: RepoInfo) -> str:
    finding = tree.scan.duplicate_finding(repo) or repo.id_finding()
    return finding.code if finding else "identity-auto"


def _as_error(finding: Finding) -> Finding:
    return structs.replace(finding, severity="error")


def _sort_findings(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(
        findings, key=lambda f: (_SEVERITY_ORDER[f.severity], f.code, (f.repo or "").casefold())
    )
