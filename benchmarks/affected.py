"""Time `graph affected` and `change status` among 1,000 git repos that have package files."""

import subprocess

from benchmarks import trees
from benchmarks.inference import export_inferred, package_tree
from benchmarks.measure import in_turn, row, wsctl


def _affected(library, dependants):
    """Commit an npm library, change a signature, and return the command that follows that."""
    trees.write(library / "index.js", "export function parse(text) {}\n")
    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.test"]
    for arguments in (["add", "-A"], [*identity, "commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=library, check=True)
    trees.write(library / "index.js", "export function parse(text, options) {}\n")
    arguments = "graph affected --since HEAD --json"
    return wsctl(library, arguments, expect=lambda o: len(o["affected"]) == dependants)


def rows(folder):
    root, count = package_tree(folder / "affected")
    trees.with_git(root)
    few, many = _affected(root / "r956", 10), _affected(root / "r4", 994)
    arguments = "change status --since HEAD --json"
    status = wsctl(root / "r956", arguments, expect=lambda o: len(o["repos"]) == 10)
    runs = export_inferred(root, count), few, status, many
    exported, with_few, judged, with_many = in_turn(*runs, rounds=3)
    work, unit = "`graph affected`, 1,000 repos", "× `graph export --infer`"
    yield row(f"{work}, 10 dependants", with_few / exported, unit, 1.5)
    yield row("its peak memory", few.peak_mib(), "MiB", 150)
    yield row("`change status`, 1,000 repos, 10 dependants", judged / exported, unit, 1.5)
    yield row("its peak memory", status.peak_mib(), "MiB", 300)
    yield row(f"{work}, 994 dependants", with_many / exported, unit)
    yield row("its peak memory", many.peak_mib(), "MiB", 150)
