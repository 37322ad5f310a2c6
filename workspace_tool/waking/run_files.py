"""What `wsctl dispatch` keeps in each repo: a record and a log of each run, and its tries."""

import os
from contextlib import suppress
from functools import partial
from typing import BinaryIO, Literal, TypeVar

import msgspec
from msgspec import Struct, structs

from wsctl_manifests.base import atomic
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.errors import TryAgain
from wsctl_manifests.base.locks import locked
from wsctl_manifests.base.privacy import PRIVATE_FILE, give_to_folder_owner
from wsctl_manifests.base.processes import Process, identify
from wsctl_manifests.repo.paths import RepoPaths

T = TypeVar("T")
Status = Literal["answered", "unanswered", "failed", "timed-out", "skipped", "running"]

KEPT_RUNS = 50
INTERRUPTED = "dispatch was interrupted"
_MAX_FILE_BYTES = 2**24


class Run(Struct, kw_only=True):
    """One start of a repo's agent. In a result, a skipped run has no log and no times."""

    repo: str
    messages: list[str]
    goals: list[str] = []
    status: Status
    reason: str | None = None
    log: str | None = None
    started_at: str | None = None
    ended_at: str | None = None


class Tries(Struct):
    """How often an agent was started for one message or goal."""

    count: int = 0
    has_failed: bool = True
    """Whether the last run crashed, timed out or never ended."""
    waits_for: list[str] = []
    """The uids of the requests that those runs sent to other repos."""


class _Record(Struct):
    run: Run
    process: Process | None
    dispatcher: Process | None = None
    guard_marker: str = ""


class RunHistory:
    """One repo's files. Only the holder of `lock_file` writes them."""

    def __init__(self, paths: RepoPaths) -> None:
        self._paths = paths
        self._folder = os.path.join(paths.local, "dispatch")
        self._tries_file = os.path.join(self._folder, "tries.json")
        self.lock_file = os.path.join(self._folder, "lock")

    def create(self) -> None:
        """Create the folder, which git ignores and only its owner can read."""
        atomic.make_ignored_folder(self._paths.local)
        atomic.make_folders(self._paths.local, self._folder, private=True)

    def read_tries(self) -> dict[str, Tries]:
        """Return the tries, by the uid of a message or the key of a goal."""
        return _read(self._tries_file, dict[str, Tries]) or {}

    def save_tries(self, tries: dict[str, Tries]) -> None:
        """Replace the tries."""
        atomic.replace_file(self._tries_file, msgspec.json.encode(tries), private=True)

    def open_next_log(self) -> BinaryIO:
        """Create a new run's log, and delete the oldest runs."""
        numbers = self._numbers()
        for number in numbers[KEPT_RUNS - 1 :]:
            atomic.remove(self._file(number, "log"))
            atomic.remove(self._file(number, "json"))
        path = self._file(max(numbers, default=0) + 1, "log")
        log = open(path, "xb", 0, opener=partial(os.open, mode=PRIVATE_FILE))  # noqa: SIM115
        give_to_folder_owner(path)
        return log

    def save(self, run: Run, process: Process | None, guard_marker: str = "") -> None:
        """Write a run's record beside its log. It counts as running while `process` does."""
        path = f"{os.path.splitext(run.log or '')[0]}.json"
        record = _Record(run, process, identify(os.getpid()), guard_marker)
        atomic.replace_file(path, msgspec.json.encode(record), private=True)

    def save_skipped(self, run: Run, at: str) -> None:
        """Record why no agent was started, unless the latest record says the same."""
        if self.is_running():
            return
        self.create()
        with suppress(TryAgain), locked(self.lock_file, timeout=0):
            known = [(each.reason, each.messages, each.goals) for each in self.runs(1)]
            if (run.reason, run.messages, run.goals) not in known:
                with self.open_next_log() as log:
                    log.write(f"wsctl: skipped: {run.reason}\n".encode())
                self.save(structs.replace(run, log=log.name, started_at=at), None)

    def end_stray_agent(self) -> None:
        """End the agent of the last run, if its dispatcher is certainly gone."""
        for number in self._numbers()[:1]:
            record = _read(self._file(number, "json"), _Record)
            if not (record and record.process and record.dispatcher and record.guard_marker):
                return
            if record.dispatcher.is_running() is False and record.process.is_running():
                # It loads psutil, which the commands that read mail do not need.
                from wsctl_manifests.base.process_tree import end_guarded

                end_guarded(record.guard_marker, [record.process])

    def runs(self, limit: int) -> list[Run]:
        """Return the latest runs, newest first."""
        runs = []
        for number in self._numbers()[:limit]:
            if record := _read(self._file(number, "json"), _Record):
                run, process = record.run, record.process
                run.log = self._file(number, "log")
                if run.status == "running" and (not process or process.is_running() is False):
                    run.status, run.reason = "failed", INTERRUPTED
                runs.append(run)
        return runs

    def is_running(self) -> bool:
        """Return whether an agent that dispatch started is still at work in the repo."""
        return any(run.status == "running" for run in self.runs(1))

    def _numbers(self) -> list[int]:
        names: list[str] = []
        with suppress(OSError):
            names = os.listdir(self._folder)
        stems = {name.partition(".")[0].removeprefix("run-") for name in names}
        return sorted(map(int, filter(str.isdecimal, stems)), reverse=True)

    def _file(self, number: int, extension: str) -> str:
        return os.path.join(self._folder, f"run-{number}.{extension}")


def _read(path: str, type: type[T]) -> T | None:
    try:
        return msgspec.json.decode(read_file(path, _MAX_FILE_BYTES), type=type)
    except (OSError, ValueError, msgspec.MsgspecError):
        return None
