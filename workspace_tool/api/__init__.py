"""The public Python API. Import it from `workspace_tool`."""

from workspace_tool.api.repo import Repo as Repo
from workspace_tool.api.tree import Tree as Tree
from workspace_tool.api.workspace import Workspace as Workspace
from wsctl_manifests.base.errors import BadInput as BadInput
from wsctl_manifests.base.errors import NotFound as NotFound
from wsctl_manifests.base.errors import Refused as Refused
from wsctl_manifests.base.errors import TryAgain as TryAgain
from wsctl_manifests.base.errors import WsctlError as WsctlError
from wsctl_manifests.base.findings import Finding as Finding
