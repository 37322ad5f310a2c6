"""The public Python API. Import it from `workspace_tool`."""

from workspace_tool.api.repo import Repo
from workspace_tool.api.tree import Tree
from workspace_tool.api.workspace import Workspace
from wsctl_manifests.base.errors import BadInput, NotFound, Refused, TryAgain, WsctlError
from wsctl_manifests.base.findings import Finding

__all__ = [
    "BadInput",
    "Finding",
    "NotFound",
    "Refused",
    "Repo",
    "Tree",
    "TryAgain",
    "Workspace",
    "WsctlError",
]
