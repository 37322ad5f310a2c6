"""Time `wsctl test` against the suites that it runs."""

import itertools
import subprocess
import sys

from benchmarks import trees
from benchmarks.measure import Run, in_turn, row, wsctl

MAX_MIB = 300
MOST_TESTS = 200_000

LIBRARY = """
[project]
name = "lib"
version = "1.0.0"

[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
"""
# The tests keep a core busy. If they slept, any number of suites could run at once.
SUITE = """
import time

import lib
import pytest


@pytest.mark.parametrize("number", range(100))
def test_greet(number):
    end = time.process_time() + {seconds} / 100
    while time.process_time() < end:
        assert lib.greet() == "hello"
"""
PRINTS_RESULTS = f"""
import sys

is_broken = "edit" in open("linked.txt").read()
for number in range({MOST_TESTS}):
    result = "not ok" if is_broken and number == 7 else "ok"
    print(result, number, f"- tests/test_invoices.py::TestRefunds::test_rounding[{{number}}]")
print("1..{MOST_TESTS}")
sys.exit(is_broken)
"""
_edits = itertools.count()


def commit(repo):
    git = ["git", "-C", repo, "-c", "user.name=t", "-c", "user.email=t@example.test"]
    for arguments in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        subprocess.run([*git, *arguments], check=True, capture_output=True)


def edit(lib):
    """Change the library, so that the next run builds it, links it and runs the tests."""
    code = f"def greet():\n    return 'hello'  # edit {next(_edits)}\n"
    trees.write(lib / "lib/__init__.py", code)


def make_tree(root, dependants, seconds):
    trees.write(root / "lib/pyproject.toml", LIBRARY)
    edit(root / "lib")
    for number in range(dependants):
        trees.write(root / f"app{number}/requirements.txt", "lib==1.0.0\npytest\n")
        trees.write(root / f"app{number}/test_app.py", SUITE.format(seconds=seconds))
    for repo in list(root.iterdir()):
        commit(repo)
    return trees.with_settings(root) / "lib"


def publish(folder, lib):
    """Put the release and the tools in a folder, so that no timed run asks a registry."""
    pip = [sys.executable, "-m", "pip", "-q"]
    wheels, packages = folder / "wheels", [lib, "pytest", "hatchling"]
    subprocess.run([*pip, "wheel", "--wheel-dir", wheels, *packages], check=True)
    trees.write(folder / "uv.toml", f"no-index = true\nfind-links = ['{wheels}']\n")
    direct = folder / "direct"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", direct], check=True)
    install = ["--python", direct, "install", "--no-index", "--find-links", wheels, "lib", "pytest"]
    subprocess.run([*pip, *install], check=True)
    return direct / "bin/python"


def largest_suite(root, env):
    """Return a run that finds one new failure among as many tests as wsctl accepts."""
    settings = {"link": 'cp "$WSCTL_LINK_PATHS/notes.txt" linked.txt'}
    settings["command"] = f"{sys.executable} suite.py"
    trees.repos(root, 2)
    trees.write(root / "r0/notes.txt", "start")
    trees.write(root / "r1/suite.py", PRINTS_RESULTS)
    trees.write(root / "r1/.prd_plugin/config.json", {"test": settings})
    commit(root / "r0")
    commit(root / "r1")
    trees.write(root / "r0/notes.txt", "edit")

    def finds_it(output):
        return [len(each["new_failures"]) for each in output["results"]] == [1]

    return wsctl(root / "r0", "test --json --no-cache", env=env, code=1, expect=finds_it)


def rows(folder):
    one, eight = make_tree(folder / "one", 1, 5), make_tree(folder / "eight", 8, 2)
    python = publish(folder, one)
    env = {"UV_CONFIG_FILE": str(folder / "uv.toml"), "XDG_CACHE_HOME": str(folder / "cache")}

    def test(lib, count, options="", *, is_cached=False):
        def passes(output):
            found = [(r["verdict"], r["tests_run"], r["cached"]) for r in output["results"]]
            return found == [("passes", 100, is_cached)] * count

        before = None if is_cached else lambda: edit(lib)
        return wsctl(lib, f"test --yes --json {options}", env=env, before=before, expect=passes)

    direct = Run([python, "-m", "pytest"], one.parent / "app0")
    ours, suite = in_turn(test(one, 1), direct, rounds=5)
    yield row("`test` after an edit, with a 5-second suite", ours / suite, "× the suite", 1.4)

    affected = wsctl(
        one, "graph affected --json", env=env, expect=lambda o: len(o["affected"]) == 1
    )
    again, listing = in_turn(test(one, 1, is_cached=True), affected)
    yield row("`test` again, with nothing changed", again / listing, "× `graph affected`", 1.5)

    parallel = test(eight, 8, "-j 2")
    two, serial = in_turn(parallel, test(eight, 8, "-j 1"), rounds=3)
    yield row("`test -j 2`, 8 dependants", two / serial, "× `-j 1`", 0.65)
    edit(eight)
    yield row("the peak memory of its largest process", parallel.peak_mib(), "MiB", MAX_MIB)

    largest = largest_suite(folder / "largest", env)
    largest()
    yield row(f"the same, with {MOST_TESTS:,} tests", largest.peak_mib(), "MiB", MAX_MIB)
