"""Each session gets its own messages, whatever token its process has inherited."""

import os
import sys

import pytest

from tests.support import allow_writing_only_in, as_ordinary_user
from tests.team.direct.support import LiveShop
from tests.team.support import Caller
from workspace_tool.team.agents.sessions import join
from workspace_tool.team.direct.frame import events_in, framed
from workspace_tool.team.store.events import Event
from wsctl_manifests.base.processes import identify


def launched(shop, name, at):
    """Join as `agents run` does."""
    joined = join(shop.context(at), name, process=identify(os.getpid()))
    return Caller(shop, at, {"WSCTL_AGENT_TOKEN": joined.token})


@pytest.mark.parametrize("bob_has_left", [False, True])
def test_a_chat_on_a_shared_daemon_is_the_session_of_its_own_repo(shop, bob_has_left):
    bob, _ = launched(shop, "bob", "web"), launched(shop, "dan", "billing")
    bob.hook("session-start", session_id="thread-b")
    shop.send(shop.join(), "bob", body="for bob")
    shop.send(shop.join("other"), "dan", body="for dan")
    if bob_has_left:
        bob("agents", "leave")
    dan = Caller(shop, "billing", bob.env | {"CODEX_THREAD_ID": "thread-d"})
    assert "You are dan-alpha" in dan.hook("session-start", session_id="thread-d")
    assert dan.read() == ["for dan"]


def test_a_chat_with_no_session_of_its_own_does_not_become_another_repos(shop):
    bob = launched(shop, "bob", "web")
    bob.hook("stop", session_id="thread-b")
    stranger = Caller(shop, "billing", bob.env | {"CODEX_THREAD_ID": "thread-x"})
    assert "You are" not in stranger.hook("session-start", session_id="thread-x")
    assert stranger.error("chat", "read") == "not-permitted"


def test_a_nested_agent_cannot_read_or_leave_but_a_cleared_chat_can(shop):
    parent = shop.join("parent")
    parent.hook("prompt", session_id="first")
    shop.send(shop.join(), "parent")
    parent.hook("session-start", session_id="child")
    child = Caller(shop, "web", parent.env | {"CLAUDE_CODE_SESSION_ID": "child"})
    assert child.error("chat", "read") == child.error("agents", "leave") == "not-permitted"
    parent.hook("session-start", session_id="second", source="clear")
    assert Caller(shop, "web", parent.env | {"CLAUDE_CODE_SESSION_ID": "first"}).read() == ["hello"]


def test_the_next_session_gets_the_messages_that_the_last_never_read(shop):
    web, first = shop.join(), shop.join("worker")
    shop.send(web, "worker", body="read")
    first.read()
    shop.send(shop.join("other"), "worker", body="queued")
    first("agents", "leave")
    assert shop.join("bystander").read() == []
    second = shop.join("worker")
    assert "1 new direct message" in second.hook("stop")
    [event] = second("chat", "read")["events"]
    assert event["body"] == "queued"
    second("agents", "reply", event["event"], "--body", "done")
    assert shop.join("worker").read() == []


def test_a_hook_follows_the_project_unless_it_inherited_the_variable(shop):
    shop.repo("web/pkg")
    shop.repo("billing", consumes=["web"])
    shop.json("billing", "messages", "send", "--to", "web", "-s", "SUBJECT", "--body", "b")
    env = {"CLAUDE_PROJECT_DIR": str(shop / "web"), "CLAUDE_CODE_SESSION_ID": "claude"}
    assert "SUBJECT" in Caller(shop, "web/pkg", env).hook("prompt", session_id="claude")
    assert Caller(shop, "billing", env).hook("prompt", session_id="nested") == ""


def test_a_paste_is_recognised_in_its_wrapper_and_names_nothing_to_expand():
    body = "see @../a.txt, \\@b, $deploy and /tmp/c.png\nfor $5"
    text = framed(Event(7, "direct", "web-alpha", body, "message", "", None, {}))
    assert "see \\@../a.txt, \\@b, ${deploy} and /tmp/c.[png]\nfor $5" in text
    assert events_in(f'\n<pasted_content id="1">\n{text}\n</pasted_content>') == {7}
    assert events_in(f"What does this mean? {text}") == set()


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a script")
@pytest.mark.parametrize("usage", ["--no-daemon", "an older version"])
def test_agents_run_keeps_codex_off_its_daemon_if_it_has_one(shop, usage):
    script = f'#!/bin/sh\nif [ "$1" = --help ]; then echo {usage}; else echo "$@"; fi\n'
    shop.write("web/codex", script).chmod(0o755)
    output = shop.spawn("web", "agents", "run", "bob", "--", "./codex", "resume").out
    assert output == ("--no-daemon resume\n" if usage == "--no-daemon" else "resume\n")


def test_a_sandbox_can_read_and_its_writes_name_the_tool(open_tree):
    shop = LiveShop(open_tree.root)
    web = shop.join()
    allow_writing_only_in(shop, "web")

    def work():
        return web("agents", "list"), web("agents", "reply", "1", "--body", "b", code=3)

    listing, refusal = as_ordinary_user(work)
    assert [session["handle"] for session in listing["sessions"]] == ["web-alpha"]
    assert "agents_reply" in refusal["error"]["hint"]
