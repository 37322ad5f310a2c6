import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from msgspec import structs

from tests.change.support import (
    HANG,
    SPAWN_DESCENDANTS,
    posix_only,
    python,
    started,
    survivors,
    wait_until,
)
from tests.support import PROJECT, codes
from tests.team.goals.support import Team, plan_of, request, task
from workspace_tool.hosts.dispatch import agent_run, dispatcher
from workspace_tool.messages.dispatch_history import recent_runs
from workspace_tool.waking import run_files
from wsctl_manifests.base import process_guard, process_tree
from wsctl_manifests.base.processes import identify

AGENT = [sys.executable, PROJECT / "tests/hosts/dispatch/stand_in.py"]
SILENT = python("")
ECHO = python("import os, sys; print(sys.stdin.read(), sorted(os.environ.items()))")


@pytest.fixture
def asked(tree):
    """`a` has sent a request to `b`. No route is declared at both ends."""
    tree.repo("a", consumes=["b"])
    tree.repo("b", consumes=["c"])
    tree.repo("c")
    send(tree)
    return tree


def send(tree, at="a", to="b"):
    return tree.json(at, "messages", "send", "--to", to, "-s", "SUBJECT", "--body", "BODY")


def hint_for_unread(tree):
    findings = tree.json("a", "status")["findings"]
    return next(f["hint"] for f in findings if f["code"] == "delivery-unacknowledged")


def dispatch(tree, command, options="--all", *, code=0, **keywords):
    outcome = tree.run(".", "dispatch", "--json", *options.split(), "--", *command, **keywords)
    assert outcome.code == code, outcome
    return outcome.json


def statuses(result):
    return [(run["repo"], run["status"]) for run in result["runs"]]


def log_of(run):
    with open(run["log"], encoding="utf-8") as file:
        return file.read()


@posix_only
def test_a_relative_command_is_found_where_it_was_typed_and_else_in_the_repo(asked):
    for folder, text in (("b", "the repo's"), (".", "the user's")):
        asked.write(f"{folder}/answer.sh", f'#!/bin/sh\necho "{text}"\n').chmod(0o755)
        [run, _] = dispatch(asked, ["./answer.sh"], "--all --max-runs 1 --retry", code=1)["runs"]
        assert log_of(run).startswith(text)


def test_a_chain_completes_and_the_last_reply_starts_nothing(asked):
    asked.write("b/ask", "c")
    result = dispatch(asked, AGENT, "--all -j 1")
    assert [(run["repo"], run["messages"], run["status"]) for run in result["runs"]] == [
        ("b", ["a:REQ-001"], "unanswered"),
        ("c", ["b:REQ-001"], "answered"),
        ("b", ["a:REQ-001", "c:MSG-001"], "answered"),
    ]
    assert result["runs"][0]["reason"] == "it waits for b:REQ-001"
    assert "unattended" in asked.run("a", "messages", "show", "a:REQ-001").out
    assert dispatch(asked, AGENT)["runs"] == []
    assert sorted(run.repo for run in recent_runs(asked.context())) == ["b", "b", "c"]


def test_a_message_gets_two_tries_across_invocations_until_a_retry(asked):
    first = dispatch(asked, SILENT, "--all --max-runs 1", code=1)
    assert statuses(first) == [("b", "unanswered"), ("b", "skipped")]
    asked.json("b", "messages", "show", "a:REQ-001")
    assert statuses(dispatch(asked, SILENT, code=1)) == [("b", "unanswered")]
    last = dispatch(asked, AGENT, code=1)
    assert (last["runs"], codes(last)) == ([], ["dispatch-gave-up"])
    assert last["unanswered"] == [{"repo": "b", "id": "a:REQ-001"}]
    assert "dispatch-gave-up" in codes(asked.json("b", "status"))
    assert statuses(dispatch(asked, AGENT, "--all --retry")) == [("b", "answered")]
    assert "dispatch-gave-up" not in codes(asked.json("b", "status"))


def test_a_request_that_someone_has_read_is_left_to_them(asked):
    asked.json("b", "messages", "show", "a:REQ-001")
    assert dispatch(asked, SILENT)["runs"] == []


def test_the_agent_gets_ids_and_neither_text_nor_the_callers_identity(asked):
    asked.write("b/.prd_plugin/inbox/a/incoming/x.json", {"id": "$(EVIL)", "subject": "SUBJECT"})
    env = {"WSCTL_OPERATOR": "1", "WSCTL_AGENT_TOKEN": "wsctl_secret"}
    result = dispatch(asked, ECHO, "--only b --max-runs 1", code=1, env=env)
    run = result["runs"][0]
    assert [each["id"] for each in result["unanswered"]] == sorted(run["messages"])
    log = log_of(run).replace(str(asked.root), "")
    assert sorted(id[:3] for id in run["messages"]) == ["a:@", "a:R"]
    assert "\nrequest a:REQ-001\n" in log
    assert "('WSCTL_UNATTENDED', 'answer')" in log
    for text in ("SUBJECT", "BODY", "EVIL", "WSCTL_OPERATOR", "wsctl_secret"):
        assert text not in log


@pytest.mark.parametrize(
    ("command", "status", "reason"),
    [
        (python("raise SystemExit('Not logged in')"), "failed", "exit code 1: Not logged in"),
        (python(HANG), "timed-out", "stopped after 0.5 s"),
        (python("while True: print('x' * 99)"), "timed-out", "stopped after 0.5 s"),
    ],
)
def test_a_bad_host_gives_a_status_and_a_bounded_log(asked, monkeypatch, command, status, reason):
    monkeypatch.setattr(agent_run, "MAX_LOG_BYTES", 1000)
    limit = "--timeout 0.5" if status == "timed-out" else ""
    run = dispatch(asked, command, f"--all --max-runs 1 {limit}", code=1)["runs"][0]
    assert (run["status"], run["reason"]) == (status, reason)
    assert reason in log_of(run)
    assert len(log_of(run)) < 1200
    assert asked.json("b", "status")["inbound"]["a"]["open"] == 1


def test_a_missing_host_uses_up_no_try(asked):
    for _ in range(3):
        result = asked.json(".", "dispatch", "--all", "--host", "codex", code=1, env={"PATH": ""})
        assert statuses(result) == [("b", "failed")]
    assert "'codex' is not an executable program" in log_of(result["runs"][0])


def test_gemini_is_skipped_where_it_has_no_server(asked):
    [run] = asked.json(".", "dispatch", "--all", "--host", "gemini", code=1)["runs"]
    assert (run["status"], "wsctl install gemini" in run["reason"]) == ("skipped", True)


@pytest.mark.parametrize(
    ("file", "content", "status"),
    [
        (".opencode/plugins/own.js", "", "skipped"),
        (".opencode/plugin/.own.ts", "", "skipped"),
        ("opencode.json", {"plugin": ["./own.js"]}, "skipped"),
        (".opencode/opencode.jsonc", '// Ours.\n{"plugins": [{"package": "own"}],}', "skipped"),
        ("opencode.json", "{", "skipped"),
        ("opencode.json", {"plugin": [], "mcp": {}}, "failed"),
    ],
)
def test_opencode_is_not_started_in_a_repo_with_plugins(asked, file, content, status):
    asked.write(f"b/{file}", content)
    options = ("--all", "--host", "opencode")
    [run] = asked.json(".", "dispatch", *options, code=1, env={"PATH": ""})["runs"]
    assert run["status"] == status
    assert (file.split("/")[-1] if status == "skipped" else "not an executable") in run["reason"]


def test_hooks_add_no_subject_to_a_dispatched_agents_prompt(asked):
    call = ("b", "hook", "session-start")
    assert asked.run(*call, stdin="{}", env={"WSCTL_UNATTENDED": "answer"}).out == ""
    assert "SUBJECT" in asked.run(*call, stdin="{}").out


def test_a_reply_counts_even_if_the_host_then_crashes(asked):
    crash = f"import runpy; runpy.run_path({str(AGENT[1])!r}); exit(3)"
    assert statuses(dispatch(asked, [sys.executable, "-c", crash])) == [("b", "answered")]


def test_a_dry_run_writes_nothing(asked):
    before = asked.snapshot()
    result = dispatch(asked, AGENT, "--all --dry-run --watch --retry --goals")
    assert (statuses(result), asked.snapshot()) == ([("b", "skipped")], before)


def test_an_opted_out_or_watched_repo_is_skipped(asked, monkeypatch):
    asked.json("b", "config", "set", "requests.dispatch", "false")
    assert "requests.dispatch" in dispatch(asked, AGENT, code=1)["runs"][0]["reason"]
    asked.json("b", "config", "unset", "requests.dispatch")
    monkeypatch.setattr(dispatcher, "is_watched", lambda _: True)
    assert "watching" in dispatch(asked, AGENT, code=1)["runs"][0]["reason"]


def test_edit_skips_the_users_uncommitted_work_but_not_its_own(asked):
    asked.commit("b")
    asked.json("b", "install", "claude-code")
    draft = asked.write("b/draft.txt", "mine")
    write = python("import os; open('new.txt', 'a').write(os.environ['WSCTL_UNATTENDED'])")
    assert "draft.txt" in dispatch(asked, write, "--all --edit", code=1)["runs"][0]["reason"]
    draft.unlink()
    dispatch(asked, write, "--all --edit", code=1)
    assert (asked / "b/new.txt").read_text() == "editedit"
    assert "dispatch" not in asked.git("b", "status", "--porcelain", "-uall")


def test_only_the_latest_runs_are_kept(asked, monkeypatch):
    monkeypatch.setattr(run_files, "KEPT_RUNS", 1)
    dispatch(asked, SILENT, code=1)
    assert [path.name for path in asked.root.rglob("run-*.log")] == ["run-2.log"]


@pytest.mark.parametrize(
    "arguments",
    [
        "--host codex",
        "--all",
        "--all --host codex -- true",
        "--all --host cursor",
        "--all --timeout nan -- true",
        "--all --allow-command * -- true",
    ],
)
def test_bad_options_start_nothing(asked, arguments):
    assert asked.run(".", "dispatch", *arguments.split()).code == 2
    assert recent_runs(asked.context()) == []


def test_a_dispatched_agent_cannot_dispatch(asked):
    result = dispatch(asked, SILENT, "--all --edit", code=3, env={"WSCTL_UNATTENDED": "answer"})
    assert result["error"]["code"] == "dispatch-nested"


@posix_only
def test_a_second_dispatcher_doubles_no_run_and_ctrl_c_leaves_no_process(asked):
    hang = python(SPAWN_DESCENDANTS + HANG)
    with started(asked, "dispatch", "--all", "--json", "--", *hang) as process:
        wait_until((asked / "b/pids").exists)
        assert [run.status for run in recent_runs(asked.context())] == ["running"]
        assert hint_for_unread(asked) == "An agent that dispatch started is running in b."
        assert "another dispatcher" in dispatch(asked, AGENT, code=1)["runs"][0]["reason"]
        process.send_signal(signal.SIGINT)
        assert statuses(json.loads(process.communicate()[0])) == [("b", "failed")]
    assert (process.returncode, survivors(asked / "b/pids")) == (130, [])
    assert "wsctl dispatch --only b" in hint_for_unread(asked)
    assert statuses(dispatch(asked, AGENT)) == [("b", "answered")]


@posix_only
@pytest.mark.parametrize("launcher", [[], ["env", "-i", f"PATH={os.environ['PATH']}"]])
def test_an_agent_ends_with_its_killed_dispatcher(asked, launcher):
    # Without its environment, a daemon that has lost its parent cannot be told from others.
    own_pid = "import os; print(os.getpid(), file=open('pids', 'w'), flush=True)"
    hang = python((own_pid if launcher else SPAWN_DESCENDANTS) + "\nprint('up', flush=True)" + HANG)
    with started(asked, "dispatch", "--all", "--", *launcher, *hang) as process:
        wait_until(lambda: b"up" in process.stdout.readline())
        process.kill()
    wait_until(lambda: not survivors(asked / "b/pids"))
    assert [run.status for run in recent_runs(asked.context())] == ["failed"]
    assert statuses(dispatch(asked, AGENT)) == [("b", "answered")]


@posix_only
def test_the_next_dispatcher_ends_an_agent_whose_guard_was_killed_too(asked):
    hang = python(SPAWN_DESCENDANTS + "print('up', flush=True)" + HANG)
    with started(asked, "dispatch", "--all", "--", *hang) as process:
        wait_until(lambda: b"up" in process.stdout.readline())
        children = psutil.Process(process.pid).children()
        [guard] = [child for child in children if process_guard.__name__ in child.cmdline()]
        guard.kill()
        process.kill()
    dispatch(asked, AGENT, "--all --dry-run")
    assert len(survivors(asked / "b/pids")) == 3
    assert statuses(dispatch(asked, AGENT)) == [("b", "answered")]
    assert survivors(asked / "b/pids") == []


@posix_only
def test_a_process_that_has_got_an_agents_pid_is_left_alone():
    with subprocess.Popen(python(HANG), start_new_session=True) as other:
        try:
            earlier = structs.replace(identify(other.pid), started="before")
            process_tree.end_guarded("no such marker", [earlier])
            process_tree.kill_group(other.pid)
            with pytest.raises(subprocess.TimeoutExpired):
                other.wait(0.1)
        finally:
            other.kill()


@posix_only
def test_only_their_owner_can_read_the_logs(asked):
    log = Path(dispatch(asked, AGENT)["runs"][0]["log"])
    files = [log.parent, *log.parent.glob("*.*")]
    assert [path.stat().st_mode & 0o077 for path in files] == [0] * 4


def test_watch_takes_new_mail_until_the_limit_of_runs(asked):
    options = ("--all", "--watch", "--max-runs", "2", "--json")
    with started(asked, "dispatch", *options, "--", *AGENT) as process:
        wait_until(lambda: b"answered" in process.stderr.readline())
        send(asked, "b", "c")
        result = json.loads(process.communicate()[0])
    assert (process.returncode, statuses(result)) == (0, [("b", "answered"), ("c", "answered")])


WORKER = f"""
import os, runpy, workspace_tool
if os.environ["WSCTL_MESSAGES"]:
    runpy.run_path({str(AGENT[1])!r})
else:
    goals = workspace_tool.Tree.open("..").repo(os.path.basename(os.getcwd())).workspace().goals
    goals.complete(goals.claim().id)
"""


@pytest.mark.slow
def test_goals_get_joined_workers_and_their_requests_get_answers(tmp_path):
    shop = Team(tmp_path / "shop")
    plan = plan_of(task("api", repo="billing"), request("keys", "api"), task("page", "keys"))
    shop.compile(plan)
    assert dispatch(shop, SILENT)["runs"] == []
    result = dispatch(shop, SILENT, "--all --goals", code=1)
    assert (statuses(result), codes(result)) == (
        [("billing", "unanswered")] * 2,
        ["dispatch-gave-up"],
    )
    result = dispatch(shop, [sys.executable, "-c", WORKER], "--all --goals --retry")
    assert statuses(result) == [(repo, "answered") for repo in ("billing", "vendor", "web")]
    assert shop.goals.show("P").progress == 1
