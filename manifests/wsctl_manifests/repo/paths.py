"""Every place under `.prd_plugin/`. Hooks load this on each prompt, so it imports very little."""

import os
import sys

_MAX_MACOS_PATH_BYTES = 1024

MARKER = ".prd_plugin"
TREE_FILE = "wsctl.toml"
GENERATED_FOLDER_MARKERS = frozenset({"pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"})
RUNTIME_FOLDER = ".wsctl"
MANIFEST_NAMES = ("services.json", "services.toml")
REQUESTS_FILES = (f"{MARKER}/state/requests.json", f"{MARKER}/requests.json")
"""Where a repo's records may be, as git spells paths. New ones go in the first."""
MAIL_AREAS = ("inbox", "outbox", "sent", "mailboxes", "groups", "purged")
"""The folders that hold mail, which git ignores."""
STATE_FOLDERS = {
    "unread": "incoming",
    "read": "read",
    "actioned": "actioned",
    "archived": "archived",
}

# The inbox has an ignore file of its own, so that git tracks the folder and a clone has it.
INBOX_IGNORE_LINES = ("*", "!.gitignore")
_SIGNS_OF_A_REPO = (
    *(f"{MARKER}/{name}" for name in (*MANIFEST_NAMES, "inbox/.gitignore", "config.json")),
    ".git",
)


class RepoPaths:
    """Where one repo keeps things. Mail is beside the rest, unless git's common folder has it.

    A scan asks for these paths of every repo, so they are built without the slower `join`.
    """

    __slots__ = ("mail", "plugin_dir", "repo")

    def __init__(self, repo: str, mail: str | None = None) -> None:
        self.repo = repo
        self.plugin_dir = repo.removesuffix(os.sep) + os.sep + MARKER
        self.mail = mail or self.plugin_dir

    @property
    def default_manifest(self) -> str:
        """Where a new manifest goes."""
        return self.plugin_dir + os.sep + MANIFEST_NAMES[0]

    @property
    def config(self) -> str:
        """The repo's settings, shared with other tools."""
        return self.plugin_dir + os.sep + "config.json"

    @property
    def requests(self) -> str:
        """The request records, wherever they already are."""
        usual, direct = (os.path.join(self.repo, *name.split("/")) for name in REQUESTS_FILES)
        return direct if not os.path.lexists(usual) and os.path.lexists(direct) else usual

    @property
    def id_registry(self) -> str:
        """Another tool's table of the next free numbers."""
        return os.path.join(self.plugin_dir, "ids", "registry.json")

    @property
    def inbox(self) -> str:
        """What other repos sent, by origin and then by `STATE_FOLDERS`."""
        return self.mail + os.sep + "inbox"

    @property
    def inbox_ignore_file(self) -> str:
        """Keeps the inbox's content out of git; holds `INBOX_IGNORE_LINES`."""
        return os.path.join(self.plugin_dir, "inbox", ".gitignore")

    @property
    def outbox(self) -> str:
        """Packages that are not delivered yet, by target."""
        return self.mail + os.sep + "outbox"

    @property
    def sent(self) -> str:
        """Our copies of what has left, by target."""
        return self.mail + os.sep + "sent"

    @property
    def mailboxes(self) -> str:
        """Answers and receipts that wait to be collected, by addresser."""
        return self.mail + os.sep + "mailboxes"

    @property
    def local(self) -> str:
        """Locks and caches. All of it can be deleted at any time."""
        return self.mail + os.sep + "local"

    def has_inbox(self) -> bool:
        """Whether the repo has agreed to receive mail."""
        return os.path.isdir(self.plugin_dir + os.sep + "inbox") or os.path.isdir(self.inbox)

    def may_have_mail(self) -> bool:
        """A quick test that spares tree-wide commands the repos that have never had any."""
        try:
            names = os.listdir(self.plugin_dir)
            has_arrivals = "inbox" in names and os.listdir(self.inbox) not in ([], [".gitignore"])
        except OSError:
            return True
        signs = {"outbox", "mailboxes", "sent", "state", "requests.json"}
        return has_arrivals or self.mail != self.plugin_dir or not signs.isdisjoint(names)


def is_repo(folder: str) -> bool:
    """Whether a folder is a repo."""
    return os.path.isdir(os.path.join(folder, MARKER)) and not is_leftover(folder)


def is_leftover(folder: str) -> bool:
    """Whether git has moved or deleted a monorepo's package, and left its ignored state here."""
    if any(os.access(folder + os.sep + name, os.F_OK) for name in _SIGNS_OF_A_REPO):
        return False
    untracked = (os.path.join(folder, MARKER, name) for name in ("inbox", "local", "state"))
    if not any(map(os.path.isdir, untracked)):
        return False
    if not any(os.path.exists(os.path.join(each, ".git")) for each in self_and_parents(folder)):
        return False
    # Few folders get this far. Only git can tell one from a repo that was made by hand.
    from wsctl_manifests.base.git import GitError, run_git

    try:
        if run_git(folder, "-c", "core.fsmonitor=false", "ls-files"):
            return False
        return bool(run_git(folder, "rev-list", "-1", "--all", "--", MARKER))
    except GitError:
        return False


def self_and_parents(start: str) -> list[str]:
    """`start` and each folder above it, nearest first."""
    folders = [start]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def nearest_repo(start: str) -> str | None:
    """The nearest repo at or above `start`."""
    return next(filter(is_repo, self_and_parents(start)), None)


def nearest_tree_file(start: str) -> str | None:
    """The nearest `wsctl.toml` at or above `start`."""
    candidates = (os.path.join(folder, TREE_FILE) for folder in self_and_parents(start))
    return next(filter(os.path.lexists, candidates), None)


def real_path(path: str) -> str:
    """Resolve links, and spell a folder as the disk does, so that each folder has one path.

    macOS ignores letter case and Unicode form, but its `realpath` keeps them as they were typed.
    """
    real = os.path.realpath(path)
    if sys.platform == "darwin":
        import fcntl

        try:
            descriptor = os.open(real, os.O_RDONLY | os.O_DIRECTORY)
            try:
                stored = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(_MAX_MACOS_PATH_BYTES))
            finally:
                os.close(descriptor)
        except OSError:
            return real
        return os.fsdecode(stored.partition(b"\0")[0])
    return real


def is_within(path: str, folder: str) -> bool:
    """Whether the real path `path` is `folder` or lies below it."""
    return os.path.join(path, "").startswith(os.path.join(folder, ""))
