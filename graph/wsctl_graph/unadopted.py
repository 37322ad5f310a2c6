"""Find the git checkouts in a tree that have not been adopted."""

import os

from wsctl_graph.scan import Scan
from wsctl_graph.settings import ScanSettings
from wsctl_graph.walk import Walk
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.packages.ecosystems import PROJECT_FILES
from wsctl_manifests.repo.git_layout import find_layout, is_bare_clone
from wsctl_manifests.repo.identity import id_from_folder
from wsctl_manifests.repo.paths import is_repo
from wsctl_manifests.repo.worktrees import Checkout, resolve_unadopted


def unadopted_checkouts(scan: Scan) -> list[Checkout]:
    """Return one checkout for each unadopted git repository, whatever its worktrees."""
    folders = [folder for folder in scan.git_roots if not is_repo(folder)]
    if not folders:
        return []
    adopted = {resolve_unadopted(folder)[0] for folder in scan.git_roots if is_repo(folder)}
    found: dict[str, Checkout] = {}
    for folder in folders:
        key, checkout = resolve_unadopted(folder)
        if key not in adopted and not is_repo(key) and not _is_container(folder, scan):
            found.setdefault(key, checkout)
    return sorted(found.values(), key=lambda checkout: checkout.paths.repo)


def adoption_hints(scan: Scan) -> dict[str, Hint]:
    """Return a hint for each unadopted checkout, keyed by its normalized future id."""
    return {
        normalize_name(id_from_folder(checkout.name)): Hint(
            "A git repo of that name is not adopted yet: ",
            wsctl("init", folder=checkout.paths.repo),
            ".",
        )
        for checkout in unadopted_checkouts(scan)
    }


def folder_of_siblings(folder: str, settings: ScanSettings) -> str | None:
    """Return the folder that holds the clone around `folder`, unless that clone holds repos."""
    layout = find_layout(folder)
    if layout is None:
        return None
    inside = Walk(layout.top, settings)
    nested = (top for top in inside.git_roots if top != layout.top)
    if inside.checkouts or any(os.path.isdir(os.path.join(top, ".git")) for top in nested):
        return None
    return os.path.dirname(resolve_unadopted(layout.top)[1].paths.repo)


def has_package_file(folder: str) -> bool:
    """Return True if a folder is the top of a Python, npm, Cargo or Go project."""
    return any(os.path.isfile(os.path.join(folder, name)) for name in PROJECT_FILES)


def _is_container(folder: str, scan: Scan) -> bool:
    """Return True for a root that only versions the tree's files, or a bare repo's folder."""
    if os.path.isdir(os.path.join(folder, ".bare")) or is_bare_clone(folder):
        return True
    has_others = len(scan.git_roots) > 1 or bool(scan.repos)
    return folder == scan.root and has_others and not has_package_file(folder)
