"""The git checkouts of a tree that are not repos yet."""

import os
import shlex

from workspace_tool.adopt.ecosystems import PACKAGE_FILES
from wsctl_graph.scan import Scan
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.identity import id_from_folder
from wsctl_manifests.paths import is_repo
from wsctl_manifests.worktrees import Checkout, resolve_unadopted


def unadopted_checkouts(scan: Scan) -> list[Checkout]:
    """One for each git repository, however many worktrees it has."""
    plain = [folder for folder in scan.git_roots if not is_repo(folder)]
    if not plain:
        return []
    adopted = {resolve_unadopted(folder)[0] for folder in scan.git_roots if is_repo(folder)}
    found: dict[str, Checkout] = {}
    for folder in plain:
        key, checkout = resolve_unadopted(folder)
        if key not in adopted and not is_repo(key) and not _only_holds_others(folder, scan):
            found.setdefault(key, checkout)
    return sorted(found.values(), key=lambda checkout: checkout.paths.repo)


def adoption_hints(scan: Scan) -> dict[str, str]:
    """What to tell someone who names a plain checkout, by the folded id that it would have."""
    return {
        normalize_name(
            id_from_folder(checkout.name)
        ): "A git repo of that name is not adopted yet: "
        f"`wsctl init {shlex.quote(checkout.paths.repo)}`."
        for checkout in unadopted_checkouts(scan)
    }


def has_package_file(folder: str) -> bool:
    """Whether a folder is the top of a Python, npm, Cargo or Go project."""
    return any(os.path.isfile(os.path.join(folder, name)) for name in PACKAGE_FILES)


def _only_holds_others(folder: str, scan: Scan) -> bool:
    """A root that is under git just to keep the tree's files, or a bare main beside worktrees."""
    if os.path.isdir(os.path.join(folder, ".bare")):
        return True
    has_others = len(scan.git_roots) > 1 or bool(scan.repos)
    return folder == scan.root and has_others and not has_package_file(folder)
