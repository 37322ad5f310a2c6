"""Write a sample of the journal, groups and purges, for later versions to restore.

Run `python -m tests.promises.stored_journal NAME` once for each new version of those formats.
Only the git folder's journals are kept, so the sample is a tree after `git clean -fdx`.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.support import Clock, Sandbox
from workspace_tool import Tree

JOURNALS = Path(__file__).with_name("journals")


def make_repos(tree):
    tree.repo("lib", provides=["app", "cli"])
    tree.repo("app")
    tree.repo("cli")
    tree.repo("rogue", consumes=["lib"])
    tree.write("wsctl.toml", "")
    tree.commit(".")


def write(tree):
    make_repos(tree)
    lib, app, cli = map(Tree.open(tree.root, clock=Clock()).repo, ("lib", "app", "cli"))
    tree.write("lib/parse.py", "")
    lib.announce("It changed", "Check it.", key="v2")
    app.import_request("lib:REQ-002")
    cli.reply("lib:REQ-003", "Not here.", resolve="unaffected")
    lib.send(None, "A local task", "Do it.", scope="local")
    secret = lib.send("app", "A mistake", "hunter2").id
    lib.reply(secret, "Sorry.", resolve="withdrawn")
    app.purge(secret)
    Tree.open(tree.root).sync()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(sandbox := Sandbox(folder))
        shutil.copytree(sandbox / ".git/wsctl-journal", JOURNALS / sys.argv[1])
