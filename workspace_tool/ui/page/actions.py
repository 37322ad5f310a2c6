"""The commands that the page offers. Each is written for a shell in the tree's root."""

from msgspec import Struct

from workspace_tool.core.context import Context
from wsctl_manifests.base.hints import wsctl


class Action(Struct, frozen=True):
    """A command, and what it does. A word in capitals is for the reader to fill in."""

    label: str
    command: str


def action(label: str, folder: str, *words: str) -> Action:
    """Return a wsctl command that runs in a folder. The current folder must be the root."""
    return Action(label, wsctl("", *words, folder=folder).line)


def dispatch_action(tree: Context, label: str, repo: str, *options: str) -> Action:
    """Return the command that starts an agent in one repo."""
    return action(label, tree.root, "dispatch", "--only", repo, *options, "--host", "HOST")
