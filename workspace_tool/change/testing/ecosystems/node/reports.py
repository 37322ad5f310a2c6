"""Read the names and results of tests from the runners of JavaScript projects."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct

from workspace_tool.change.testing.ecosystems.base import Site
from workspace_tool.change.testing.outcomes import (
    UNNAMED,
    Outcomes,
    Status,
    check_report_size,
    read_probe_report,
    read_tap,
)
from workspace_tool.change.testing.shell import Finished

_JEST_STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}


def read_reports(site: Site, run: Finished) -> Outcomes:
    """Read the reports of Mocha, Jest and Vitest, or else the text of other runners."""
    outcomes = read_probe_report(site.reports / "mocha.jsonl")
    reports = sorted(site.reports.glob("jest-*.json"), key=lambda file: file.stat().st_mtime)
    for report in reports:
        outcomes.extend(_read_jest(report, site.repo))
    has_report = reports or (site.reports / "mocha.jsonl").exists()
    if not has_report:
        outcomes = read_tap(run.lines())
    if not has_report and not outcomes.statuses:
        outcomes = _read_node_spec(run.lines())
    is_empty = has_report or any(line in ("1..0", "ℹ tests 0") for line in run.lines())
    if is_empty and not outcomes.statuses and not run.exit_code:
        outcomes.add(UNNAMED, "skipped")
    return outcomes


class _JestTest(Struct, rename="camel"):
    status: str
    title: str = ""
    ancestor_titles: list[str] = []
    failure_messages: list[str] | None = None


class _JestFile(Struct, rename="camel"):
    name: str
    status: str = ""
    message: str = ""
    assertion_results: list[_JestTest] = []


class _JestReport(Struct, rename="camel"):
    test_results: list[_JestFile]
    was_interrupted: bool = False


def _read_jest(file: Path, repo: Path) -> Outcomes:
    """Read Jest's JSON report. Vitest writes the same."""
    check_report_size(file)
    try:
        report = msgspec.json.decode(file.read_bytes(), type=_JestReport)
    except msgspec.DecodeError:
        return Outcomes(stopped_early=True)
    outcomes = Outcomes(stopped_early=report.was_interrupted)
    for suite in report.test_results:
        path = Path(suite.name.removeprefix(f"{repo}{os.sep}")).as_posix()
        for test in suite.assertion_results:
            name = " > ".join(filter(None, [path, *test.ancestor_titles, test.title]))
            message = "".join(test.failure_messages or [])
            outcomes.add(name, _JEST_STATUSES.get(test.status, "skipped"), message)
        if suite.status == "failed" and all(t.status != "failed" for t in suite.assertion_results):
            outcomes.add(path, "failed", suite.message.rpartition("failed to run")[2])
    return outcomes


def _read_node_spec(lines: Iterable[str]) -> Outcomes:
    """Read the default output of `node --test` since Node.js 23."""
    outcomes, has_summary = Outcomes(), False
    statuses: dict[str, Status] = {"✔": "passed", "✖": "failed", "﹣": "skipped"}
    for line in lines:
        result = re.match(r" *([✔✖﹣]) (.*) \([\d.]+ms\)( # )?", line[:1000])
        if result and not has_summary:  # The failures are listed again after the summary.
            outcomes.add(result[2], "skipped" if result[3] else statuses[result[1]])
        has_summary |= line.startswith("ℹ tests ")
    return outcomes if has_summary else Outcomes()
