"""A pytest plugin that records each test's result. It runs in the dependant's environment."""

import json
import os
from typing import Any


def pytest_configure(config: Any) -> None:
    """Report from this session only, and not from its workers or from sessions inside tests."""
    os.environ.pop("PYTEST_PLUGINS", None)
    path = os.environ.pop("WSCTL_PROBE_TESTS", None)
    if path:
        # Otherwise one module or test that has long been broken would hide all the others.
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        config.pluginmanager.register(_Reporter(path))


class _Reporter:
    def __init__(self, path: str) -> None:
        self._file = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
        self._results: Any = {}
        self._write("started")

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._write(report.outcome, report.nodeid, _message(report))

    def pytest_runtest_logreport(self, report: Any) -> None:
        # A test has a report for its setup, its call, each subtest and its teardown.
        status = self._results.get(report.nodeid, ("", ""))[0]
        is_result = report.outcome in ("passed", "failed", "skipped")
        if is_result and status != "failed" and (report.when == "call" or not report.passed):
            self._results[report.nodeid] = report.outcome, _message(report)
        if report.when == "teardown" and report.nodeid in self._results:
            status, message = self._results.pop(report.nodeid)
            self._write(status, report.nodeid, message)

    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> None:
        for name, (status, message) in self._results.items():
            self._write(status, name, message)
        no_tests = 5
        if exitstatus in (0, 1, no_tests) and not (session.shouldfail or session.shouldstop):
            self._write("finished")

    def _write(self, status: str, name: str = "", message: str = "") -> None:
        line = json.dumps({"status": status, "name": name, "message": message})
        os.write(self._file, line.encode() + b"\n")


def _message(report: Any) -> str:
    if not report.failed:
        return ""
    crash = getattr(report.longrepr, "reprcrash", None)
    lines = str(report.longrepr).splitlines()
    errors = [line[1:].strip() for line in lines if line.startswith("E  ")]
    return str(crash.message if crash else errors[-1] if errors else "")[:500]
