#!/usr/bin/env python3
"""A stand-in for a coding agent. It knows one repair: `split_line` is now called `parse`."""

import os
from pathlib import Path

from workspace_tool import Tree


def main():
    repo = Tree.open().repo(Path.cwd().name)
    notice = os.environ["WSCTL_MESSAGES"]
    for name in sorted({use.file for use in repo.show(notice).evidence.uses}):
        source = Path(name).read_text(encoding="utf-8")
        Path(name).write_text(source.replace("split_line", "parse"), encoding="utf-8")
        print(f"Edited {name}.")
    repo.reply(notice, "We call parse() now.", resolve="done")


if __name__ == "__main__":
    main()
