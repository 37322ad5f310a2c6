"""The stored verdicts, and the progress of runs. Any process can read both without running."""

import json
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct, structs

from workspace_tool.change.testing import cache
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.outcomes import Status
from workspace_tool.change.testing.repos import Repos
from workspace_tool.change.testing.results import RepoVerdict
from workspace_tool.core.context import Context
from wsctl_manifests.base.atomic import replace_file

_KEPT_VERDICTS = 20


class StoredVerdict(Struct, frozen=True):
    """A verdict, with all that it was reached from."""

    result: RepoVerdict
    trees: dict[str, str]
    """The tree id of the dependant, and of each repo whose working copy was used."""
    settings: str
    """A hash of those repos' `test.*` settings, and of the files that `test.copy` names."""
    bases: dict[str, str | None]
    """The base commit of each changed repo that was linked."""
    tests: dict[str, Status] = {}
    """Every test of the run with the working copy, by name. It is empty if none can be read."""
    failures: dict[str, str] = {}
    """Why each failing test failed, in one line."""


class _Summary(Struct):
    """The part of a stored verdict that says whether it still holds."""

    result: RepoVerdict
    trees: dict[str, str]
    settings: str


class Activity(NamedTuple):
    """When a repo's present step began, and when its last verdict was stored, in nanoseconds."""

    step: int
    verdict: int


class TestedCheckout(Struct, frozen=True):
    """A checkout whose change was tested, and the commit that it was compared with."""

    folder: str
    base: str | None


def read_verdict(repos: Repos, repo: str, linking: Collection[str] = ()) -> StoredVerdict | None:
    """Return the latest verdict for the present files and settings of all the repos involved.

    It came from the repo's own command or the guess, and linked every repo in `linking`.
    """
    for file in cache.newest_first(list(_verdicts(repos, repo).glob("*.json"))):
        with suppress(OSError, msgspec.DecodeError, Untested):
            data = file.read_bytes()
            stored = msgspec.json.decode(data, type=_Summary)
            if (
                set(linking) <= set(stored.result.linked)
                and all(repos.working_copy(name).id == id for name, id in stored.trees.items())
                and stored.settings == settings_id(repos, stored.trees)
            ):
                return msgspec.json.decode(data, type=StoredVerdict)
    return None


def has_verdicts(repos: Repos, repo: str) -> bool:
    """Return whether a repo has any stored verdict, for whatever files."""
    return any(_verdicts(repos, repo).glob("*.json"))


def write_verdict(repos: Repos, stored: StoredVerdict) -> None:
    """Store a verdict in place of any for the same files, unless its command was a one-off."""
    if not stored.result.configured:
        return
    folder = _verdicts(repos, stored.result.repo)
    cache.make_private(folder.parent)
    folder.mkdir(exist_ok=True)
    file = folder / f"{cache.digest(sorted(stored.trees.items()), stored.settings)}.json"
    replace_file(str(file), msgspec.json.encode(stored), durable=False)
    cache.keep_newest(folder, _KEPT_VERDICTS)


def settings_id(repos: Repos, involved: Collection[str]) -> str:
    """Return a hash of what a verdict depends on, but tree ids leave out."""
    return cache.digest(
        [(repos.settings(name), repos.working_copy(name).extra_id) for name in sorted(involved)]
    )


def read_progress(repos: Repos, repo: str) -> str | None:
    """Return what a run in any process is doing with a repo now, such as `base: testing`."""
    area = repos.cache_folder(repo) / "work"
    with suppress(OSError):
        step = (area / "progress").read_text(encoding="utf-8")
        return step if cache.is_in_use(area) else None  # A killed run leaves the file behind.
    return None


def read_activity(cache_folder: Path) -> Activity:
    """Return what changes when a repo's test goes on or ends. It is quick enough to poll."""
    return Activity(
        _changed_at(cache_folder / "work/progress"), _changed_at(cache_folder / "verdicts")
    )


def write_progress(area: Path, step: str | None) -> None:
    """Publish what this run is doing with a repo. None means that it is done."""
    if step is None:
        (area / "progress").unlink(missing_ok=True)
    else:
        replace_file(str(area / "progress"), step.encode(errors="replace"), durable=False)


def note_tested(tree: Context, checkout: TestedCheckout) -> None:
    """Record where a change is being tested, so that the page can follow it."""
    with suppress(OSError):  # The run itself reports a cache that cannot be written.
        folder = _tested_folder(tree)
        cache.make_private(folder)
        file = folder / f"{cache.digest(os.fsencode(checkout.folder))}.json"
        replace_file(str(file), json.dumps(structs.asdict(checkout)).encode(), durable=False)


def tested_checkouts(tree: Context, since: float) -> list[TestedCheckout]:
    """Return the checkouts whose changes were tested after a Unix time."""
    found = []
    for file in sorted(_tested_folder(tree).glob("*.json")):
        with suppress(OSError, ValueError, msgspec.ValidationError):
            if file.stat().st_mtime > since:
                found.append(msgspec.convert(json.loads(file.read_bytes()), TestedCheckout))
    return found


def last_tested_at(tree: Context) -> int:
    """Return when a test last began in a tree, in nanoseconds, or 0."""
    return _changed_at(_tested_folder(tree))


def _tested_folder(tree: Context) -> Path:
    return cache.repo_folder(tree.env, Path(tree.root)).with_suffix(".tested")


def _changed_at(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_mtime_ns
    return 0


def _verdicts(repos: Repos, repo: str) -> Path:
    return repos.cache_folder(repo) / "verdicts"
