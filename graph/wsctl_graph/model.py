"""Typed records for the nodes and edges of the route graph, and for what inference adds to it."""

from typing import Literal

from msgspec import Struct

from wsctl_graph.router import Status
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.declarations import Kind

NodeKind = Literal["repo", "outside", "plain", "external", "missing"]
"""A repo in the tree, a repo `outside` it, an unadopted (`plain`) git repo, an `external`
provider, or the `missing` target of a broken route."""

REPO_KINDS: tuple[NodeKind, ...] = ("repo", "outside", "plain")


class Node(Struct, frozen=True):
    """The public attributes of a node: a repo, or a declared name that matches no repo."""

    id: str
    """The node's key: the repo's id, or `id@path` if several repos share that id."""
    kind: NodeKind
    repo: str
    path: str | None = None
    """Relative to the root."""
    workspace: str | None = None
    owners: list[str] = []

    @property
    def is_repo(self) -> bool:
        """Whether the node stands for a folder on disk."""
        return self.kind in REPO_KINDS


class Edge(Struct, frozen=True):
    """The public attributes of an edge: one direction of a route."""

    source: str
    target: str
    declared_by: list[Kind]
    mutual: bool
    status: Status
    inferred: bool
    """Whether package files state the dependency. If only they do, `declared_by` is empty."""
    services: list[str]


class UnadoptedRepo(Struct, frozen=True):
    """A git checkout with no `.prd_plugin/`."""

    id: str
    path: str


class Inferred(Struct, frozen=True):
    """Unadopted repos, and dependencies from package files as (consumer, provider) paths."""

    repos: list[UnadoptedRepo] = []
    dependencies: list[tuple[str, str]] = []
    findings: list[Finding] = []
