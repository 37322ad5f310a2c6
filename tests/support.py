"""Build real trees on disk, and run the command against them."""

import functools
import importlib
import io
import json
import os
import pickle
import pkgutil
import shutil
import subprocess
import sys
import traceback
import warnings
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from unittest import mock

import pytest

import workspace_tool
from workspace_tool.cli.main import run
from workspace_tool.core.context import Context

PROJECT = Path(__file__).parent.parent
FIXTURES = PROJECT / "fixtures"
WSCTL = [sys.executable, "-m", "workspace_tool"]
NOBODY = 65534
IS_WINDOWS = sys.platform == "win32"
# A byte in a file name that is not UTF-8. Only Linux allows one, so elsewhere a symbol stands in.
NOT_UTF8 = "\udce9" if sys.platform == "linux" else "€"


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


class Clock:
    """A clock that moves only when a test advances it."""

    def __init__(self):
        self.now = datetime(2026, 3, 1, 14, 15, tzinfo=UTC)

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += timedelta(seconds=seconds)


class Sandbox:
    """A tree in a temporary folder. `at` is always a path from its root."""

    def __init__(self, root):
        Path(root).mkdir(parents=True, exist_ok=True)
        self.root = Path(root).resolve()

    def __truediv__(self, path):
        return self.root / path

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict | list):
            content = json.dumps(content, indent=2) + "\n"
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def repo(self, at, id=None, *, consumes=(), provides=(), inbox=True, config=None, **keys):
        """Make a repo, pinned to its folder's name. `keys` go to `repository` or `requests`."""
        requests = {k: keys.pop(k) for k in ("peers", "upstream_hub_path", "accept") if k in keys}
        manifest = {
            "repository": {"id": id or Path(at).name, **keys},
            "consumes": [{"service": "s", "provider": name} for name in consumes],
            "provides": [{"service": "s", "consumer": name} for name in provides],
        }
        self.write(f"{at}/.prd_plugin/services.json", manifest)
        self.write(f"{at}/.prd_plugin/config.json", {"requests": requests, **(config or {})})
        if inbox:
            self.write(f"{at}/.prd_plugin/inbox/.gitignore", "*\n!.gitignore\n")
        return self.root / at

    def context(self, at=".", **options):
        return Context(str(self.root / at), **options)

    def run(self, at, *arguments, stdin="", env=None):
        """Run the command in this process."""
        out, err = io.StringIO(), io.StringIO()
        given = io.TextIOWrapper(io.BytesIO(stdin if isinstance(stdin, bytes) else stdin.encode()))
        before = os.getcwd()
        os.chdir(self.root / at)
        try:
            with (
                redirect_stdout(out),
                redirect_stderr(err),
                mock.patch("sys.stdin", given),
                mock.patch.dict(os.environ, env or {}),
            ):
                code = run([str(argument) for argument in arguments])
        finally:
            os.chdir(before)
        return Outcome(code, out.getvalue(), err.getvalue())

    def json(self, at, *arguments, code=0, **options):
        """Run the command with `--json`, check its exit code, and return the object."""
        outcome = self.run(at, *arguments, "--json", **options)
        assert outcome.code == code, outcome
        return outcome.json

    def spawn(self, at, *arguments, stdin="", env=None):
        """Run the command in a separate process."""
        done = subprocess.run(
            [*WSCTL, *map(str, arguments)],
            cwd=self.root / at,
            input=stdin if isinstance(stdin, bytes) else stdin.encode(),
            env={**os.environ, **(env or {})},
            capture_output=True,
            check=False,
        )
        return Outcome(done.returncode, done.stdout.decode(), done.stderr.decode())

    def git(self, at, *arguments, check=True):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.test"]
        options = ["-c", "init.defaultBranch=main", "-c", "protocol.file.allow=always"]
        command = [require_program("git"), *identity, *options, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.root / at, capture_output=True, check=False)
        assert done.returncode == 0 or not check, done.stderr
        return done.stdout.decode()

    def commit(self, at):
        """Commit everything in a folder, running `git init` first if necessary."""
        if not (self.root / at / ".git").exists():
            self.git(at, "init", "-q")
        self.git(at, "add", "-A")
        self.git(at, "commit", "-q", "--allow-empty", "-m", "work")

    def snapshot(self, at="."):
        """Return every folder and every file's bytes, to check that nothing was written."""
        return {
            path.relative_to(self.root).as_posix(): path.read_bytes() if path.is_file() else None
            for path in (self.root / at).rglob("*")
        }


def codes(result):
    """Return the codes of a result's findings, from its JSON or from the result itself."""
    if isinstance(result, dict):
        return [finding["code"] for finding in result["findings"]]
    return [finding.code for finding in result.findings]


def require_program(*names):
    """Return the path of the first program that exists. Otherwise skip, or fail in Linux CI."""
    for name in names:
        if path := shutil.which(name):
            return path
    if os.environ.get("CI") and sys.platform == "linux":
        pytest.fail(f"{names[0]} is not installed")
    return pytest.skip(f"{names[0]} is not installed")


def needs_posix(what):
    """Return a mark that skips a test on Windows, which lacks `what`."""
    return pytest.mark.skipif(IS_WINDOWS, reason=f"needs {what}")


def symlink(path, target):
    """Make a symbolic link, or skip. Windows needs a privilege for that, and Wine makes none."""
    with suppress(*[OSError] if IS_WINDOWS else []):
        path.symlink_to(target)
    if not path.is_symlink():
        pytest.skip("this system cannot make symbolic links")


def in_child(work):
    """Run `work` in a forked process. Return its result, or None if the process died first."""
    if not hasattr(os, "fork"):
        pytest.skip("this system cannot fork")
    reader, writer = os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # pytest-xdist has a thread
        child = os.fork()
    if child == 0:
        try:
            try:
                outcome = True, work()
            except BaseException:
                outcome = False, traceback.format_exc()
            with open(writer, "wb") as pipe:
                pickle.dump(outcome, pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        data = pipe.read()
    os.waitpid(child, 0)
    succeeded, result = pickle.loads(data) if data else (True, None)
    assert succeeded, result
    return result


@functools.cache
def _import_everything():
    """Load what a child needs in its parent. Another user may be unable to read the interpreter."""
    for module in pkgutil.walk_packages(workspace_tool.__path__, "workspace_tool."):
        if ".mcp_server" not in module.name:
            importlib.import_module(module.name)
    for name in ("difflib", "hashlib", "_strptime"):
        importlib.import_module(name)


def as_ordinary_user(work):
    """Run `work` as a user who is subject to permissions. Its tree must be an `open_tree`."""
    _import_everything()

    def unprivileged():
        if os.getuid() == 0:
            os.chdir("/")
            os.setgid(NOBODY)
            os.setuid(NOBODY)
        return work()

    return in_child(unprivileged)


def allow_writing_only_in(tree, *folders):
    """Make the rest of a tree read-only, as an agent's sandbox does."""
    if IS_WINDOWS:
        pytest.skip("needs POSIX permissions")
    for path in [tree.root, *tree.root.rglob("*")]:
        is_open = any(path.is_relative_to(tree / folder) for folder in folders)
        if os.getuid() == 0:
            os.chown(path, NOBODY, NOBODY)
        path.chmod((0o555 if path.is_dir() else 0o444) | (0o200 if is_open else 0))
