"""Write a tree with a change notice and its answers, for later versions to open.

Run `python -m tests.promises.stored_notice NAME` once for each version of the groups' format, then
`git add --force` the result. A tree that was released is never written again.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

from tests.support import Sandbox

NOTICES = Path(__file__).with_name("notices")
_DATES = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-03-01T12:00:00Z")


def commit_library(tree):
    """Make the commit that the notice names. Git's own folder cannot be stored."""
    tree.write("lib/parse.py", "def parse(): ...\n")
    tree.git("lib", "init", "-q")
    tree.git("lib", "add", "parse.py")
    with mock.patch.dict(os.environ, _DATES):
        tree.git("lib", "commit", "-qm", "Add parse")


def store(name, *, with_update):
    with tempfile.TemporaryDirectory() as folder:
        tree = Sandbox(folder)
        tree.repo("lib", provides=["app", "cli", "web"])
        for consumer in ("app", "cli", "web"):
            tree.repo(consumer)
        commit_library(tree)
        tree.json("lib", "messages", "announce", "-s", "It changed", "--body", "Check it.")
        answers = [("app", 2, "done"), ("cli", 3, "unaffected"), ("web", 4, "declined")]
        for repo, number, word in answers:
            reply = ("messages", "reply", f"lib:REQ-00{number}", "--resolve", word)
            tree.json(repo, *reply, "--body", f"It is {word}.")
        if with_update:
            again = ("--update", "REQ-001", "--to", "web", "--body", "Please look again.")
            tree.json("lib", "messages", "announce", *again)
            reply = ("messages", "reply", "lib:REQ-005", "--resolve", "declined")
            tree.json("web", *reply, "--body", "It is declined.")
        tree.json("lib", "messages", "sync")
        throwaway = shutil.ignore_patterns(".git", "local", "*.lock", "parse.py")
        shutil.copytree(tree.root, NOTICES / name, ignore=throwaway)


if __name__ == "__main__":
    store(sys.argv[1], with_update=sys.argv[1] != "1")
