"""The commands that the page offers. Each is written for a shell in the tree's root."""

from collections.abc import Iterator
from contextlib import chdir, contextmanager

from msgspec import Struct

from workspace_tool.core.context import Context
from workspace_tool.hosts.registry import find_headless_host
from wsctl_manifests.base.hints import acting_in, wsctl


class Action(Struct, frozen=True):
    """A command, and what it does. A word in capitals is for the reader to fill in."""

    label: str
    command: str


@contextmanager
def at_root(tree: Context) -> Iterator[None]:
    """Write commands and hints for a reader at the root, wherever this process was started."""
    with chdir(tree.root), acting_in(tree.root):
        yield


def action(label: str, folder: str, *words: str) -> Action:
    """Return a wsctl command that runs in a folder. Call it within `at_root`."""
    return Action(label, wsctl("", *words, folder=folder).line)


def dispatch_action(tree: Context, label: str, repo: str, *options: str) -> Action:
    """Return the command that starts an agent in one repo."""
    host = find_headless_host(tree.env) or "HOST"
    return action(label, tree.root, "dispatch", "--only", repo, *options, "--host", host)
