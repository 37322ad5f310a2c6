"""What dispatch makes of a host's output. The events have the shapes that the real hosts print."""

import json
import os

import pytest

from tests.change.support import posix_only
from tests.hosts.dispatch.test_dispatch import statuses
from tests.support import codes
from workspace_tool.hosts.output import OutputReader
from workspace_tool.hosts.registry import HEADLESS_HOSTS


def claude(*blocks, **keys):
    return {"type": "assistant", "message": {"content": list(blocks)}, **keys}


def claude_says(text, **keys):
    return claude({"type": "text", "text": text}, **keys)


def codex_error(message):
    return {"type": "error", "message": message}


def opencode_error(status):
    details = {"message": "No.", "statusCode": status}
    return {"type": "error", "error": {"name": "APIError", "data": details}}


def gemini_says(text):
    return {"type": "message", "role": "assistant", "content": text, "delta": True}


def gemini_error(message):
    return {"type": "result", "status": "error", "error": {"message": message}}


RETRY = {"type": "system", "subtype": "api_retry", "error_status": 429, "error": "rate_limit"}


def read(host, events):
    reader = OutputReader(HEADLESS_HOSTS[host].events)
    lines = [event if isinstance(event, str) else json.dumps(event) for event in events]
    return [text for line in lines for text in reader.read(line)], reader.obstacle


@pytest.mark.parametrize(
    ("host", "events", "kind"),
    [
        ("claude-code", [claude_says("Credit is too low", error="billing_error")], "limit"),
        ("claude-code", [claude_says("Please run /login", error="authentication_failed")], "login"),
        ("claude-code", [RETRY], "limit"),
        ("claude-code", [RETRY, claude_says("Back again.")], None),
        ("claude-code", [claude_says("The rate limit of this API key is the bug.")], None),
        ("claude-code", [claude_says("Prompt is too long", error="invalid_request")], None),
        ("codex", [codex_error("You’ve hit your usage limit.")], "limit"),
        ("codex", [codex_error("unexpected status 401 Unauthorized")], "login"),
        ("codex", [codex_error("The input has 300,429 tokens")], None),
        ("opencode", [opencode_error(429)], "limit"),
        ("opencode", [opencode_error(401)], "login"),
        ("opencode", [opencode_error(400)], None),
        ("gemini", [gemini_error("[API Error: API key not valid.]")], "login"),
        ("gemini", ["Attempt 3 failed with status 429.", gemini_error("Cancelled.")], "limit"),
        ("gemini", [gemini_says("Attempt 3 failed with status 429.")], None),
    ],
)
def test_only_the_hosts_own_last_word_is_an_obstacle(host, events, kind):
    _, obstacle = read(host, events)
    assert (obstacle and obstacle.kind) == kind


def test_streamed_text_is_shown_in_whole_lines():
    events = [*map(gemini_says, ["On", "e\nTw", "o"]), {"type": "result", "status": "success"}]
    assert read("gemini", events)[0] == ["One", "Two"]


@pytest.fixture
def run_claude(tree):
    """Return a function that dispatches to a `claude` that prints events. Two repos have mail."""
    tree.repo("a", consumes=["b", "c"])
    for name in ("b", "c"):
        tree.repo(name)
        tree.json("a", "messages", "send", "--to", name, "-s", "Subject", "--body", "Body")

    def run(events, *options):
        file = tree.write("bin/events", "".join(f"{json.dumps(event)}\n" for event in events))
        tree.write("bin/claude", f"#!/bin/sh\ncat '{file}'\nexit 1\n").chmod(0o755)
        env = {"PATH": os.pathsep.join((str(file.parent), os.environ["PATH"]))}
        return tree.run(".", "dispatch", "--all", "--host", "claude-code", *options, env=env)

    return run


@posix_only
def test_a_limit_stops_the_dispatch_and_uses_no_try(run_claude):
    for _ in range(3):
        limit = claude_says("Resets at 5pm", error="rate_limit")
        outcome = run_claude([limit], "-j", "1", "--watch", "--json")
        assert (outcome.code, codes(outcome.json)) == (1, ["dispatch-stopped"])
        assert statuses(outcome.json) == [("b", "failed"), ("c", "skipped")]
    assert "usage limit: Resets at 5pm" in outcome.json["findings"][0]["message"]
    assert len(run_claude([], "--json").json["runs"]) == 4


@posix_only
@pytest.mark.parametrize("size", [5_000, 70_000, 300_000])
def test_the_terminal_gets_a_summary_of_long_events(run_claude, size):
    text = "x" * size
    result = {"type": "user", "message": {"content": [{"type": "tool_result", "content": text}]}}
    call = claude({"type": "tool_use", "name": "Write", "input": {"content": text}})
    outcome = run_claude([result, call, claude_says("Done.")], "--max-runs", "1")
    assert "b │ Done." in outcome.out
    assert len(outcome.out + outcome.err) < 1500
