"""Gather the facts about each dependant of a change, and give it its state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from workspace_tool.change.affected import Uses, find_uses
from workspace_tool.change.release.acceptances import Acceptance, read_acceptances
from workspace_tool.change.release.merges import Lag, find_lag
from workspace_tool.change.release.model import Release
from workspace_tool.change.release.requests import Asked, Requests
from workspace_tool.change.release.rules import Basis, Facts, State, decide
from workspace_tool.change.release.verdicts import ResultsFile, Tests, find_tests
from workspace_tool.change.release.weakened_tests import why_weakened
from workspace_tool.core.gaps import find_gaps
from wsctl_manifests.base.findings import Finding


@dataclass
class Dependant:
    """One repo that a change reaches, or may reach. Each fact is read on first use."""

    release: Release
    repo: str
    asked: dict[str, Asked]
    """By the provider that asked."""
    acceptance: Acceptance | None = None
    unread: Finding | None = None
    """Why it cannot be read, if it cannot."""
    from_ci: Sequence[ResultsFile] = ()
    state: State = "unreadable"
    basis: Basis | None = None
    waits_for: Sequence[str] = ()
    """The repos between it and the change that hold it up."""
    left_broken: Sequence[str] = ()
    """The repos that block it, and that the owner has accepted as they are."""

    @property
    def is_known(self) -> bool:
        """Whether it is known to depend on the change."""
        return self.release.reaches(self.repo)

    @cached_property
    def tests(self) -> Tests:
        """What its tests say."""
        return find_tests(self.release, self.repo, self.from_ci) if self.is_known else Tests()

    @cached_property
    def uses(self) -> Uses:
        """Its uses of the changed symbols."""
        folder = self.release.repos.folders.get(self.repo)
        if folder is None or not self.is_known:
            return Uses()
        return find_uses(self.repo, folder, self.release.changes_reaching[self.repo])

    @cached_property
    def may_use_removed(self) -> bool:
        """Whether it may use a removed symbol. Its source is read only if one was removed."""
        changes = self.release.changes_reaching[self.repo] if self.is_known else []
        has_removed = any(s.kind == "removed" for each in changes for s in each.symbols.symbols)
        if not has_removed:
            return False
        # A file that cannot be parsed may hide a use.
        return self.uses.reach == "uses-removed" or bool(self.uses.findings)

    @cached_property
    def weakened(self) -> str | None:
        """What its tests lost on the branch, if anything."""
        return why_weakened(self.release, self.repo, self.tests) if self.is_known else None

    @cached_property
    def lag(self) -> Lag | None:
        """What its checkout lacks of its upstream, or for a member, of its default branch."""
        return find_lag(self.release, self.repo) if self.is_known else None

    @property
    def has_answered(self) -> bool:
        """Whether it has signed off for each library that it uses, or else for any provider."""
        graph, libraries = self.release.effect.graph, self.release.libraries
        needed = {key for key in libraries if graph.has_edge(self.repo, key)}
        signed = {sender for sender, asked in self.asked.items() if asked.is_signed_off}
        return bool(signed) and needed <= signed

    @property
    def is_left_broken(self) -> bool:
        """Whether the owner releases although its tests fail."""
        return self.acceptance is not None and self.facts.verdict == "broken"

    @property
    def declines_present_files(self) -> bool:
        """Whether it declined the change as it is now. If not, it can be asked again."""
        return any(each.is_current and each.state == "declined" for each in self.asked.values())

    @cached_property
    def facts(self) -> Facts:
        """All that the rule asks about, but for the states of other repos."""
        result, resolutions = self.tests.result, [each.resolution for each in self.asked.values()]
        return Facts(
            is_accepted=self.acceptance is not None,
            is_unreadable=self.unread is not None,
            has_declined="declined" in resolutions,
            verdict=result.verdict if result else None,
            is_proven=bool(result and result.proven),
            can_be_tested=self.tests.untestable is None,
            has_weakened_tests=self.weakened is not None,
            is_behind=self.lag is not None,
            has_never_answered=None in resolutions,
            has_answered=self.has_answered,
            uses_removed=self.may_use_removed,
            is_direct=self.release.is_direct(self.repo),
        )


def assess(
    release: Release,
    requests: Requests,
    *,
    from_ci: Sequence[ResultsFile] = (),
    allow_untested: bool = False,
    known: Mapping[str, Dependant] | None = None,
) -> tuple[dict[str, Dependant], list[Finding]]:
    """Return each dependant with its state, and each repo that cannot be read and may be one.

    `known` has those from an earlier call whose files and test results have not changed since.
    """
    accepted, findings = read_acceptances(release)
    nodes = release.effect.graph.nodes
    paths = {nodes[key]["info"].path for key in (*release.libraries, *release.changes)}
    unread = find_gaps(release.tree, paths).unread
    dependants = {
        key: Dependant(
            release, key, requests.asked.get(key, {}), accepted.get(key), unread.get(key), from_ci
        )
        for key in dict.fromkeys([*release.dependants, *unread])
    }
    for key, each in dependants.items():
        if known and key in known:
            each.tests, each.uses = known[key].tests, known[key].uses
            each.weakened, each.lag = known[key].weakened, known[key].lag
        each.state, each.basis = decide(each.facts, allow_untested=allow_untested)
    # Whatever holds up a repo in between holds up those behind it too, so one pass is enough.
    in_the_way = {key for key, each in dependants.items() if each.state != "ready"}
    untested = {key for key, each in dependants.items() if each.state == "needs-test"}
    for each in dependants.values():
        if each.state == "broken" and untested:
            between = (key for key in release.providers_of(each.repo) if key in untested)
            each.waits_for = [key for key in between if dependants[key].may_use_removed]
        elif each.state == "blocked" and each.tests.result:
            blockers = [
                dependants[key] for key in each.tests.result.blocked_by if key in dependants
            ]
            each.waits_for = [one.repo for one in blockers if one.state != "ready"]
            each.left_broken = [one.repo for one in blockers if one.is_left_broken]
        elif each.basis == "none":
            each.waits_for = [key for key in release.providers_of(each.repo) if key in in_the_way]
            facts = replace(each.facts, are_repos_between_ready=not each.waits_for)
            each.state, each.basis = decide(facts, allow_untested=allow_untested)
        findings += each.tests.findings
    return dependants, findings
