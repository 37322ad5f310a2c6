"""Each host works with the files that `install` writes."""

import pytest

from tests.real_hosts.hosts import HOSTS
from tests.real_hosts.model import Call, Shell

SEND = Call("messages_send", to="web", subject="From the model", body="Please.")


def subjects(lab, repo):
    return [message["subject"] for message in lab.wsctl(repo, "messages", "check")["messages"]]


@pytest.mark.parametrize("host", HOSTS)
def test_a_headless_host_runs_a_scripted_turn(lab, model, host):
    lab.repos("api")
    lab.trust("api")
    model.on("Where are you", Shell("pwd"))
    outcome = lab.headless(host, "api", "Where are you?")
    assert outcome.code == 0, outcome
    assert model.saw("Where are you", host)
    if host != "gemini":  # It has no shell tool unless the user allows one.
        assert str(lab.tree / "api") in model.results(host)[-1]


@pytest.mark.parametrize("host", ["claude-code", "codex", "opencode"])
def test_an_interactive_host_sends_a_request(lab, model, host):
    lab.repos("api", "web")
    lab.wsctl("api", "install", host)
    lab.tree.write("api/.claude/settings.local.json", {"permissions": {"allow": ["mcp__wsctl"]}})
    model.on("Ask web", SEND)
    lab.start(host, "api").turn("Ask web")
    assert subjects(lab, "web") == ["From the model"]


def test_gemini_runs_in_a_pane(lab, model):
    lab.repos("api")
    lab.start("gemini", "api").turn("Hello there")
    assert model.saw("Hello there", "gemini")
