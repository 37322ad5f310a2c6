"""Read the tests from what `cargo test` prints."""

import re
from collections import defaultdict
from collections.abc import Iterable

from workspace_tool.change.testing.outcomes import UNNAMED, Outcomes, Status
from workspace_tool.change.testing.shell import Finished

_PROGRAM = re.compile(r" +(?:Running (?:unittests )?(\S+)|Doc-tests )")
_STATUSES: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def read_tests(run: Finished) -> Outcomes:
    """Return the tests of a run. A test program that names none is one test."""
    outcomes = _read_harness(run.lines())
    outcomes.extend(_read_whole_programs(run.lines()))
    if not outcomes.statuses and any(line.startswith("test result: ") for line in run.lines()):
        outcomes.add(UNNAMED, "skipped")
    return outcomes


def _read_whole_programs(lines: Iterable[str]) -> Outcomes:
    """Return the programs that have `harness = false`, and those that fail with no failing test."""
    programs: list[tuple[str, Status]] = []
    name, is_listed, has_failing_test = "", False, False
    for line in lines:
        start = _PROGRAM.match(line)
        failure = re.match(r"error: (?:doc)?test failed, to rerun pass [`'](.+)[`']", line)
        if start:
            # A command in backticks is Cargo's verbose output, and need not be a test.
            name, has_failing_test = start[1] if start[1] and start[1][0] != "`" else "", False
            is_listed = bool(name)
            programs += [(name, "passed")] * is_listed
        elif failure or re.fullmatch(r"running \d+ tests?", line):
            if is_listed:
                programs.pop()
            if failure and not has_failing_test:
                programs.append((name or failure[1], "failed"))
            is_listed = has_failing_test = False
        elif line.startswith("test result: FAILED"):
            has_failing_test = True
    outcomes = Outcomes()
    for name, status in programs:
        outcomes.add(name, status)
    return outcomes


def _read_harness(lines: Iterable[str]) -> Outcomes:
    """Each test program lists its tests, explains the failures, and closes with the counts."""
    outcomes, unfinished, gave_up = Outcomes(), 0, False
    program, section = "", list[str]()
    for line in lines:
        start = _PROGRAM.match(line)
        counts = re.match(r"test result: \w+\. (\d{1,7}) passed; \d+ failed; (\d{1,7}) ign", line)
        if start:
            program = f"{start[1]}: " if start[1] else ""
        elif re.fullmatch(r"running \d+ tests?", line):
            unfinished, section = unfinished + 1, []
        elif counts:
            _add_tests(outcomes, section, program, int(counts[1]), int(counts[2]))
            unfinished, section = unfinished - 1, []
        elif line.startswith("error: "):
            # Only with --no-fail-fast does Cargo go on, and count the failed targets at the end.
            gave_up = bool(re.match(r"error: (doc)?test failed", line))
        else:
            section.append(line)
    outcomes.stopped_early = gave_up or unfinished > 0
    return outcomes


def _add_tests(
    outcomes: Outcomes, lines: list[str], prefix: str, passed: int, ignored: int
) -> None:
    """Add the tests of one program."""
    tests: dict[str, Status] = {}
    messages: dict[str, str] = defaultdict(str)
    explained = ""
    for line in lines:
        test = re.match(r"test (.+?) \.\.\. (ok|FAILED|ignored)\b", line)
        heading = re.fullmatch(r"---- (.+) stdout ----", line)
        if test and not explained:
            tests[test[1].removesuffix(" - should panic")] = _STATUSES[test[2]]
        elif heading:
            explained = heading[1]
            tests[explained] = "failed"
        elif explained and not messages[explained] and not re.match(r"thread .*:$", line):
            messages[explained] = line.strip()
    for name, status in tests.items():
        outcomes.add(prefix + name, status, messages[name])
    # With --quiet, or if a child process prints, a test is counted but not named.
    for word, count in (("ok", passed), ("ignored", ignored)):
        for _ in range(count - list(tests.values()).count(_STATUSES[word])):
            outcomes.add(UNNAMED, _STATUSES[word])
