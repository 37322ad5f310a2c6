"""Input that is too large, or never ends."""

import json
import os
import subprocess
import threading

import pytest

from tests.support import WSCTL, needs_posix
from workspace_tool.hooks.payload import MAX_STDIN_BYTES
from workspace_tool.mcp_server.host_lines import MAX_MESSAGE_BYTES
from workspace_tool.messages.storage.filenames import MAX_PACKAGE_BYTES

pytestmark = pytest.mark.slow

SEND = ("messages", "send", "--to", "b", "-s", "Subject")
posix = needs_posix("FIFOs and device files")


def test_a_hook_refuses_a_large_payload_and_still_announces_mail(pair):
    pair.json("a", *SEND, "--body", "text")
    outcome = pair.spawn("b", "hook", "prompt", stdin=b" " * (MAX_STDIN_BYTES + 1))
    assert (outcome.code, "1 new message" in outcome.out) == (0, True)
    assert "stdin: it is larger than the limit of 16 MiB" in outcome.err


def test_a_hook_does_not_read_a_large_package(pair):
    pair.json("a", *SEND, "--body", "text")
    [package] = (pair / "b/.prd_plugin/inbox").rglob("*.json")
    package.write_bytes(package.read_bytes() + b" " * MAX_PACKAGE_BYTES)
    outcome = pair.spawn("b", "hook", "prompt", stdin=json.dumps({"session_id": "s"}))
    assert ("1 new message" in outcome.out, "Subject" in outcome.out) == (True, False)


def test_the_mcp_server_answers_a_message_that_exceeds_the_limit_and_goes_on(pair):
    large = {"arguments": {"id": "inner", "body": "x" * (MAX_MESSAGE_BYTES + 2**21), "id2": 0}}
    call = {"jsonrpc": "2.0", "method": "tools/call", "params": large}
    nested_id = {**call, "params": {"body": "x" * MAX_MESSAGE_BYTES, "id": "inner"}}
    messages = [{"id": 7, **call}, {**call, "id": "last"}, nested_id]
    lines = [*map(json.dumps, messages), "x" * MAX_MESSAGE_BYTES]
    lines.append(json.dumps({"jsonrpc": "2.0", "id": 8, "method": "ping"}))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*WSCTL, "mcp"], cwd=pair / "a", **pipes) as server:
        watchdog = threading.Timer(60, server.kill)
        watchdog.start()
        answers = []
        for line in lines:
            print(line, file=server.stdin, flush=True)
            answers.append(json.loads(server.stdout.readline()))
        watchdog.cancel()
    assert [answer["id"] for answer in answers] == [7, "last", None, None, 8]
    error = {"code": -32600, "message": "The message is larger than the limit of 32 MiB."}
    assert [answer.get("error") for answer in answers] == [error] * 4 + [None]
    assert server.returncode == 0


@posix
def test_a_body_from_an_endless_device_is_refused_by_name(pair):
    error = pair.json("a", *SEND, "--body-file", "/dev/zero", code=2)["error"]
    assert error["message"] == "The body in /dev/zero is larger than the limit of 1,048,576 bytes."


@posix
def test_a_body_can_come_from_a_fifo(pair):
    os.mkfifo(fifo := pair / "fifo")
    threading.Timer(0.2, fifo.write_text, ["piped text"]).start()
    pair.json("a", *SEND, "--body-file", fifo)
    assert "piped text" in pair.run("b", "messages", "show", "REQ-001").out


@posix
def test_a_fifo_without_a_writer_is_refused(pair, monkeypatch):
    monkeypatch.setattr("wsctl_manifests.base.bounded._WRITER_TIMEOUT_SECONDS", 0)
    os.mkfifo(fifo := pair / "fifo")
    assert (
        "nothing writes" in pair.json("a", *SEND, "--body-file", fifo, code=2)["error"]["message"]
    )


@posix
def test_the_mcp_server_ends_at_a_line_that_never_does(pair):
    with open("/dev/zero", "rb") as endless:
        done = subprocess.run([*WSCTL, "mcp"], cwd=pair / "a", stdin=endless, capture_output=True)
    assert done.returncode == 5
    assert "larger than the limit of 256 MiB" in " ".join(done.stderr.decode().split())
