"""Notice that a member's tests ask for less on the branch than they did before it.

A run compares the names of the tests that passed. The files are compared here too, because a repo
whose tests were all deleted is not run, and some runners report no names.
"""

import json
import re
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

from workspace_tool.change.base_commit import merge_base
from workspace_tool.change.diff import copy_files_at
from workspace_tool.change.git_files import explain_failure
from workspace_tool.change.release.model import Release
from workspace_tool.change.release.verdicts import Tests
from workspace_tool.change.testing.ecosystems import ECOSYSTEMS
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.settings import read_settings
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import format_list
from wsctl_manifests.repo.paths import MARKER

_MAX_FILE_BYTES = 8 * 2**20
CONFIG_FILE = f"{MARKER}/config.json"
_NPM_MANIFEST = "package.json"
_TEST_FILE = re.compile(r"(^|/)(test_[^/]+|[^/]+([._-](test|spec)s?|Tests?)\.\w+|tests?\.\w+)$")
_IN_TEST_FOLDER = re.compile(r"(^|/)(tests?|__tests__|spec)/")
_TEST = re.compile(
    r"""
    \b (?:def|func) [ \t]+ (?P<function>[Tt]est\w*)
    | \b (?:it|test) \( \s* (?P<quote>['"`]) (?P<title>[^\n]{1,200}?) (?P=quote)
    | (?:\#\[test\]|@Test\b) [^(){};]{0,200}? (?P<method>\w+) \(
    """,
    re.VERBOSE,
)


def why_weakened(release: Release, repo: str, tests: Tests) -> str | None:
    """Return what a member's tests lost on the branch, committed or not, or None."""
    if repo not in release.members or repo in release.libraries:
        return None
    folder, change = release.repos.folder(repo), release.changes.get(repo)
    if change and change.dropped_providers and tests.untestable and not tests.result:
        dropped = ", ".join(change.dropped_providers)
        return f"it no longer requires {dropped} on the branch, so its tests were not run"
    # Rust keeps its unit tests among the source.
    files = [
        path
        for path in (change.files if change else ())
        if _TEST_FILE.search(path) or _IN_TEST_FOLDER.search(path) or path.endswith(".rs")
    ]
    with tempfile.TemporaryDirectory() as scratch:
        before = Path(scratch)
        try:
            with explain_failure(folder):
                wanted = {*files, CONFIG_FILE, _NPM_MANIFEST}.__contains__
                is_all_needed = bool(change and tests.untestable)
                copy_files_at(folder, merge_base(folder), bool if is_all_needed else wanted, before)
            main, settings = release.repos.main_checkout(repo), vars(release.repos.settings(repo))
            if vars(read_settings(before, main)) != settings:
                return "it changed its test.* settings on the branch"
            if vars(read_settings(main, main)) != settings:
                return "its main checkout has test.* settings that the branch lacks"
            if _npm_test_script(before) not in (None, _npm_test_script(folder)):
                return "it changed the test script of package.json on the branch"
            if is_all_needed and _has_test_command(before) and not _has_test_command(folder):
                return "it had tests before the branch, and now its files show none"
        except (BadInput, Untested) as error:
            return f"its tests cannot be compared with those before the branch: {error}"
        lost = list(_test_names(before, files) - _test_names(folder, files))
    lost = (tests.result.lost_tests if tests.result else []) or lost
    if not lost:
        return None
    return f"it deleted or skips tests on the branch: {format_list(lost, 1)}"


def _has_test_command(folder: Path) -> bool:
    return any(each.is_project(folder) and each.test_command(folder) for each in ECOSYSTEMS)


def _npm_test_script(folder: Path) -> object:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return json.loads(read_file(str(folder / _NPM_MANIFEST), _MAX_FILE_BYTES))["scripts"][
            "test"
        ]
    return None


def _test_names(folder: Path, files: list[str]) -> Counter[str]:
    """Count the tests in some files. A test file in which none is recognised counts as one."""
    names: Counter[str] = Counter()
    for path in files:
        try:
            text = read_file(str(folder / path), _MAX_FILE_BYTES).decode(errors="replace")
        except OSError:
            continue
        found = [m["function"] or m["title"] or m["method"] for m in _TEST.finditer(text)]
        names.update(found or ([path] if _TEST_FILE.search(path) else []))
    return names
