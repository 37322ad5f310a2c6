"""The places that one install, uninstall or check covers."""

import os

from workspace_tool.hosts.install.desktop import settings_folder
from workspace_tool.hosts.install.part import Site
from workspace_tool.hosts.install.table import Host
from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import NotFound
from wsctl_manifests.repo import Repo


def sites_of(context: Context, host: Host, *, all_repos: bool) -> list[Site]:
    """The user's settings, every repo, or the checkout that the command stands in."""
    root, env = context.root, context.env
    if host.is_per_user:
        return [Site(None, os.path.abspath(settings_folder(env)), root, env)]
    if not all_repos:
        repo = _acting_repo(context)
        return [
            Site(repo.id, context.checkout.folder if context.checkout else repo.path, root, env)
        ]
    return [Site(repo.id, repo.path, root, env) for repo in repos_of(context)]


def repos_of(context: Context) -> list[Repo]:
    """Every repo of the tree. Finding none is an error, since it means a wrong root."""
    repos = list(context.whole_tree().scan.repos)
    if not repos:
        hint = "Name the folder of your repos with --root PATH, or make a repo with `wsctl init`."
        raise NotFound("tree-empty", f"There is no repo under {context.root}.", hint)
    return repos


def _acting_repo(context: Context) -> Repo:
    try:
        return context.repo
    except NotFound as error:
        hint = f"For every repo in the tree, add --all. {error.hint}"
        raise NotFound(error.code, str(error), hint) from None
