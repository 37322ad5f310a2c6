"""Time `graph affected` on a library of 20,000 lines and three consumers, and at ten times that."""

import shutil
import subprocess

from benchmarks import peers, trees
from benchmarks.measure import in_turn, row, wsctl

CONSUMERS = ("app", "cli", "web")
_MODULE_LINES = 400
_UNIT = '''

class Table{n}:
    """Holds the rows of one report."""

    def __init__(self, rows: list[dict], limit: int = {n}) -> None:
        self.rows = [row for row in rows if row.get("id") is not None]
        self.limit = limit

    def total(self, column: str) -> float:
        # Rows past the limit are left out.
        return sum(row[column] for row in self.rows[: self.limit])


def load{n}(path: str, *, strict: bool = False) -> Table{n}:
    """Read a table from a file."""
    with open(path) as file:
        rows = json.load(file)
    if strict and not rows:
        raise ValueError(f"{{path}} is empty")
    return Table{n}(rows)
'''
_UNIT_LINES = _UNIT.count("\n")


def _module(number, header="import json\n"):
    count = _MODULE_LINES // _UNIT_LINES
    units = range(number * count, (number + 1) * count + 1)
    return header + "".join(_UNIT.format(n=n) for n in units)


def _commit(repo, *requirements):
    project = f'[project]\nname = "{repo.name}"\ndependencies = {list(requirements)}\n'
    trees.write(repo / "pyproject.toml", project)
    author = ["-c", "user.name=Bench", "-c", "user.email=bench@example.test"]
    for arguments in (["init", "-q"], ["add", "-A"], [*author, "commit", "-qm", "Start"]):
        subprocess.run(["git", *arguments], cwd=repo, check=True)


def _tree(root, lines):
    """Each consumer is a quarter of the library's size. A tenth of its modules lose a function."""
    modules = range(lines // _MODULE_LINES)
    package = root / "lib/src/lib"
    trees.write(package / "__init__.py", "")
    for number in modules:
        trees.write(package / f"m{number}.py", _module(number) + "\n\ndef old():\n    pass\n")
    _commit(root / "lib")
    for number in modules[::10]:
        trees.write(package / f"m{number}.py", _module(number))
    for name in CONSUMERS:
        for number in modules[::4]:
            header = f"import json\nfrom lib import m{number}\n\nm{number}.old()\n"
            trees.write(root / name / f"src/{name}/m{number}.py", _module(number, header))
        _commit(root / name, "lib")
    return root / "lib", len(modules[::20])


def _affected(library, uses, cache, *, is_cached):
    def has_every_use(output):
        return [len(repo["uses"]) for repo in output["affected"]] == [uses] * len(CONSUMERS)

    return wsctl(
        library,
        "graph affected --json",
        env={"XDG_CACHE_HOME": str(cache)},
        expect=has_every_use,
        before=None if is_cached else lambda: shutil.rmtree(cache, ignore_errors=True),
    )


def rows(folder):
    small, large = _tree(folder / "small", 20_000), _tree(folder / "large", 200_000)
    fresh = _affected(*small, folder / "fresh", is_cached=False)
    cached = _affected(*small, folder / "cached", is_cached=True)
    work = "`graph affected`, 20,000 lines and three consumers"
    if griffe := peers.griffe_check(small[0], "lib"):
        first, again, peer = in_turn(fresh, cached, griffe, rounds=5)
        yield row(work, first / peer, "× `griffe check`", 2)
        yield row("the same, cached", again / peer, "× `griffe check`", 1)
    fresh.before()
    yield row(f"the peak memory of {work}", fresh.peak_mib(), "MiB", 300)
    few, many = in_turn(fresh, _affected(*large, folder / "large-cache", is_cached=False), rounds=2)
    yield row("`graph affected`, 200,000 lines", many / few, "× its time with 20,000", 10)
