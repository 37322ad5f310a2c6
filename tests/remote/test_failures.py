"""What a restricted key cannot do, and what each failure looks like."""

import json
import socket
import subprocess

import msgspec
import pytest

from tests.messages.support import send
from tests.remote.support import Server
from workspace_tool.remote import connection
from workspace_tool.remote.protocol import HookRequest, Shown
from workspace_tool.version import VERSION

pytestmark = pytest.mark.slow

GREETING = f"wsctl-remote {VERSION}\n".encode()


def ssh(desk, *arguments, stdin=b""):
    command = [*desk.ssh, "-oBatchMode=yes", *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=30, check=False)


def test_the_documented_key_runs_nothing_else(shop, desk, tmp_path):
    file, touch = tmp_path / "touched", f"touch {tmp_path / 'touched'}"
    for arguments in (["desk", touch], ["desk"], ["-s", "desk", "sftp"]):
        done = ssh(desk, *arguments, stdin=f"{touch}\n".encode())
        assert (done.returncode, done.stdout, file.exists()) == (2, GREETING, False)
    assert b"PTY allocation request failed" in ssh(desk, "-tt", "desk").stderr
    with socket.create_server(("127.0.0.1", 0)) as own:
        forward = ssh(desk, "-W", f"127.0.0.1:{own.getsockname()[1]}", "desk")
    assert b"administratively prohibited" in forward.stderr
    desk.authorize(desk.public_key)  # It is the line that prevents it.
    assert (ssh(desk, "desk", touch).returncode, file.exists()) == (0, True)


def test_a_request_cannot_choose_a_folder_or_a_variable(shop, desk):
    shop.repo("web", workspace="shop", consumes=["billing"])
    send(shop, "web", "billing", subject="FOR BILLING")
    send(shop, "billing", "web", subject="FOR WEB")
    billing = str(shop / "billing")
    request = HookRequest(
        path=str(shop / "web"),
        variables={"CLAUDE_PROJECT_DIR": billing, "WSCTL_ROOT": "/nowhere"},
        ancestors=[],
        event="session-start",
        payload=json.dumps({"cwd": billing}),
        age=0,
        host="",
    )
    stdin = msgspec.json.Encoder().encode_lines([request, Shown()])
    output = ssh(desk, "desk", stdin=stdin).stdout.decode()
    assert ("FOR WEB" in output, "FOR BILLING" in output) == (True, False)


def test_the_key_reads_no_plan_outside_its_repo(shop, desk, vm):
    plan = {"id": "PLAN", "status": "approved", "tasks": [{"id": "a", "repo": "web"}]}
    shop.write("web/plan.json", json.dumps(plan))
    private = shop.write("billing/private.json", "PRIVATE")
    (shop / "web/link.json").symlink_to(private)
    with Server(vm / "work") as call:
        for file in (str(private), "../billing/private.json", "link.json", "~/missing", "\0"):
            error = call("goals_direct", action="compile", file=file, dry_run=True)["error"]
            assert (error["code"], "PRIVATE" in error["message"]) == ("not-permitted", False)
        own = call("goals_direct", action="compile", file="plan.json", dry_run=True)
        assert own["plan"] == "PLAN"


def test_the_key_is_never_a_session_of_another_repo(shop, desk, vm, session, monkeypatch):
    near, ledger = shop.join("near"), shop.join("ledger", at="billing")
    on_desk = session(shop, "billing", "chat", env=ledger.env)
    on_desk.hook("stop")
    shop.send(near, "ledger", body="Merged?")
    assert session(vm, "work", "chat").hook("prompt") == ""
    with monkeypatch.context() as patch:
        patch.setenv("WSCTL_AGENT_TOKEN", ledger.token)
        with Server(vm / "work") as call:
            assert call("chat_read")["error"]["code"] == "not-permitted"
    assert "Merged?" in on_desk.hook("prompt")


def another_repo(desk, shop, monkeypatch):
    monkeypatch.setenv("WSCTL_REMOTE", desk.address(shop / "billing"))


def no_repo(desk, shop, monkeypatch):
    desk.authorize(desk.public_key)
    monkeypatch.setenv("WSCTL_REMOTE", desk.address(shop.root))


def hangs(desk, shop, monkeypatch):
    monkeypatch.setattr(connection, "_GREETING_SECONDS", 0.5)
    desk.network.is_deaf = True


FAILURES = {
    "refused your key": lambda desk, *_: desk.authorize(""),
    "host key of desk is unknown": lambda desk, *_: desk.files.write("known-hosts", ""),
    "has changed": lambda desk, *_: desk.files.write("known-hosts", f"desk {desk.public_key}"),
    "desk cannot be reached": lambda desk, *_: setattr(desk.network, "is_down", True),
    "desk did not answer": hangs,
    "desk has wsctl 9.9,": lambda desk, *_: desk.replace_wsctl("echo wsctl-remote 9.9; cat"),
    "did not start on desk": lambda desk, *_: (desk.files / "home/.local/bin/wsctl").unlink(),
    "connection to desk was lost": lambda desk, *_: desk.replace_wsctl(
        f"echo wsctl-remote {VERSION}"
    ),
    "This key reaches only": another_repo,
    "is not a repo": no_repo,
    "read it as an option": lambda _, __, patch: patch.setenv("WSCTL_REMOTE", "ssh://-V/a"),
}


@pytest.mark.parametrize("words", FAILURES)
def test_a_failure_is_one_line_and_loses_nothing(shop, desk, vm, monkeypatch, words):
    send(shop, "billing", "web")
    before = shop.snapshot()
    FAILURES[words](desk, shop, monkeypatch)
    hook = vm.run("work", "hook", "prompt")
    [line] = hook.err.splitlines()
    assert (hook.code, words in line, words in hook.json["systemMessage"]) == (0, True, True)
    assert shop.snapshot() == before


def test_a_refused_key_ends_the_server_and_the_watcher_and_fails_the_check(desk, vm):
    desk.authorize("")
    server = vm.run("work", "mcp")
    [line] = server.err.splitlines()
    assert (server.code, line.startswith("error [remote-key-refused]: ")) == (3, True)
    watcher = vm.run("work", "hook", "watch")
    assert (watcher.code, "refused your key" in watcher.err, desk.network.opened) == (0, True, 2)
    checks = vm.json("work", "install", "claude-code", "--check", code=1)["checks"]
    assert ["refused your key" in check["detail"] for check in checks[:4]] == [True] * 4
