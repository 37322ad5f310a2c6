"""Find the repo that a user names on the command line."""

import os

from workspace_tool.core.context import Context
from wsctl_graph.unadopted import adoption_hints
from wsctl_manifests.base.errors import NotFound
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.info import RepoInfo


def find_repo(context: Context, name: str) -> RepoInfo:
    """Find a repo by id, by alias, or by a path from the current folder or the root."""
    scan = context.scan
    by_path = name and not scan.by_name(name) and scan.at(typed_folder(context.cwd, name))
    try:
        return by_path or scan.one(name)
    except NotFound as unknown:
        hint = adoption_hints(scan).get(normalize_name(name), unknown.full_hint)
        raise NotFound(unknown.code, unknown.message, hint) from None


def typed_folder(start: str, path: str) -> str:
    """Resolve a path that was typed on the command line, relative to `start`."""
    return os.path.join(start, os.path.expanduser(path.replace("\\", "/")))
