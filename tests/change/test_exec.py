import os
import signal

import pytest

from tests.change.support import (
    HANG,
    SPAWN_DESCENDANTS,
    posix_only,
    python,
    started,
    survivors,
    wait_until,
)
from tests.support import codes
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.programs import batch_command_line
from wsctl_manifests.base.runner import MAX_LINE_BYTES

FAIL_IN_LIB = python("import os, sys; sys.exit(3 * os.getcwd().endswith('lib'))")


@pytest.fixture
def repos(tree):
    tree.repo("lib")
    tree.repo("app", consumes=["lib"])
    tree.repo("solo")
    return tree


def run(tree, options, command, *, at=".", code=0, **keywords):
    outcome = tree.run(at, "exec", "--json", *options.split(), "--", *command, **keywords)
    assert outcome.code == code, outcome
    return outcome


def statuses(outcome):
    return [(each["repo"], each["status"], each["exit_code"]) for each in outcome.json["results"]]


def test_output_is_prefixed_and_arguments_stay_arguments(repos):
    command = [*python("import sys; print(sys.argv[1:]); sys.stdout.write('end')"), "a;b $X", "-C"]
    lines = repos.run(".", "exec", "--only", "lib", "--", *command).out.splitlines()
    assert lines[:2] == ["lib │ ['a;b $X', '-C']", "lib │ end"]
    assert lines[-1] == "1 ok"
    assert run(repos, "--only lib", command).err.splitlines() == [*lines[:2], "1 ok"]


def test_after_a_failure_nothing_new_starts(repos):
    assert statuses(run(repos, "--all -j 1", FAIL_IN_LIB, code=1)) == [
        ("lib", "failed", 3),
        ("solo", "skipped", None),
        ("app", "skipped", None),
    ]


def test_keep_going_skips_only_dependants(repos):
    outcome = run(repos, "--all -j 1 --keep-going", FAIL_IN_LIB, code=1)
    assert [status for _, status, _ in statuses(outcome)] == ["failed", "ok", "skipped"]


def test_independent_repos_run_together_and_their_lines_stay_whole(repos):
    meet = """
import os, sys, time
name = os.path.basename(os.getcwd())
os.write(1, name.encode())
open("here", "w").close()
while not all(os.path.exists(f"../{other}/here") for other in ("lib", "solo")):
    time.sleep(0.01)
print(" read", repr(sys.stdin.read()))
"""
    lines = run(repos, "--only lib --only solo -j 2", python(meet)).err.splitlines()
    assert sorted(lines) == ["2 ok", "lib │ lib read ''", "solo │ solo read ''"]


def test_a_single_child_reads_stdin(repos):
    command = python("print(input())")
    assert (
        "lib │ typed" in repos.spawn(".", "exec", "--only=lib", "--", *command, stdin="typed").out
    )


def test_endless_lines_are_split_and_escapes_stay_text(repos):
    source = r"import os; os.write(1, b'\x1b[31mred\x1b]0;t\xff\n'); print('x' * 300_000)"
    lines = run(repos, "--all -j 2", python(source)).err.splitlines()
    first, *rest = [line for line in lines if line.startswith("lib │ ")]
    assert first == "lib │ red\\x1b]0;t\ufffd"
    assert sum(line.count("x") for line in rest) == 300_000
    assert max(map(len, rest)) <= 2 * MAX_LINE_BYTES + len("lib │ ")


def test_an_inherited_git_dir_is_ignored(repos):
    repos.commit("lib")
    repos.commit("app")
    command = ["git", "rev-parse", "--absolute-git-dir"]
    assert "lib/.git" in run(repos, "--only lib", command, env={"GIT_DIR": "../app/.git"}).err


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("-- git", "usage"),
        ("--all", "usage"),
        ("--all git status", "usage"),
        ("--all --keepgoing -- git", "usage"),
        ("--all -- no-such-program", "command-missing"),
        ("--affected -- git", "base-is-head"),
    ],
)
def test_bad_usage_runs_nothing(repos, arguments, code):
    repos.commit(".")
    outcome = repos.run(".", "exec", "--json", *arguments.split())
    assert (outcome.code, outcome.json["error"]["code"]) == (2, code)


def test_it_fails_if_git_cannot_tell_whether_a_repo_changed(repos):
    repos.commit("lib")
    repos.write("lib/new.txt", "new\n")
    outcome = run(repos, "--affected", python(""), code=1)
    assert statuses(outcome) == [("lib", "ok", 0), ("app", "ok", 0)]
    assert set(codes(outcome.json)) == {"change-unknown"}


def test_infer_adds_plain_clones(repos):
    repos.write("plain/README.md", "text\n")
    repos.commit("plain")
    assert ("plain", "ok", 0) in statuses(run(repos, "--all --infer", python("")))


@posix_only
def test_a_repo_that_lacks_the_script_and_a_killed_child_fail(repos):
    repos.write("lib/check", "#!/bin/sh\nkill -9 $$\n").chmod(0o755)
    outcome = run(repos, "--all --keep-going", ["./check"], code=1)
    assert statuses(outcome)[:2] == [("lib", "failed", 137), ("solo", "failed", None)]
    assert "signal 9" in outcome.json["results"][0]["reason"]


@posix_only
def test_a_daemon_that_holds_the_pipe_delays_nothing_and_lives_on(repos):
    run(repos, "--only lib --only app -j 2", python(SPAWN_DESCENDANTS))
    for name in ("lib", "app"):
        wait_until(lambda name=name: len(survivors(repos / name / "pids")) == 1)
        os.kill(*survivors(repos / name / "pids"), signal.SIGKILL)


@posix_only
@pytest.mark.parametrize(("name", "jobs"), [("SIGINT", 2), ("SIGTERM", 1)])
def test_an_interrupt_leaves_no_process_behind(repos, name, jobs):
    command = python(SPAWN_DESCENDANTS + HANG)
    with started(repos, "exec", "--all", "-j", jobs, "--", *command) as process:
        wait_until((repos / "lib/pids").exists)
        process.send_signal(getattr(signal, name))
        assert process.wait() == 130
    assert survivors(repos / "lib/pids") == []
    assert not (repos / "app/pids").exists()


def test_a_batch_file_gets_each_argument_quoted_for_cmd():
    line = batch_command_line(r"C:\a b\host.cmd", ["-p", "a&b", 'say "hi"', "%PATH%", "", "x y\\"])
    words = r'"C:\a b\host.cmd" -p "a&b" "say ""hi""" "%%cd:~,%PATH%%cd:~,%" "" "x y\\"'
    assert line.endswith(f'cmd.exe" /d /e:on /v:off /s /c "{words}"')
    with pytest.raises(BadInput, match="line break"):
        batch_command_line("host.cmd", ["one\ntwo"])
