"""What `change plan` reports."""

from typing import Literal

from msgspec import Struct, field

from workspace_tool.change.branches import Member
from workspace_tool.change.release.model import Base
from wsctl_manifests.base.findings import Report
from wsctl_manifests.packages.versions.base import Bump


class PackageRelease(Struct, frozen=True):
    """One package's step from its last release to its next. What is not known is None."""

    name: str
    ecosystem: str
    version: str | None
    next_version: str | None
    bump: Bump | None
    """What the changed symbols call for. Before 1.0, `major` raises a later number."""


class RepoRelease(Struct, frozen=True):
    """A repo to release. If its `packages` have several versions, these are the first one's."""

    repo: str
    version: str | None
    next_version: str | None
    bump: Bump | None
    packages: list[PackageRelease]


class Edit(Struct, frozen=True):
    """A range in `repo` that must change for the next version of a package of `provider`."""

    repo: str
    provider: str
    file: str
    line: int | None
    from_: str = field(name="from")
    to: str | None
    """None if no new range is obvious."""
    package: str
    ecosystem: str
    version: str
    reason: Literal["excluded", "lower-bound"]
    by_hand: str | None = None
    """Why `--apply` cannot make it."""


class LockFile(Struct, frozen=True):
    """A file of `repo` to refresh once `provider` is released."""

    repo: str
    provider: str
    file: str


class ReleasePlan(Report):
    """The repos of a stage can be released in any order, once those before it are."""

    name: str | None
    stages: list[list[RepoRelease]]
    edits: list[Edit]
    lock_files: list[LockFile]
    no_release: list[str]
    """The dependants that need none."""
    bases: list[Base]


class AppliedPlan(ReleasePlan):
    """A plan whose edits were made, except those that are `by_hand`."""

    written: list[str]
    joined: list[Member]
    """The repos that became members for their edits."""
    dry_run: bool
