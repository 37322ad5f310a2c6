"""`wsctl audit`: check every repo at once, and fix what can be fixed without a decision."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct, structs

from workspace_tool.adopt.identity import find_repo
from workspace_tool.audit.explain import rule_for
from workspace_tool.audit.fixes import Ask, Fixed, FixPlan
from workspace_tool.audit.ignores import Ignores
from workspace_tool.audit.rule import GROUPS, Rule, ScopedFinding
from workspace_tool.audit.rules import RULES, SECTIONS
from workspace_tool.audit.rules.declarations import ONE_SIDED
from workspace_tool.core.context import Context
from workspace_tool.core.filters import filter_by
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.findings import Finding, Report
from wsctl_manifests.documents.changes import FileChange
from wsctl_manifests.owners import owners_of
from wsctl_manifests.repo import RepoInfo


class Scope:
    """The values of one filter are alternatives. A repo has to pass every filter that is given."""

    def __init__(
        self,
        tree: Context,
        group: str | None,
        codes: Sequence[str],
        repos: Sequence[RepoInfo],
        owners: Sequence[str],
        workspaces: Sequence[str],
    ) -> None:
        self._codes = {rule_for(code).code for code in codes}
        self.rules = _rules(group, self._codes)
        self.unchecked = {*RULES} - {rule.code for rule in self.rules} - _NEVER_CHECKED
        """The codes that a wider audit would look for."""
        filters = []
        if repos:
            filters.append({repo.path for repo in repos})
        if owners:
            held = {repo.path: owners_of(repo, tree.root) for repo in tree.scan.repos}
            filters.append(filter_by("owner", owners, held))
        if workspaces:
            held = {repo.path: [repo.workspace] for repo in tree.scan.repos if repo.workspace}
            filters.append(filter_by("workspace", workspaces, held))
        self.paths = set.intersection(*filters) if filters else None

    def observe(self, tree: Context, *, only_fixable: bool = False) -> Iterator[ScopedFinding]:
        """Run each check once, over the whole tree."""
        rules = (rule for rule in self.rules if rule.fix or not only_fixable)
        for check in dict.fromkeys(rule.check for rule in rules if rule.check):
            yield from (seen for seen in check(tree) if seen.finding.code not in self.unchecked)

    def includes(self, seen: ScopedFinding) -> bool:
        """Whether a finding passes the filters."""
        if self._codes and seen.finding.code not in self._codes:
            return False
        return self.paths is None or any(repo.path in self.paths for repo in seen.repos)


_NEVER_CHECKED = {rule.code for rule in SECTIONS["other"]}


def _rules(group: str | None, codes: set[str]) -> list[Rule]:
    if group not in (None, *GROUPS):
        hint = f"{did_you_mean(str(group), GROUPS)}The groups are {', '.join(GROUPS)}."
        raise BadInput("usage", f"The audit has no group '{group}'.", hint)
    sections = [group] if group else GROUPS
    rules = [rule for section in (*sections, "any") for rule in SECTIONS[section]]
    if absent := codes - {rule.code for rule in rules}:
        message = f"`{' '.join(filter(None, ['wsctl audit', group]))}` never reports {min(absent)}."
        raise BadInput("usage", message, f"See `wsctl explain {min(absent)}`.")
    return rules


_RANKS = {"error": 0, "warning": 1, "info": 2}


class Summary(Struct, frozen=True):
    """How many repos the report covers, and how many findings of each kind it has."""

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
    """`findings` describe the tree as it is on disk: after the fixes, unless it is a dry run."""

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
) -> Audit:
    """Audit one group, or all three. Only `fix`, `pins` and `assignments` write."""
    tree = context.without_repo()
    named = [_member(tree, name) for name in repos]
    plan = FixPlan(tree, ask)
    _plan_choices(plan, pins or {}, assignments or {})
    scope = Scope(plan.tree, group, codes, named, owners, workspaces)
    if fix:
        _plan_fixes(plan, scope)
    fixed, changes = plan.finish(dry_run=dry_run)
    if changes and not dry_run:
        tree = context.without_repo()
    findings, ignored = _findings(tree, scope)
    if require_mutual:
        findings = [_as_error(f) if f.code == ONE_SIDED else f for f in findings]
    findings = _in_order([*findings, *dict.fromkeys(plan.batch.findings)])
    counts = Counter(finding.severity for finding in findings)
    covered = len(tree.scan.repos if scope.paths is None else scope.paths)
    summary = Summary(covered, counts["error"], counts["warning"], counts["info"], len(ignored))
    passed = not (summary.errors or (strict and summary.warnings))
    return Audit(tree.root, passed, summary, ignored, dry_run, fixed, changes, findings=findings)


def _findings(tree: Context, scope: Scope) -> tuple[list[Finding], list[Ignored]]:
    ignores, findings, ignored = Ignores(tree), [], []
    for seen in scope.observe(tree):
        reason = ignores.reason_for(seen)
        if reason and scope.includes(seen):
            ignored.append(Ignored(seen.finding, reason))
        elif scope.includes(seen):
            findings.append(seen.finding)
    findings += [seen.finding for seen in ignores.unused(scope.unchecked) if scope.includes(seen)]
    return findings, ignored


def _plan_choices(plan: FixPlan, pins: Mapping[str, str], assignments: Mapping[str, str]) -> None:
    """What the owner asked for by name. If any of it cannot be done, nothing is."""
    for repo, repo_id in _by_repo(plan.tree, pins):
        plan.pin(_mended_by_pin(plan.tree, repo), repo, repo_id)
    for repo, workspace in _by_repo(plan.tree, assignments):
        plan.assign(repo, workspace)
    plan.advance()


def _plan_fixes(plan: FixPlan, scope: Scope) -> None:
    while True:
        plan.batch.findings.clear()  # what is still turned down will be said again
        ignores = Ignores(plan.tree)
        for seen in scope.observe(plan.tree, only_fixable=True):
            rule = RULES.get(seen.finding.code)
            if rule and rule.fix and scope.includes(seen) and not ignores.reason_for(seen):
                rule.fix.plan(plan, seen)
        if not plan.advance():
            return


def _by_repo(tree: Context, choices: Mapping[str, str]) -> list[tuple[RepoInfo, str]]:
    chosen: dict[RepoInfo, str] = {}
    for name, value in choices.items():
        repo = _member(tree, name)
        if chosen.setdefault(repo, value) != value:
            message = f"{name} is given both '{chosen[repo]}' and '{value}'."
            raise BadInput("usage", message, "Keep one of them.")
    return list(chosen.items())


def _member(tree: Context, name: str) -> RepoInfo:
    repo = find_repo(tree, name)
    if repo not in tree.scan:
        message = f"{name} is not one of the repos under {tree.root}."
        raise BadInput("folder-outside", message, "Run this in its own tree, or give --root PATH.")
    return repo


def _mended_by_pin(tree: Context, repo: RepoInfo) -> str:
    finding = tree.scan.duplicate_finding(repo) or repo.id_finding()
    return finding.code if finding else "identity-auto"


def _as_error(finding: Finding) -> Finding:
    return structs.replace(finding, severity="error")


def _in_order(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda f: (_RANKS[f.severity], f.code, (f.repo or "").casefold()))
