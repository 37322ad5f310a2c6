"""The scope of one audit: which rules run, and which repos their findings may concern."""

from collections.abc import Iterator, Sequence

from workspace_tool.audit.explain import rule_for
from workspace_tool.audit.rule import GROUPS, Rule, ScopedFinding
from workspace_tool.audit.rules import RULES, SECTIONS
from workspace_tool.audit.severities import unknown_codes
from workspace_tool.audit.standalone import TreeExport, check_outgoing, needs_siblings
from workspace_tool.core.context import Context
from workspace_tool.core.filters import filter_by
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.owners import owners_of


class Scope:
    """A repo must pass every filter, and passes a filter by matching any of its values."""

    def __init__(
        self,
        tree: Context,
        group: str | None,
        codes: Sequence[str],
        repos: Sequence[RepoInfo],
        owners: Sequence[str],
        workspaces: Sequence[str],
        *,
        standalone: bool = False,
        export: TreeExport | None = None,
    ) -> None:
        self.standalone = standalone
        self._export = export
        self._codes = {rule_for(code).code for code in codes}
        self.rules = _select_rules(group, self._codes)
        self.unchecked = {*RULES} - {rule.code for rule in self.rules} - _NEVER_CHECKED
        """The codes that only a wider audit checks."""
        filters = []
        if repos:
            filters.append({repo.path for repo in repos})
        if owners:
            names = {repo.path: owners_of(repo, tree.root) for repo in tree.scan.repos}
            filters.append(filter_by("owner", owners, names))
        if workspaces:
            names = {repo.path: [repo.workspace] for repo in tree.scan.repos if repo.workspace}
            filters.append(filter_by("workspace", workspaces, names))
        self.paths = set.intersection(*filters) if filters else None

    def run_checks(self, tree: Context, *, only_fixable: bool = False) -> Iterator[ScopedFinding]:
        """Run each check once, over the whole tree."""
        rules = (rule for rule in self.rules if rule.fix or not only_fixable)
        checks = dict.fromkeys(rule.check for rule in rules if rule.check)
        items = [item for check in checks for item in check(tree)]
        if self.standalone:
            items = [item for item in items if not needs_siblings(tree, item)]
            items += () if only_fixable else check_outgoing(tree, self._export)
        items += unknown_codes(tree)
        yield from (item for item in items if item.finding.code not in self.unchecked)

    def includes(self, item: ScopedFinding) -> bool:
        """Return whether a finding passes the filters."""
        if self._codes and item.finding.code not in self._codes:
            return False
        return self.paths is None or any(repo.path in self.paths for repo in item.repos)


_NEVER_CHECKED = {rule.code for rule in SECTIONS["other"]}


def _select_rules(group: str | None, codes: set[str]) -> list[Rule]:
    if group not in (None, *GROUPS):
        hint = f"{did_you_mean(str(group), GROUPS)}The groups are {', '.join(GROUPS)}."
        raise BadInput("usage", f"The audit has no group '{group}'.", hint)
    sections = [group] if group else GROUPS
    rules = [rule for section in (*sections, "any") for rule in SECTIONS[section]]
    if absent := codes - {rule.code for rule in rules}:
        message = f"`{' '.join(filter(None, ['wsctl audit', group]))}` never reports {min(absent)}."
        raise BadInput("usage", message, f"See `wsctl explain {min(absent)}`.")
    return rules
