"""What package files say about a tree, as opposed to what its repos declare."""

from msgspec import Struct

from wsctl_manifests.base.findings import Finding


class PlainRepo(Struct, frozen=True):
    """A git checkout with no `.prd_plugin/`."""

    id: str
    path: str


class Inferred(Struct, frozen=True):
    """Plain repos, and pairs of paths in which the first depends on the second."""

    repos: list[PlainRepo] = []
    dependencies: list[tuple[str, str]] = []
    findings: list[Finding] = []
