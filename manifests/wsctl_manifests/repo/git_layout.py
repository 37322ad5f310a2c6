"""Find a checkout's git folder, its main checkout and its linked worktrees.

The pointer files that gitrepository-layout(5) documents are read directly, so that a scan starts
no process. Only git reads its configuration. The prompt hook loads this module.
"""

import os

from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.repo.paths import is_within, real_path

_MAX_POINTER_BYTES = 2**16
_MAIN_POINTER = "wsctl-main-checkout"
_REFTABLE_HEAD = "ref: refs/heads/.invalid"


class GitLayout:
    """The git checkout around a folder."""

    __slots__ = ("common", "git_dir", "inside", "top")

    def __init__(self, folder: str, top: str) -> None:
        self.top = top
        self.inside = "." if folder == top else os.path.relpath(folder, top)
        """The folder's path in the checkout."""
        self.git_dir = _git_dir(top)
        common = _read(self.git_dir, "commondir")
        self.common = real_path(os.path.join(self.git_dir, common)) if common else self.git_dir
        """The folder that all worktrees share."""

    @property
    def is_linked(self) -> bool:
        """Whether this is a linked worktree."""
        return self.common != self.git_dir

    @property
    def worktree_name(self) -> str:
        """Git's name for a linked worktree, which is unique in its clone."""
        return os.path.basename(self.git_dir)

    @property
    def has_plain_git_folder(self) -> bool:
        """Whether `.git` is a folder, and not a pointer to one."""
        return self.git_dir == os.path.join(self.top, ".git")

    @property
    def branch(self) -> str | None:
        """The branch that is checked out, if one is."""
        return _branch(self.git_dir)

    def checkout_of_branch(self, name: str) -> str | None:
        """Return the same folder in the worktree that has a branch checked out, if one has."""
        main = self.top if not self.is_linked else self.main_checkout(".git")
        folders = ([self.under(main)] if main else []) + self.linked_checkouts()
        for folder in filter(os.path.isdir, folders):
            layout = find_layout(folder)
            if layout and layout.common == self.common and layout.branch == name:
                return folder
        return None

    def is_valid(self) -> bool:
        """Return whether `.git` leads to a repository."""
        return os.path.exists(os.path.join(self.common, "HEAD"))

    def superproject(self) -> "GitLayout | None":
        """If this is a submodule, return the same folder as its superproject sees it."""
        outer = None if self.has_plain_git_folder else find_layout(os.path.dirname(self.top))
        if outer and is_within(self.git_dir, os.path.join(outer.git_dir, "modules")):
            return GitLayout(self.under(self.top), outer.top)
        return None

    def under(self, top: str) -> str:
        """Return the same folder in another checkout."""
        return os.path.normpath(os.path.join(top, self.inside))

    def main_checkout(self, marker: str, *, ask_git: bool = True) -> str | None:
        """Return the top of the main checkout, or None if the clone is bare.

        Git is not asked if the folder has `marker` in what looks like an ordinary clone.
        """
        remembered = _read(self.common, _MAIN_POINTER)
        if remembered and _git_dir(remembered) == self.common:
            return remembered
        parent = os.path.dirname(self.common)
        guess = parent if os.path.basename(self.common) == ".git" else None
        has_index = os.path.exists(os.path.join(self.common, "index"))
        if guess and has_index and os.path.exists(os.path.join(self.under(guess), marker)):
            return guess
        config = _ask_git(self.common, "config", "--list", "-z") if ask_git else ""
        if not config:
            return guess if has_index else None
        values = dict(entry.partition("\n")[::2] for entry in config.split("\0"))
        if values.get("core.bare", "false").lower() in ("true", "yes", "on", "1", ""):
            return None
        if worktree := values.get("core.worktree"):
            return real_path(os.path.join(self.common, worktree))
        return self._search_for_main() or guess

    def remember_main(self, top: str) -> None:
        """Save the main checkout's path where git does not, or where a hook could not ask."""
        if self.common != os.path.join(top, ".git") and _read(self.common, _MAIN_POINTER) != top:
            # Loaded late, because the prompt hook does not need it.
            from wsctl_manifests.base.atomic import replace_file

            replace_file(os.path.join(self.common, _MAIN_POINTER), os.fsencode(top), private=True)

    def linked_checkouts(self, *, ask_git: bool = True) -> list[str]:
        """Return the folder in each linked worktree: the default branch's, then oldest first."""
        folder = os.path.join(self.common, "worktrees")
        entries = [os.path.join(folder, name) for name in _list(folder)]
        if len(entries) > 1:
            head = _head(self.common, ask_git)
            entries.sort(key=lambda entry: (_head(entry, ask_git) != head, _created(entry)))
        pointers = ((entry, _read(entry, "gitdir")) for entry in entries)
        tops = (os.path.dirname(os.path.join(entry, to)) for entry, to in pointers if to)
        return [real_path(self.under(top)) for top in tops]

    def _search_for_main(self) -> str | None:
        """Look beside this worktree and the git folder: `--separate-git-dir` leaves no way back."""
        parents = dict.fromkeys(map(os.path.dirname, (self.top, self.common)))
        nearby = (os.path.join(parent, name) for parent in parents for name in _list(parent))
        return next((top for top in nearby if _git_dir(top) == self.common), None)


def find_layout(folder: str) -> GitLayout | None:
    """Return the git checkout that contains a real path, if there is one."""
    top = folder
    while not os.access(os.path.join(top, ".git"), os.F_OK):
        if (parent := os.path.dirname(top)) == top:
            return None
        top = parent
    return GitLayout(folder, top)


def config_file(top: str) -> str:
    """Return the path of git's config for the checkout whose top folder is `top`."""
    return os.path.join(GitLayout(top, top).common, "config")


def is_bare_clone(folder: str) -> bool:
    """Return whether `folder/.git` is, or points to, a bare clone that has worktrees."""
    git_dir = _git_dir(folder)
    if not _list(os.path.join(git_dir, "worktrees")):
        return False
    return _ask_git(git_dir, "rev-parse", "--is-bare-repository") == "true"


def _git_dir(top: str) -> str:
    pointer = _read(top, ".git")
    if not pointer.startswith("gitdir:"):
        return os.path.join(top, ".git")
    return real_path(os.path.join(top, pointer.removeprefix("gitdir:").strip()))


def _head(git_dir: str, ask_git: bool) -> str:
    head = _read(git_dir, "HEAD")
    return _ask_git(git_dir, "symbolic-ref", "HEAD") if ask_git and head == _REFTABLE_HEAD else head


def _branch(git_dir: str) -> str | None:
    ref = _head(git_dir, ask_git=True).removeprefix("ref: ")
    return ref.removeprefix("refs/heads/") if ref.startswith("refs/heads/") else None


def _created(entry: str) -> int:
    try:
        return os.stat(os.path.join(entry, "commondir")).st_mtime_ns
    except OSError:
        return 0


def _ask_git(git_dir: str, *arguments: str) -> str:
    # Loaded late, because the prompt hook seldom needs it.
    from wsctl_manifests.base.git import GitError, run_git

    try:
        return os.fsdecode(run_git(git_dir, "--git-dir=.", *arguments)).strip("\r\n\0")
    except GitError:
        return ""


def _list(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _read(folder: str, name: str) -> str:
    try:
        data = read_file(os.path.join(folder, name), _MAX_POINTER_BYTES)
        return os.fsdecode(data).strip().replace("\0", "")
    except (OSError, ValueError):
        return ""
