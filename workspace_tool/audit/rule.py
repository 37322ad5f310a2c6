"""A rule: one finding code, what it means, how it is found, and how it is fixed."""

from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

from workspace_tool.audit.fixes import FixPlan
from workspace_tool.core.context import Context
from wsctl_graph.router import Route
from wsctl_manifests.base.findings import Finding, Severity
from wsctl_manifests.repo.info import RepoInfo

Group = Literal["identity", "routing", "transport"]
GROUPS: tuple[Group, ...] = ("identity", "routing", "transport")


class ScopedFinding(NamedTuple):
    """A finding and the repos that it concerns, which filters, ignores and fixes use."""

    finding: Finding
    repos: Sequence[RepoInfo] = ()
    route: Route | None = None
    folder: str | None = None
    """The git repo that it concerns, if that is not an adopted repo of the tree."""


Check = Callable[[Context], Iterable[ScopedFinding]]


class Fix(NamedTuple):
    """What `--fix` does about a finding: a description, and a function that plans it."""

    summary: str
    plan: Callable[[FixPlan, ScopedFinding], None]


class Rule(NamedTuple):
    """One finding code. A check that several rules share runs once.

    A rule without a check documents a code that another command reports.
    """

    code: str
    severity: Severity
    meaning: str
    remedy: str
    check: Check | None = None
    fix: Fix | None = None
