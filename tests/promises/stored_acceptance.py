"""Write the file in which `change accept` keeps the owner's decisions, for later versions to open.

Run `python -m tests.promises.stored_acceptance VERSION` once for each version of that format. A
file that was released is never written again.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.support import Sandbox

ACCEPTANCES = Path(__file__).with_name("acceptances")
FILE = "lib/.git/wsctl-accepted.json"


def make_change(tree):
    """Make a library with an uncommitted change, and a consumer that has no tests."""
    tree.repo("app")
    tree.repo("lib", provides=["app"])
    tree.write("lib/pyproject.toml", '[project]\nname = "lib"\nversion = "1.0"\n')
    tree.write("lib/parse.py", "def parse(): ...\n")
    tree.commit("lib")
    tree.write("lib/parse.py", "def parse(line): ...\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        make_change(sandbox := Sandbox(folder))
        sandbox.json("lib", "change", "accept", "app", "--reason", "It is retired.")
        shutil.copyfile(sandbox / FILE, ACCEPTANCES / f"{sys.argv[1]}.json")
