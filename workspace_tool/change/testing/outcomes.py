"""Which tests passed, failed and were skipped, and readers for the formats that say so."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from workspace_tool.change.testing.errors import Untested
from wsctl_manifests.base.text import one_line

Status = Literal["passed", "failed", "skipped"]

MAX_TESTS = 200_000
MAX_REPORT_BYTES = 32 * 2**20

UNNAMED = "(unnamed test)"
"""Stands for a test that its runner counts, but does not name."""

_REPEAT = re.compile(r" \(#\d+\)$")
_VARYING = re.compile(r"\[.*\]|0x[0-9a-f]+|[0-9a-f-]{8,}|\d+", re.DOTALL)
_TAP_RESULT = re.compile(r"( *)(not ok|ok) \d+(?: -)? ?(.*?)(?: # ((?i:skip|todo)|time=).*)?")
_TAP_ERROR = re.compile(r" +(?:error|message): (?![|>])(.+)")


class Outcomes(Struct):
    """The tests of one run, by name. A name must be the same from run to run."""

    statuses: dict[str, Status] = {}
    messages: dict[str, str] = {}
    """Why each failing test failed, in one line."""
    stopped_early: bool = False
    """Whether a failure kept later tests from running."""
    repeats: dict[str, int] = {}

    def add(self, name: str, status: Status, message: str = "") -> None:
        """Record one test. A name that was already used gets a number."""
        if len(self.statuses) >= MAX_TESTS:
            raise Untested(f"it has more than {MAX_TESTS:,} tests; set test.command to run fewer")
        name = one_line(name, 500)
        if name in self.statuses:
            self.repeats[name] = self.repeats.get(name, 1) + 1
            name = f"{name} (#{self.repeats[name]})"
        self.statuses[name] = status
        if status == "failed":
            self.messages[name] = one_line(message.strip().partition("\n")[0], 400)

    def extend(self, other: "Outcomes", prefix: str = "") -> None:
        """Add the tests of another run."""
        for name, status in other.statuses.items():
            self.add(prefix + name, status, other.messages.get(name, ""))
        self.stopped_early |= other.stopped_early

    def named(self, status: Status) -> list[str]:
        """Return the names of the tests with one status, in the order in which they ran."""
        return [name for name, found in self.statuses.items() if found == status]

    def lost_since(self, before: "Outcomes") -> list[str]:
        """Return the tests that passed `before`, and now are skipped or missing.

        A name can hold a random value or a version. So a missing test is not lost if a new one
        with the same name, but for numbers and parameters, has taken its place.
        """
        newcomers = Counter(
            without_values(name)
            for name, status in self.statuses.items()
            if status != "skipped" and name not in before.statuses
        )
        lost = []
        for name in before.named("passed"):
            if name not in self.statuses and newcomers[without_values(name)]:
                newcomers[without_values(name)] -= 1
            elif self.statuses.get(name, "skipped") == "skipped":
                lost.append(name)
        return lost


def without_values(text: str) -> str:
    """Return a name or a message without the parts that can differ from run to run."""
    return _VARYING.sub("", _REPEAT.sub("", text))


class _Event(Struct):
    """A line that one of wsctl's probes wrote from inside a test runner."""

    status: Status | Literal["started", "finished"]
    name: str = ""
    message: str = ""


def check_report_size(file: Path) -> None:
    """Raise `Untested` if a runner's report is too large to read."""
    if file.exists() and file.stat().st_size > MAX_REPORT_BYTES:
        size = f"{MAX_REPORT_BYTES // 2**20} MiB"
        raise Untested(f"the report of its tests is over {size}; set test.command to run fewer")


def read_probe_report(file: Path) -> Outcomes:
    """Read the tests that a probe recorded. A runner that started must also have finished."""
    check_report_size(file)
    outcomes, unfinished = Outcomes(), 0
    for line in read_lines(file):
        with suppress(msgspec.DecodeError):  # A process can die in the middle of a line.
            event = msgspec.json.decode(line, type=_Event)
            if event.status == "started":
                unfinished += 1
            elif event.status == "finished":
                unfinished -= 1
            else:
                outcomes.add(event.name, event.status, event.message)
    outcomes.stopped_early = unfinished > 0
    return outcomes


def read_tap(lines: Iterable[str]) -> Outcomes:
    """Read the Test Anything Protocol from among other output."""
    outcomes, has_plan, unexplained = Outcomes(), False, None
    for line in lines:
        result, error = _TAP_RESULT.fullmatch(line[:1000]), _TAP_ERROR.match(line)
        if result:
            is_skipped = (result[4] or "").lower() in ("skip", "todo")
            status: Status = "passed" if result[2] == "ok" else "failed"
            outcomes.add(result[3], "skipped" if is_skipped else status)
            name = next(reversed(outcomes.statuses))
            unexplained = name if name in outcomes.messages else None
        elif error and unexplained:
            outcomes.messages[unexplained] = one_line(error[1].strip("'\""), 400)
            unexplained = None
        elif re.match(r"1\.\.\d+", line):
            has_plan = True
        elif line.lstrip().startswith("Bail out!"):
            outcomes.stopped_early = True
    outcomes.stopped_early |= bool(outcomes.statuses) and not has_plan
    return outcomes


def read_lines(file: Path) -> Iterator[str]:
    """Yield the lines of a file that a probe may have written."""
    with suppress(FileNotFoundError), file.open(encoding="utf-8", errors="replace") as lines:
        for line in lines:
            yield line.rstrip("\n")
