"""The layout of the cache folder, its locks and its size.

Each repo has one folder, whatever checkout it is tested from:

    work/      its snapshot and environments as a dependant, and the results and logs of trials
    build/     its snapshot and built packages as a provider
    verdicts/  its latest verdicts

Each tree has a folder that ends in `.tested`, which names the checkouts whose changes were tested.
"""

import hashlib
import os
import re
import shutil
import stat
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from workspace_tool.change.testing.errors import Cancelled
from workspace_tool.change.user_cache import user_cache
from wsctl_manifests.base.errors import TryAgain
from wsctl_manifests.base.findings import Report
from wsctl_manifests.base.locks import locked

MAX_BYTES = 10 * 2**30
_SIZE_FILE = "size"


class Cleaned(Report):
    """The result of `wsctl test --clean`. `in_use` counts the folders that a run still needs."""

    folder: str
    freed_bytes: int
    in_use: int


def cache_folder(env: Mapping[str, str]) -> Path:
    """Return the folder that holds everything that `wsctl test` writes."""
    return user_cache(env) / "test"


def repo_folder(env: Mapping[str, str], main_checkout: Path) -> Path:
    """Return one repo's folder in the cache. It may not exist yet."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", main_checkout.name)[:24]
    return cache_folder(env) / f"{name}-{digest(os.fsencode(main_checkout))[:8]}"


def digest(*values: object) -> str:
    """Return a short hash of plain values, to name something by all that it depends on."""
    plain = msgspec.to_builtins(values, order="deterministic")
    return hashlib.sha256(ascii(plain).encode()).hexdigest()[:20]


def make_private(repo: Path) -> None:
    """Create a repo's folder. Other users cannot enter it, since it holds logs and `.env` files."""
    repo.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    repo.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def using(area: Path, cancelled: threading.Event) -> Iterator[None]:
    """Hold a repo's `work` or `build` folder, waiting for as long as another run has it."""
    make_private(area.parent)
    with ExitStack() as stack:
        while not _try_lock(stack, area, timeout=0.2):
            if cancelled.is_set():
                raise Cancelled
        area.mkdir(exist_ok=True)
        area.touch()
        yield


def is_in_use(area: Path) -> bool:
    """Return whether a run holds a folder now."""
    with ExitStack() as stack:
        return area.exists() and not _try_lock(stack, area)


def note_size(area: Path) -> None:
    """Record a folder's size, so that `prune` does not have to walk every environment."""
    size = _measure(area) - _measure(area / "trials")  # Logs grow with each run.
    (area / _SIZE_FILE).write_text(str(size), encoding="ascii")


def prune(env: Mapping[str, str], limit: int = MAX_BYTES) -> None:
    """Delete the folders that were used least recently, until the rest fit in `limit` bytes."""
    total = 0
    for area in newest_first(_areas(cache_folder(env))):
        with suppress(OSError, ValueError), ExitStack() as stack:
            total += int((area / _SIZE_FILE).read_text(encoding="ascii")) + _measure(
                area / "trials"
            )
            if total > limit and _try_lock(stack, area):
                remove(area)


def clean(env: Mapping[str, str]) -> Cleaned:
    """Delete every snapshot, environment, log and stored result that no run is using."""
    folder, freed, in_use = cache_folder(env), 0, 0
    for area in [*_areas(folder), *folder.glob("*/verdicts"), *folder.glob("*.tested")]:
        with ExitStack() as stack:
            if _try_lock(stack, area):
                freed += _measure(area)
                remove(area)
            else:
                in_use += 1
    return Cleaned(str(folder), freed, in_use)


def newest_first(paths: list[Path]) -> list[Path]:
    """Sort by the time of the last change, leaving out what another run has just deleted."""
    times = {}
    for path in paths:
        with suppress(FileNotFoundError):
            times[path] = path.stat().st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)


def keep_newest(folder: Path, count: int) -> None:
    """Delete all but the newest entries of a folder."""
    for path in newest_first(list(folder.glob("*")))[count:]:
        remove(path)


def remove(path: Path) -> None:
    """Delete a file or a folder, if it exists, even if a tool has made parts of it read-only."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(stat.S_IRWXU)
        for parent, folders, files in os.walk(path):
            # Only Windows refuses to delete a read-only file. Elsewhere it may be a hard link.
            for name in folders + files if os.name == "nt" else folders:
                if not Path(parent, name).is_symlink():
                    Path(parent, name).chmod(stat.S_IRWXU)
        shutil.rmtree(path)


def _areas(folder: Path) -> list[Path]:
    return [*folder.glob("*/work"), *folder.glob("*/build")]


def _try_lock(stack: ExitStack, area: Path, timeout: float = 0) -> bool:
    try:
        stack.enter_context(locked(f"{area}.lock", timeout))
    except TryAgain as error:
        if error.code != "busy":
            raise
        return False
    return True


def _measure(folder: Path) -> int:
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with suppress(OSError):
                total += os.lstat(os.path.join(parent, name)).st_size
    return total
