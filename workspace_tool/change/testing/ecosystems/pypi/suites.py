"""Guess the command that runs a Python project's tests."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from workspace_tool.change.testing.outcomes import read_lines

_TEST_FILE = re.compile(r"(test_.*|.*_tests?|tests?|conftest)\.py")
_BENCHMARKS = re.compile(r"bench(es|marks?|marking)?")
_PYTEST_SETTINGS = ("pyproject.toml", "pytest.toml", "pytest.ini", "setup.cfg", "tox.ini")


def pytest_command(project: Path) -> list[str] | None:
    """Return None if no file looks like a test.

    Benchmarks need a plugin that the tests' requirements leave out, and pytest may stop without it.
    """
    found = (path for path in project.glob("bench*") if _BENCHMARKS.fullmatch(path.name))
    benchmarks = sorted(filter(_has_tests, found))
    if not _has_tests(project, benchmarks):
        return ["python", "-m", "pytest"] if benchmarks else None
    ignored = benchmarks if benchmarks and not _has_test_paths(project) else []
    return ["python", "-m", "pytest", *(f"--ignore={path.name}" for path in ignored)]


def _has_tests(folder: Path, left_out: Collection[Path] = ()) -> bool:
    for parent, folders, files in os.walk(folder):
        if "pyvenv.cfg" in files or Path(parent) in left_out:
            folders.clear()
        elif any(map(_TEST_FILE.fullmatch, files)) or (
            Path(parent).name in ("test", "tests") and any(f.endswith(".py") for f in files)
        ):
            return True
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
    return False


def _has_test_paths(project: Path) -> bool:
    return any(
        "testpaths" in line for name in _PYTEST_SETTINGS for line in read_lines(project / name)
    )
