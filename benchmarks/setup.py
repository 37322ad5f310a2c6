"""Time the first `setup` of a hundred clones against that of one."""

import os
import shutil
from pathlib import Path

from benchmarks import trees
from benchmarks.measure import WSCTL, in_turn, row, wsctl

COUNT = 100


def first_setup(folder, count):
    clones, root = folder / f"clones-{count}", folder / f"tree-{count}"
    for name, needs in trees.providers(count).items():
        package = {"name": name, "dependencies": dict.fromkeys(needs, "^1")}
        trees.write(clones / name / "package.json", package)
    trees.with_git(clones)

    def restore():
        shutil.rmtree(root, ignore_errors=True)
        shutil.copytree(clones, root)

    def is_complete(result):
        [host] = result["hosts"]
        return result["ok"] and len(result["repos"]) == count and not host["skipped_checks"]

    path = f"{Path(WSCTL).parent}{os.pathsep}{os.environ['PATH']}"
    arguments = "setup --host claude-code --yes --json"
    return wsctl(root, arguments, env={"PATH": path}, before=restore, expect=is_complete)


def rows(folder):
    many, one = in_turn(first_setup(folder, COUNT), first_setup(folder, 1), rounds=3)
    yield row(f"`setup` for Claude Code, {COUNT} repos", many / one, "× its time with one", 4)
