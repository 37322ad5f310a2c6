"""Resolve a folder to its repo. All worktrees of one clone are one repo."""

import os

from wsctl_manifests.repo.git_layout import GitLayout, find_layout
from wsctl_manifests.repo.paths import MARKER, RepoPaths, is_repo, self_and_parents


class Checkout:
    """A folder, and the paths of the repo that it is a checkout of."""

    __slots__ = ("folder", "name", "paths")

    def __init__(self, folder: str, paths: RepoPaths | None = None, name: str = "") -> None:
        self.folder = folder
        self.paths = paths or RepoPaths(folder)
        self.name = name or os.path.basename(self.paths.repo)

    @property
    def mail_locations(self) -> list[RepoPaths]:
        """Where its mail may be: with the repo, and in this worktree if that is elsewhere."""
        own = RepoPaths(self.folder)
        return [self.paths] if own.mail == self.paths.mail else [self.paths, own]


def find_checkout(start: str, *, ask_git: bool = True) -> Checkout | None:
    """Return the nearest repo at or above `start`.

    A worktree of an adopted repo counts, even on a branch that has no `.prd_plugin/`.
    """
    folders = self_and_parents(start)
    for depth, folder in enumerate(folders):
        if is_repo(folder):
            return resolve_checkout(folder, ask_git=ask_git)
        if os.path.isfile(os.path.join(folder, ".git")):
            inner = (resolve_checkout(below, ask_git=ask_git) for below in folders[: depth + 1])
            if found := next((each for each in inner if is_repo(each.paths.repo)), None):
                return found
    return None


def resolve_checkout(folder: str, *, ask_git: bool = True) -> Checkout:
    """Return the repo behind a real path. For a linked worktree, that is its main checkout.

    A bare clone has none. Its mail is kept in the git folder, and its manifest is read from its
    first adopted worktree.
    """
    layout = _linked_layout(folder)
    if layout is None:
        return Checkout(folder)
    if main := layout.main_checkout(MARKER, ask_git=ask_git):
        twin = layout.under(main)
        return Checkout(folder, RepoPaths(twin) if is_repo(twin) else None)
    first = next(filter(is_repo, layout.linked_checkouts(ask_git=ask_git)), folder)
    mail = layout.under(os.path.join(layout.common, "wsctl"))
    return Checkout(folder, RepoPaths(first, mail), _project_name(layout))


def resolve_unadopted(folder: str) -> tuple[str, Checkout]:
    """Return a key that all worktrees of an unadopted folder share, and the checkout to adopt."""
    layout = _linked_layout(folder)
    if layout is None:
        return folder, Checkout(folder)
    main = layout.main_checkout(MARKER)
    twin = layout.under(main or layout.common)
    if main is None:
        first = next(filter(os.path.isdir, layout.linked_checkouts()), folder)
        return twin, Checkout(folder, RepoPaths(first), _project_name(layout))
    return twin, Checkout(folder, RepoPaths(twin) if os.path.isdir(twin) else None)


def other_checkouts(repo: str) -> list[str]:
    """Return the repo's folder in each of its other worktrees."""
    layout, found = find_layout(repo), []
    while layout:
        found += layout.linked_checkouts(ask_git=False)
        layout = layout.superproject()
    return [folder for folder in found if folder != repo and is_repo(folder)]


def _linked_layout(folder: str) -> GitLayout | None:
    """Return the linked worktree that contains a folder, directly or through submodules."""
    layout = find_layout(folder)
    while layout and not layout.is_linked:
        layout = layout.superproject()
    return layout


def _project_name(layout: GitLayout) -> str:
    """Return `api` for `api.git`, `api/.bare` and `api/.git`, and "" for a subfolder."""
    if layout.inside != ".":
        return ""
    parent, name = os.path.split(layout.common)
    return os.path.basename(parent) if name.startswith(".") else name.removesuffix(".git")
