"""Typed records for the nodes and edges of the two graphs."""

from typing import Literal

from msgspec import Struct

from wsctl_graph.router import Status
from wsctl_manifests.packages.scopes import DEFAULT_SCOPES, Scope
from wsctl_manifests.repo.declarations import Kind

NodeKind = Literal["repo", "outside", "plain", "external", "missing"]
"""A repo in the tree, a repo `outside` it, an unadopted (`plain`) git repo, an `external`
provider, or the `missing` target of a broken route."""

REPO_KINDS: tuple[NodeKind, ...] = ("repo", "outside", "plain")

View = Literal["routes", "dependencies"]
"""What the edges of a graph mean: who may write to whom, or who uses whom."""


class Node(Struct, frozen=True, gc=False):
    """The public attributes of a node: a repo, or a declared name that matches no repo."""

    id: str
    """The node's key: the repo's id, or `id@path` if several repos share that id."""
    kind: NodeKind
    repo: str
    path: str | None = None
    """Relative to the root."""
    workspace: str | None = None
    owners: list[str] = []
    aliases: list[str] = []
    description: str | None = None

    @property
    def is_repo(self) -> bool:
        """Whether the node stands for a folder on disk."""
        return self.kind in REPO_KINDS


class Edge(Struct, frozen=True, gc=False):
    """The public attributes of an edge: one direction of a route."""

    source: str
    target: str
    declared_by: list[Kind]
    mutual: bool
    status: Status
    inferred: bool
    """Whether package files state the dependency. If only they do, `declared_by` is empty."""
    services: list[str]


class DependencyEdge(Struct, frozen=True):
    """The public attributes of an edge of the dependency graph: `source` uses `target`."""

    source: str
    target: str
    services: list[str]
    """The services that either manifest declares, and the packages that package files require."""
    declared: bool
    inferred: bool


class Dependency(Struct, frozen=True):
    """One statement in a package file that a project requires another. Projects are paths."""

    source: str
    provider: str
    package: str
    scope: Scope
    file: str
    line: int | None
    requirement: str
    """The requirement as it is written in the file."""
    ecosystem: str
    constraint: str
    """The range of versions as it is written, or ""."""
    taken_by: Literal["name", "path", "url"]
    """How the consumer gets the package. Only by `path` does it use the provider's checkout."""


class Inference(Struct, frozen=True):
    """How to use package files. A drawing shows `scopes`, and a change carries on through them."""

    scopes: frozenset[Scope] = DEFAULT_SCOPES
    packages: bool = False
    """Whether each member of a package workspace is a node."""


Infer = Inference | bool | None
"""What the user asked for. None is the default, which reads package files only for a question
about dependencies. True reads them for routes too, and False never does."""


class UnadoptedRepo(Struct, frozen=True):
    """A git checkout, or a package of a monorepo, with no `.prd_plugin/`."""

    id: str
    path: str
