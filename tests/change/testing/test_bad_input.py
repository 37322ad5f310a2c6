"""Whatever goes wrong in one dependant, it never passes, and the other repos go on."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from tests.change.testing.support import (
    PY_USES_GREET,
    assert_verdicts,
    npm_app,
    npm_repo,
    python_app,
    run_test,
)
from tests.support import WSCTL, needs_posix, require_program
from workspace_tool.change.testing import cache, outcomes, shell
from workspace_tool.change.testing.errors import Untested

pytestmark = needs_posix("a POSIX shell and signals")


def hanging_test(pid_file):
    """Return a script that starts a daemon, writes both process ids, and never ends."""
    return (
        "import os, subprocess, sys, time\n"
        "sleep = [sys.executable, '-c', 'import time; time.sleep(600)']\n"
        "daemon = subprocess.Popen(sleep, start_new_session=True)\n"
        f"open('pids', 'w').write(f'{{os.getpid()}} {{daemon.pid}}')\n"
        f"os.rename('pids', {str(pid_file)!r})\n"
        "time.sleep(600)\n"
    )


def assert_all_ended(pid_file):
    pids = [pid for pid in map(int, pid_file.read_text().split()) if psutil.pid_exists(pid)]
    assert [pid for pid in pids if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE] == []


def start(tree):
    command = [*WSCTL, "test", "--yes", "--json"]
    return subprocess.Popen(command, cwd=tree / "lib", stdout=subprocess.PIPE)


def test_a_failed_install_and_a_flood_of_output_leave_the_others_alone(without_old, monkeypatch):
    tree = without_old
    monkeypatch.setattr(shell, "MAX_LOG_BYTES", 2**20)
    python_app(tree, "uninstallable", requires=["lib", "no-such-package"])
    python_app(tree, "floods", command="yes")
    python_app(tree, "fine", PY_USES_GREET)
    results = run_test(tree, code=1)
    assert_verdicts(results, uninstallable="untested", floods="untested", fine="passes")
    assert results["floods"]["reason"] == "`yes` was stopped after 1 MiB of output"
    assert results["uninstallable"]["reason"].startswith("its install failed: ")
    assert "no-such-package was not found" in results["uninstallable"]["reason"]
    log = Path(results["uninstallable"]["log"])
    assert "no-such-package" in log.read_text()
    assert log.stat().st_mode & 0o077 == cache.cache_folder(os.environ).stat().st_mode & 0o077 == 0


@pytest.mark.ecosystems
def test_a_library_that_does_not_build_is_named(without_old):
    without_old.write("lib/backend.py", "raise RuntimeError('no compiler')\n")
    python_app(without_old)
    results = run_test(without_old, code=1)
    assert_verdicts(results, app="untested")
    assert results["app"]["reason"] == "lib does not build: RuntimeError: no compiler"


def test_a_missing_toolchain_is_named(tree, tmp_path):
    npm_repo(tree, "lib", {"index.js": ""})
    tree.write("lib/index.js", "// An edit.\n")
    npm_app(tree)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    results = run_test(tree, code=1, env={"PATH": str(tmp_path / "bin")})
    assert_verdicts(results, app="untested")
    assert results["app"]["reason"].endswith("npm is not installed, or is not on PATH")


@pytest.mark.ecosystems
def test_a_hang_ends_with_all_its_processes(without_old, tmp_path):
    python_app(without_old, test=hanging_test(tmp_path / "pids"), command="python test_app.py")
    run_test(without_old, "--", "true")  # The time limit must not cut the install short.
    results = run_test(without_old, "--timeout", "10", code=1)
    assert_verdicts(results, app="untested")
    assert results["app"]["reason"] == "`python test_app.py` timed out after 10 s"
    assert_all_ended(tmp_path / "pids")


@pytest.mark.parametrize("name", ["SIGINT", pytest.param("SIGTERM", marks=pytest.mark.ecosystems)])
def test_an_interrupt_ends_every_process_and_the_next_run_works(without_old, tmp_path, name):
    tree, pid_file = without_old, tmp_path / "pids"
    python_app(tree, test=hanging_test(pid_file), command="python test_app.py")
    with start(tree) as process:
        while not pid_file.exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(getattr(signal, name))
        assert b"passes" not in process.communicate()[0]
    assert process.returncode not in (0, 1)
    assert_all_ended(pid_file)
    tree.write("app/test_app.py", "import lib\n")
    assert_verdicts(run_test(tree), app="passes")


@pytest.mark.ecosystems
def test_two_runs_at_once_take_turns(without_old):
    python_app(without_old)
    with start(without_old) as first, start(without_old) as second:
        printed = [json.loads(process.communicate()[0]) for process in (first, second)]
    found = sorted((r["verdict"], r["cached"]) for each in printed for r in each["results"])
    assert found == [("broken", False), ("broken", True)]


@pytest.mark.ecosystems
@pytest.mark.skipif(sys.platform != "linux", reason="needs a mount namespace")
@pytest.mark.parametrize("kibibytes", [4, 64, 200, 300, 400])
def test_a_full_disk_never_passes(without_old, tmp_path, kibibytes):
    """The cache is a small file system in memory, which only this run can see."""
    tree, unshare = without_old, [require_program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("this system allows no mount namespace")
    python_app(tree)
    (small := tmp_path / "small").mkdir()
    script = f'mount -t tmpfs -o size={kibibytes}k none "$XDG_CACHE_HOME" && exec "$@"'
    command = [*unshare, "sh", "-c", script, "-", *WSCTL, "test", "--yes", "--json"]
    env = os.environ | {"XDG_CACHE_HOME": str(small)}
    done = subprocess.run(command, cwd=tree / "lib", env=env, stdout=subprocess.PIPE)
    [result] = json.loads(done.stdout)["results"]
    assert done.returncode == 1
    assert result["verdict"] == "broken" or "No space left" in result["reason"], result


def test_too_many_tests_and_too_large_a_report_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(outcomes, "MAX_TESTS", 3)
    assert len(outcomes.read_tap(["ok 1"] * 3).statuses) == 3
    with pytest.raises(Untested, match="more than 3 tests"):
        outcomes.read_tap(["ok 1"] * 4)
    (report := tmp_path / "report").touch()
    os.truncate(report, outcomes.MAX_REPORT_BYTES + 1)
    with pytest.raises(Untested, match="over 32 MiB"):
        outcomes.read_probe_report(report)


@pytest.mark.parametrize(
    ("line", "hides"),
    [
        ("mocha", False),
        ("pnpm lint && pnpm run build:types && CI=1 npx tsc --noEmit && vitest", False),
        ("cd api && python -m mypy . && python -m pytest", False),
        ("node a.js && node b.js", True),
        ("./check.sh && pytest", True),
        ("python -m unittest discover -f", True),
        ("run-s test:*", True),
        ("pnpm -r test", True),
        ("pnpm --recursive --no-bail test", False),
    ],
)
def test_a_failure_may_hide_later_tests(line, hides):
    assert shell.hides_later_tests(line) == hides
