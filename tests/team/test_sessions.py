import os
import shlex
import subprocess
import sys
import tempfile

import pytest
from msgspec import structs

from tests.support import WSCTL, Clock, require_program
from tests.team.support import OPERATOR, Caller
from workspace_tool.core.credentials import Credentials
from workspace_tool.team.access import open_workspace
from workspace_tool.team.agents.sessions import join, leave, list_sessions
from workspace_tool.team.store.sessions import find_session
from wsctl_manifests.base.processes import identify

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals or a pty")


def session_called(shop, handle):
    with open_workspace(shop.context("web"), write=False) as (tx, _):
        return find_session(tx, handle)


def test_handles_are_never_reused(shop):
    first = shop.join("tamsin")
    shop.join("tamsin-gamma")
    first("agents", "leave")
    assert [shop.join("Tamsin").handle for _ in range(2)] == ["tamsin-beta", "tamsin-delta"]
    assert shop.presence()["tamsin-alpha"] == "gone"
    context = shop.context("web")
    handles = [join(context).handle for _ in range(25)]
    assert (handles[0], handles[-2:]) == ("web-alpha", ["web-omega", "web-alpha2"])


@pytest.mark.parametrize(
    ("name", "code", "exit_code"),
    [
        ("billing", "name-taken", 3),
        ("ledger", "name-taken", 3),
        ("ledger-alpha", "name-taken", 3),
        ("operator", "name-invalid", 2),
        ("two arguments", "name-invalid", 2),
        ("", "name-invalid", 2),
    ],
)
def test_agent_name_must_be_valid_and_unique(shop, name, code, exit_code):
    shop.join("ledger", at="billing")
    assert shop.anonymous.error("agents", "join", name, code=exit_code) == code


@pytest.mark.parametrize(
    "command", [("agents", "join"), ("agents", "list"), ("chat", "post", "--body", "x")]
)
def test_invalid_token_never_falls_back_to_the_operator(shop, command):
    gone = shop.join()
    gone("agents", "leave")
    for token in ("wrong", " ", gone.token, gone.id):
        caller = Caller(shop, "web", {**OPERATOR, "WSCTL_AGENT_TOKEN": token})
        assert caller.error(*command) == "unverified"


def test_anonymous_caller_may_only_read_and_join(shop):
    token = shop.anonymous("agents", "join")["token"]
    assert shop.anonymous("chat", "log")["events"] == []
    assert shop.anonymous.error("chat", "post", "--body", "x") == "unverified"
    assert shop.anonymous.error("agents", "leave", "web-alpha") == "unverified"
    assert not any(token.encode() in data for data in shop.snapshot(".wsctl").values())


@posix_only
def test_caller_at_a_terminal_is_the_operator(shop):
    ours, theirs = os.openpty()
    command = [*WSCTL, "chat", "post", "--body", "hello"]
    subprocess.run(command, cwd=shop / "web", stdin=theirs, capture_output=True, check=True)
    os.close(ours)
    os.close(theirs)
    assert shop.anonymous("chat", "log")["events"][0]["from"] == "operator"


def test_only_the_operator_grants_orchestrator_or_changes_roles(shop):
    join = ("agents", "join")
    assert shop.anonymous.error(*join, "lead", "--role", "Orchestrator") == "not-permitted"
    shop.join("lead", "orchestrator")
    assert shop.anonymous.error(*join, "lead") == "not-permitted"
    shop.anonymous(*join, "tamsin", "--role", "observer")
    assert shop.anonymous(*join, "tamsin")["roles"] == ["observer"]
    assert shop.anonymous.error(*join, "tamsin", "--role", "speaker") == "not-permitted"
    assert shop.operator(*join, "tamsin", "--role", "speaker")["roles"] == ["speaker"]
    assert shop.operator("agents", "set", "tamsin", "--no-roles")["roles"] == []


def test_only_the_operator_or_an_orchestrator_ends_another_session(shop):
    one, other = shop.join(), shop.join()
    assert one.error("agents", "leave", other.handle) == "not-permitted"
    shop.operator("agents", "leave", other.handle)
    assert shop.presence() == {"web-alpha": "unknown", "web-beta": "gone"}


def test_inactive_session_is_away_and_old_sessions_are_not_listed(shop):
    clock = Clock()
    context = shop.context("web", clock=clock)
    join(context)
    leave(context.with_credentials(Credentials(join(context).token)))
    seen = []
    for seconds in (0, 3600, 86400):
        clock.advance(seconds)
        seen.append([s.presence for s in list_sessions(context).sessions])
    assert seen == [["unknown", "gone"], ["away", "gone"], ["away"]]


def test_a_reused_process_id_is_not_the_same_process(shop):
    own = identify(os.getpid())
    join(shop.context("web"), "same", process=own)
    join(
        shop.context("web"),
        "unseen",
        process=structs.replace(own, pid_namespace="other"),
    )
    join(shop.context("web"), "reused", process=structs.replace(own, started="0"))
    assert shop.presence() == {
        "same-alpha": "unknown",
        "unseen-alpha": "unknown",
        "reused-alpha": "gone",
    }


def test_run_passes_the_token_and_leaves_when_the_command_exits(shop):
    script = (
        "import os, subprocess, sys\n"
        "assert 'WSCTL_OPERATOR' not in os.environ and sys.argv[1:] == ['--json', '--', '-C']\n"
        f"subprocess.run({[*WSCTL, 'chat', 'post', '--body', 'inside']})\n"
        "sys.exit(7)"
    )
    command = ("--", sys.executable, "-c", script, "--json", "--", "-C")
    assert shop.spawn("web", "agents", "run", "tamsin", *command, env=OPERATOR).code == 7
    assert shop.anonymous("chat", "log")["events"][0]["from"] == "tamsin-alpha"
    assert session_called(shop, "tamsin-alpha").left_at


@pytest.mark.parametrize(
    "arguments", [(), ("tamsin",), ("a", "b", "--", "git"), ("--", "no-such-one")]
)
def test_run_with_an_invalid_command_does_not_join(shop, arguments):
    assert shop.run("web", "agents", "run", *arguments).code == 2
    assert shop.presence() == {}


@posix_only
@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_a_session_ends_with_its_command_however_run_is_stopped(shop, ending):
    script = "import sys; print('up', flush=True); sys.stdin.read()"
    command = [*WSCTL, "agents", "run", "--", sys.executable, "-c", script]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=shop / "web", **pipes) as wrapper:
        assert wrapper.stdout.readline() == b"up\n"
        while (process := session_called(shop, "web-alpha").process).pid == wrapper.pid:
            pass
        getattr(wrapper, ending)()
        assert wrapper.wait() == (143 if ending == "terminate" else -9)
        assert shop.presence() == {"web-alpha": "gone" if ending == "terminate" else "unknown"}
        wrapper.stdin.close()
        while process.is_running():
            pass
    assert shop.operator.post("@web-alpha hi")["skipped"][0]["reason"] == "gone"


def test_run_records_its_tmux_pane_and_server(shop):
    with tempfile.TemporaryDirectory() as folder:
        socket = os.path.join(folder, "tmux")
        tmux = [require_program("tmux"), "-S", socket, "-f", os.devnull]
        line = shlex.join([*WSCTL, "agents", "run", "--", "true"])
        line += f"; {shlex.join([*tmux, 'wait-for', '-S', 'done'])}; cat"
        start = ["new-session", "-dP", "-F", "#{pid} #{pane_id}", "-c", str(shop / "web"), line]
        server, pane = subprocess.check_output([*tmux, *start], text=True).split()
        try:
            subprocess.run([*tmux, "wait-for", "done"], check=True, timeout=60)
            noted = session_called(shop, "web-alpha").pane
            assert (noted.socket, noted.id, noted.server.pid) == (socket, pane, int(server))
            assert noted.server.is_running()
        finally:
            subprocess.run([*tmux, "kill-server"], check=True)
