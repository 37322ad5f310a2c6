"""A real host on "another machine", which is a real `sshd` on loopback."""

import time

import pytest

from tests.real_hosts.model import Call
from tests.remote.support import Desk


@pytest.fixture
def desk(lab, tmp_path):
    desk = Desk(tmp_path / "desk")
    lab.env["PATH"] = f"{desk.bin}:{lab.env['PATH']}"
    yield desk
    desk.network.close()


def test_remote_claude_code_is_woken_once_for_a_request_and_a_direct_message(lab, model, desk):
    lab.tree.write("wsctl.toml", '[workspaces.shop]\nsubstrate = "embedded"\n')
    lab.repos("api", "web", workspace="shop", config={"agents": {"messaging": True}})
    desk.restrict_to(lab.tree / "web")
    lab.tree.write("../vm/README.md", "")
    address = desk.address(lab.tree / "web")
    lab.wsctl("../vm", "install", "claude-code", "--remote", address, "--wake", "--allow")
    ann = {"WSCTL_AGENT_TOKEN": lab.wsctl("api", "agents", "join", "ann")["token"]}
    model.on("Join", Call("agents_join", name="far"))
    model.on(
        r"\nrequest (\S+)",
        lambda match: (
            Call("messages_show", id=match[1]),
            Call("messages_reply", id=match[1], body="Here.", resolve="done"),
        ),
    )
    model.on(
        r"\ndirect message #(\d+)",
        lambda match: (Call("chat_read"), Call("agents_reply", event=int(match[1]), body="Yes.")),
    )

    def is_idle():
        sessions = lab.wsctl("api", "agents", "list")["sessions"]
        return ("far-alpha", "idle") in [(each["handle"], each["presence"]) for each in sessions]

    pane = lab.start("claude-code", "../vm")
    pane.turn("Join")
    lab.wait_for(is_idle, "the end of the first turn")
    lab.wsctl("api", "messages", "send", "--to", "web", "-s", "SUBJECT", "--body", "BODY")
    lab.wait_for(lambda: lab.wsctl("api", "messages", "sent")["requests"][0]["resolution"])
    lab.wait_for(is_idle, "the end of the second turn")
    lab.wsctl("api", "agents", "send", "far", "--body", "Merged?", env=ann)
    [reply] = lab.wait_for(lambda: lab.wsctl("api", "chat", "read", env=ann)["events"])
    assert (reply["from"], reply["body"]) == ("far-alpha", "Yes.")
    lab.wait_for(is_idle, "the end of the third turn")

    # The server and the watcher hold one connection each, and open no more.
    lab.wait_for(lambda: desk.network.open == 2, "the hooks to end")
    opened = desk.network.opened
    time.sleep(5)
    assert desk.network.opened == opened
    for item in ("api:REQ-001", "direct message"):
        assert sum(item in prompt for prompt in model.prompts()) == 1
    assert all(any(text in result for result in model.results()) for text in ("BODY", "Merged?"))
    pane.close()
    lab.wait_for(lambda: not desk.network.open, "the connections to close")
    assert lab.wsctl("api", "agents", "list")["sessions"][-1]["presence"] == "gone"
