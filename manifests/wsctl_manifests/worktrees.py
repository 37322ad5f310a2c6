"""Git worktrees: all checkouts of one repo are that one repo.

This reads git's files and starts no process, so `GIT_DIR` and its kin cannot mislead it.
"""

import os

from wsctl_manifests.paths import RepoPaths, is_repo, self_and_parents


class Checkout:
    """A folder as the repo that it stands for."""

    __slots__ = ("folder", "name", "paths")

    def __init__(self, folder: str, paths: RepoPaths | None = None, name: str = "") -> None:
        self.folder = folder
        self.paths = paths or RepoPaths(folder)
        self.name = name or os.path.basename(self.paths.repo)

    @property
    def mail_locations(self) -> list[RepoPaths]:
        """Where its mail may lie: with the repo, and in this worktree if that is elsewhere."""
        own = RepoPaths(self.folder)
        return [self.paths] if own.mail == self.paths.mail else [self.paths, own]


def resolve_checkout(folder: str) -> Checkout:
    """The repo behind a real path. For a linked worktree, that is its main checkout."""
    top, common = _git_folders(folder)
    if top is None or common is None:
        return Checkout(folder)
    inside = os.path.relpath(folder, top)
    main = _main_checkout(common)
    if main is not None:
        twin = os.path.normpath(os.path.join(main, inside))
        return Checkout(folder, RepoPaths(twin) if is_repo(twin) else None)
    twins = _repos_in_worktrees(common, inside)
    mail = os.path.normpath(os.path.join(common, "wsctl", inside))
    name = _project_name(common) if inside == "." else ""
    return Checkout(folder, RepoPaths(twins[0] if twins else folder, mail), name)


def other_checkouts(repo: str) -> list[str]:
    """The same repo in each linked worktree."""
    top, common = _git_folders(repo)
    if top is None:
        return []
    twins = _repos_in_worktrees(common or _git_dir(top), os.path.relpath(repo, top))
    return [twin for twin in twins if twin != repo]


def resolve_unadopted(folder: str) -> tuple[str, Checkout]:
    """Like `locate`, for a folder that is no repo yet. First comes a key that worktrees share."""
    top, common = _git_folders(folder)
    if top is None or common is None:
        return folder, Checkout(folder)
    inside, main = os.path.relpath(folder, top), _main_checkout(common)
    twin = os.path.normpath(os.path.join(main or common, inside))
    if main is None:
        chosen = next(filter(os.path.isdir, _in_worktrees(common, inside)), folder)
        return twin, Checkout(folder, RepoPaths(chosen), _project_name(common) * (inside == "."))
    return twin, Checkout(folder, RepoPaths(twin) if os.path.isdir(twin) else None)


def config_file(top: str) -> str:
    """Return the path of git's config for the checkout whose top folder is `top`."""
    git_dir = _git_dir(top)
    return os.path.join(git_dir, _read(os.path.join(git_dir, "commondir")), "config")


def _git_folders(folder: str) -> tuple[str | None, str | None]:
    """The top of the checkout around `folder`, and git's common folder if it is a linked one."""
    top = next(
        (up for up in self_and_parents(folder) if os.path.exists(os.path.join(up, ".git"))), None
    )
    if top is None:
        return None, None
    git_dir = _git_dir(top)
    common = _read(os.path.join(git_dir, "commondir"))
    return top, os.path.realpath(os.path.join(git_dir, common)) if common else None


def _git_dir(top: str) -> str:
    dot_git = os.path.join(top, ".git")
    pointer = _read(dot_git)
    if not pointer.startswith("gitdir:"):
        return dot_git
    return os.path.realpath(os.path.join(top, pointer.removeprefix("gitdir:").strip()))


def _main_checkout(common: str) -> str | None:
    pairs = (line.partition("=") for line in _read(os.path.join(common, "config")).splitlines())
    config = {key.strip().lower(): value.strip() for key, _, value in pairs}
    if config.get("bare") == "true":
        return None
    if "worktree" in config:
        return os.path.realpath(os.path.join(common, config["worktree"]))
    return os.path.dirname(common) if os.path.basename(common) == ".git" else None


def _repos_in_worktrees(common: str, inside: str) -> list[str]:
    return list(filter(is_repo, _in_worktrees(common, inside)))


def _in_worktrees(common: str, inside: str) -> list[str]:
    """The worktree of the default branch comes first, then the others by name."""
    folder = os.path.join(common, "worktrees")
    try:
        entries = [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []
    head = _read(os.path.join(common, "HEAD"))
    entries.sort(key=lambda entry: _read(os.path.join(entry, "HEAD")) != head)
    pointers = ((entry, _read(os.path.join(entry, "gitdir"))) for entry in entries)
    tops = (os.path.dirname(os.path.join(entry, to)) for entry, to in pointers if to)
    return [os.path.realpath(os.path.join(top, inside)) for top in tops]


def _project_name(common: str) -> str:
    """`api` for both `api.git` and `api/.bare`."""
    parent, name = os.path.split(common)
    return os.path.basename(parent) if name.startswith(".") else name.removesuffix(".git")


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read(65536)).strip().replace("\0", "")
    except (OSError, ValueError):
        return ""
