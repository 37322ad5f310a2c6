"""The demo's stand-in for a coding agent: check this repo against a notice, and answer it."""

import os
import subprocess
import sys
from pathlib import Path

from workspace_tool import Tree


def main():
    repo = Tree.open().repo(Path.cwd().name)
    for id in os.environ["WSCTL_MESSAGES"].split():
        function = repo.show(id).subject.partition("(")[0]
        if function not in Path("check.py").read_text(encoding="utf-8"):
            repo.reply(id, f"We do not call {function}().", resolve="unaffected")
        elif subprocess.run([sys.executable, "check.py"], capture_output=True).returncode == 0:
            repo.reply(id, f"We call {function}(), and our checks still pass.", resolve="done")
        else:
            repo.reply(id, "It breaks our checks.", resolve="declined")


if __name__ == "__main__":
    main()
