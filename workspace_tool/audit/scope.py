"""The part of an audit that was asked for: its groups, codes and repos."""

from collections.abc import Iterator, Sequence

from workspace_tool.audit.explain import rule_for
from workspace_tool.audit.rule import GROUPS, Observation, Rule
from workspace_tool.audit.rules import RULES, SECTIONS
from workspace_tool.tree.context import Context
from workspace_tool.tree.filters import having
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.owners import owners_of
from wsctl_manifests.repo import Repo


class Scope:
    """The values of one filter are alternatives. A repo has to pass every filter that is given."""

    def __init__(
        self,
        tree: Context,
        group: str | None,
        codes: Sequence[str],
        repos: Sequence[Repo],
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
            filters.append(having("owner", owners, held))
        if workspaces:
            held = {repo.path: [repo.workspace] for repo in tree.scan.repos if repo.workspace}
            filters.append(having("workspace", workspaces, held))
        self.paths = set.intersection(*filters) if filters else None

    def observe(self, tree: Context, *, only_fixable: bool = False) -> Iterator[Observation]:
        """Run each check once, over the whole tree."""
        rules = (rule for rule in self.rules if rule.fix or not only_fixable)
        for check in dict.fromkeys(rule.check for rule in rules if rule.check):
            yield from (seen for seen in check(tree) if seen.finding.code not in self.unchecked)

    def includes(self, seen: Observation) -> bool:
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
