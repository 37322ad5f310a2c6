"""Run the programs of one trial or build: with a clean environment, a log and limits."""

import os
import re
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import Struct

from workspace_tool.change.testing.errors import Cancelled, CommandFailed, Untested
from wsctl_manifests.base import shell
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.git import clean_environment
from wsctl_manifests.base.programs import find_program
from wsctl_manifests.base.runner import Ended, Job, Output, open_runner
from wsctl_manifests.base.text import one_line

Command = str | Sequence[str]
"""A line for the system's shell, as in a setting, or a program and its arguments."""

MAX_LOG_BYTES = 64 * 2**20

# These choose an environment, or change what is installed or imported. Those for registries,
# proxies and certificates stay.
_REDIRECTING_VARIABLE = re.compile(
    r"""
    VIRTUAL_ENV\w* | CONDA_(PREFIX\w*|DEFAULT_ENV) | __PYVENV_LAUNCHER__
    | PYTHON(PATH|HOME|USERBASE|STARTUP|SAFEPATH|OPTIMIZE|INSPECT) | PYTEST_\w+
    | UV_(PYTHON|SYSTEM_PYTHON|BREAK_SYSTEM_PACKAGES|PROJECT\w*|WORKING_DIR\w*|ACTIVE|ISOLATED
         |OVERRIDE|NO_SYNC|FROZEN|LOCKED|NO_DEV|NO_EDITABLE|ENV_FILE|VENV_\w+)
    | PIP_(TARGET|PREFIX|ROOT|USER|PYTHON|SRC|BREAK_SYSTEM_PACKAGES)
    | POETRY_(ACTIVE|VIRTUALENVS_\w+) | PIPENV_ACTIVE | PDM_(PYTHON|PROJECT)
    | NODE_(PATH|OPTIONS|ENV|TEST_CONTEXT) | INIT_CWD | NPM_(PACKAGE|LIFECYCLE)_\w+
    | NPM_CONFIG_(GLOBAL|LOCATION|LOCAL_PREFIX|OMIT|PRODUCTION|WORKSPACES?|DRY_RUN|IF_PRESENT)
    | GOWORK | CARGO_TARGET_DIR | CARGO_BUILD_TARGET_DIR
    | FORCE_COLOR | GITHUB_(STEP_SUMMARY|OUTPUT|ENV|PATH|STATE)
    """,
    re.VERBOSE | re.IGNORECASE,
)
_RUNS_NO_TESTS = re.compile(
    r"""
    [\s(]* (\w+=\S*\s+)* ((npx|pnpm\ exec|python3?\ -m|(uv|poetry)\ run)\s+)?
    ( cd | cp | echo | export | mkdir | rm | rimraf | del | del-cli | source
    | biome | eslint | oxlint | prettier | standard | xo | tsc | tsd | vue-tsc
    | babel | esbuild | rollup | tsup | unbuild | webpack | black | flake8 | mypy | pyright | ruff
    | (npm|pnpm|yarn|pip|uv|uv\ pip|poetry|make|go|cargo)(\ run)?
      \ (build|check-types|ci|clean|clippy|compile|fmt|generate|install|lint|sync|typecheck|vet)
    ) (?![\w.-])
    """,
    re.VERBOSE,
)
_STOPS_AT_A_FAILURE = re.compile(
    r"\b(run-[sp]|npm-run-all|lerna|nx|turbo|pnpm +(-r|--recursive)|yarn +workspaces)\b"
    r"(?!.* (-c|--continue\S*|--no-bail)\b)"
    r"| --?fail-?fast\b|skipAfterFailureCount|\bunittest\b.* -[bcv]*f"
)
_ESCAPE_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_EXCEPTION = re.compile(r"\b\w*(?:Error|Exception)\b(?: \[\w+\])?: \S.*")
_COMPILER_ERROR = re.compile(
    r"^error\[E\d+\]: .*"  # rustc
    r"|^\S+\.go:\d+:\d+: .*"
    r"|\b\w+\.java:\d+: error: .*"
    r"|^\[ERROR\] .*\.java:\[\d+,\d+\] .*"  # Maven
)
_COMPLAINT = re.compile(r"\berror\b|\bERR_|\bERR!|×|not found|\bfatal\b", re.IGNORECASE)
_DEEPER_CAUSE = re.compile(r"  (?:cause:|Caused by:|╰─▶) (.+)")  # as uv prints it
_SAYS_NOTHING = re.compile(
    r"\s*$|npm (warn|notice) |warning |ERROR: usage: "
    r"|npm (error|ERR!)( (code|errno|syscall|path|command|A complete log) .*)?$",
    re.IGNORECASE,
)


class Finished(Struct, frozen=True):
    """A program that ran to its end, and its part of the log."""

    exit_code: int
    log: Path
    start: int
    end: int

    def lines(self) -> Iterator[str]:
        """Yield what it printed on stdout and stderr, without colour codes."""
        with self.log.open("rb") as file:
            file.seek(self.start)
            left = self.end - self.start
            while left > 0 and (line := file.readline()):
                left -= len(line)
                yield line.decode(errors="replace").rstrip("\n")

    def cause(self) -> str:
        """Return the line of output that most likely says why it failed."""
        exception = complaint = deepest = last = ""
        for line in (line for line in self.lines() if not _SAYS_NOTHING.match(line)):
            last = line = line[:1000]
            if error := _COMPILER_ERROR.search(line):
                return one_line(error[0], 200)
            match = _EXCEPTION.search(line)
            if match and not exception:
                exception = match[0]
            if not complaint and _COMPLAINT.search(line):
                complaint = re.sub(r"^\s*(error:|×|npm error) ", "", line)
            elif complaint and (deeper := _DEEPER_CAUSE.match(line)):
                deepest = f": {deeper[1]}"
        found = exception or complaint + deepest or last or f"exit code {self.exit_code}"
        return one_line(found, 400)


class Shell:
    """Runs programs one after another, and appends all that they print to one private log."""

    def __init__(
        self, env: Mapping[str, str], log: Path, timeout: float, cancelled: threading.Event
    ) -> None:
        self.env = isolate(env)
        self.log = log
        self._timeout = timeout
        self._cancelled = cancelled
        log.parent.mkdir(parents=True, exist_ok=True)
        log.unlink(missing_ok=True)
        log.touch(mode=0o600)

    def has(self, program: str) -> bool:
        """Return whether a program is on PATH."""
        return find_on_path(program, self.env) is not None

    def note(self, text: str) -> None:
        """Add a line of wsctl's own to the log."""
        with self.log.open("ab") as log:
            log.write(f"[wsctl] {text}\n".encode(errors="replace"))

    def check(
        self, command: Command, folder: Path, env: Mapping[str, str] | None = None
    ) -> Finished:
        """Run a command, and raise `CommandFailed` unless it succeeds."""
        finished = self.run(command, folder, env)
        if finished.exit_code:
            raise CommandFailed(finished.cause())
        return finished

    def capture(self, words: Sequence[str], folder: Path, env: Mapping[str, str]) -> bytes:
        """Return what a program prints on stdout, and keep that out of the log. It must succeed."""
        if find_on_path(words[0], self.env, folder) is None:
            raise Untested(f"{words[0]} is not installed, or is not on PATH")
        file = self.log.with_suffix(".out")
        try:
            self.check(f"{shell.join(words)} > {shell.join([str(file)])}", folder, env)
            return file.read_bytes()
        finally:
            file.unlink(missing_ok=True)

    def run(self, command: Command, folder: Path, env: Mapping[str, str] | None = None) -> Finished:
        """Run a command with `env` added. Raise `Untested` if it cannot start or is stopped."""
        if self._cancelled.is_set():
            raise Cancelled
        variables = {**self.env, **(env or {})}
        words = self._shell_words(command) if isinstance(command, str) else list(command)
        if find_on_path(words[0], variables, folder) is None:
            raise Untested(f"{words[0]} is not installed, or is not on PATH")
        self.note(f"$ {describe(command)}")
        job = Job("", words, str(folder), variables, timeout=self._timeout, ends_daemons=True)
        with open_runner() as runner, self.log.open("ab") as log:
            start = log.tell()
            runner.start(job)
            event = None
            while not isinstance(event, Ended):
                event = runner.next_event()
                if self._cancelled.is_set():
                    raise Cancelled
                if isinstance(event, Output):
                    log.write(_ESCAPE_CODE.sub("", "\n".join(event.lines)).encode() + b"\n")
                    log.flush()
                if log.tell() > MAX_LOG_BYTES:
                    size = f"{MAX_LOG_BYTES // 2**20} MiB"
                    raise Untested(f"`{describe(command)}` was stopped after {size} of output")
            end = log.tell()
        if event.timed_out:
            raise Untested(f"`{describe(command)}` timed out after {self._timeout:g} s")
        if event.exit_code is None:
            raise Untested(f"`{describe(command)}` did not start: {event.failure}")
        return Finished(event.exit_code, self.log, start, end)

    def _shell_words(self, line: str) -> list[str]:
        if sys.platform != "win32":
            return ["/bin/sh", "-c", line]
        # cmd.exe does not undo the quoting of an argument, so the line goes through a file.
        script = self.log.with_suffix(".cmd")
        script.write_text(f"@{line}\n", encoding="utf-8")
        return [str(script)]


def describe(command: Command) -> str:
    """Return a command as the user would type it."""
    return command if isinstance(command, str) else shell.join(command)


def hides_later_tests(line: str) -> bool:
    """Return whether a failing test in a shell line can keep later tests from running."""
    *earlier, _ = line.split("&&")
    return bool(_STOPS_AT_A_FAILURE.search(line)) or not all(map(_RUNS_NO_TESTS.match, earlier))


def find_on_path(program: str, env: Mapping[str, str], folder: Path = Path()) -> str | None:
    """Return the path of a program, or None."""
    try:
        return find_program(program, str(folder), env)
    except BadInput:
        return None


def isolate(env: Mapping[str, str]) -> dict[str, str]:
    """Return the user's variables, less those that lead to one of the user's environments."""
    kept = {
        name: value
        for name, value in clean_environment(env).items()
        if not _REDIRECTING_VARIABLE.fullmatch(name)
    }
    active = Path(env["VIRTUAL_ENV"]) if env.get("VIRTUAL_ENV") else None
    kept["PATH"] = os.pathsep.join(
        entry
        for entry in os.get_exec_path(env)
        if Path(entry).parent != active and "node_modules" not in Path(entry).parts[-2:-1]
    )
    # CI turns off watch modes and prompts, and keeps runners from writing missing snapshots.
    return kept | {"CI": "true", "PIP_REQUIRE_VIRTUALENV": "true", "UV_NO_WRAP": "1"}
