"""Workspace sessions in real hosts: identity, direct messages and sandboxes."""

import pytest

from tests.real_hosts.model import Call, Shell


@pytest.fixture
def shop(lab):
    lab.tree.write("wsctl.toml", '[workspaces.shop]\nsubstrate = "embedded"\n')
    lab.repos("api", "web", workspace="shop", config={"agents": {"messaging": True}})
    return lab


def run_as(lab, name, host, repo, *options):
    return lab.start(host, repo, *options, launcher=("wsctl", "agents", "run", name, "--"))


def message(lab, to, body):
    env = {"WSCTL_AGENT_TOKEN": lab.wsctl("api", "agents", "join", "sender")["token"]}
    return lab.wsctl("api", "agents", "send", to, "--body", body, env=env)["results"][0]


def presence(lab, name):
    listed = lab.wsctl("api", "agents", "list")["sessions"]
    return [session["presence"] for session in listed if session["agent"] == name]


@pytest.mark.parametrize("host", ["claude-code", "codex", "opencode"])
def test_a_direct_message_wakes_through_the_watcher(shop, model, host):
    shop.wsctl("web", "install", host, "--wake", "--allow")
    model.on("direct message #", Call("chat_read"))
    run_as(shop, "ann", host, "web").turn("Hello")
    assert message(shop, "ann", "SECRET")["outcome"] in ("delivered", "queued")
    shop.wait_for(lambda: any("SECRET" in result for result in model.results()), "the read")
    assert not model.saw("SECRET")


def test_each_codex_is_itself_also_after_a_resume(shop, model):
    shop.wsctl(".", "install", "codex", "--all")
    model.on("Who", Call("agents_policy"))
    run_as(shop, "bob", "codex", "api").turn("Hello")
    dan = run_as(shop, "dan", "codex", "web")
    dan.turn("Who are you?")
    assert model.saw("You are dan-alpha")
    assert "dan" in model.results()[-1]
    dan.close()
    shop.wait_for(lambda: presence(shop, "dan") == ["gone"])
    run_as(shop, "dan", "codex", "web", "resume", "--last").turn("Who now?")
    assert model.saw("You are dan-beta")
    assert "bob" not in model.results()[-1]


def test_a_paste_is_announced_once_and_attaches_no_file(shop, model):
    shop.wsctl("web", "install", "claude-code")
    shop.tree.write("outside.txt", "CANARY")
    pane = run_as(shop, "ann", "claude-code", "web")
    assert presence(shop, "ann") == ["idle"]
    pane.turn("Hello")
    shop.wait_for(lambda: presence(shop, "ann") == ["idle"])
    assert message(shop, "ann", "see @../outside.txt ok")["outcome"] == "delivered"
    shop.wait_for(lambda: model.saw("outside.txt"))
    assert "CANARY" not in str(model.exchanges[-1].request)
    assert not model.saw("new direct message|unread event")


def test_the_sandbox_of_codex_can_read_and_a_write_names_the_tool(shop, model):
    shop.wsctl("web", "install", "codex")
    model.on("Look", Shell("wsctl agents list"), Shell("wsctl agents reply 1 --body hi"))
    run_as(shop, "bob", "codex", "web").turn("Look")
    listing, refusal = model.results()[-2:]
    assert "bob-alpha" in listing
    assert "agents_reply" in refusal


@pytest.mark.parametrize("is_joined", [True, False])
def test_gemini_gets_the_briefing_the_skill_and_approved_tools(shop, model, is_joined):
    shop.wsctl("web", "install", "gemini", "--allow")
    shop.trust("web")
    shop.wsctl("api", "messages", "send", "--to", "web", "-s", "SUBJECT", "--body", "b")
    model.on("Join", Call("agents_join"))
    pane = run_as(shop, "gem", "gemini", "web") if is_joined else shop.start("gemini", "web")
    pane.turn("Join")
    assert model.saw("api:REQ-001")
    assert ("gem-alpha" if is_joined else "web-alpha") in model.results()[-1]
    assert "Ask another repo on this machine" in str(model.exchanges[-1].request)


def test_codex_runs_the_hooks_in_a_worktree(lab, model):
    lab.repos("api", "web")
    lab.tree.git("web", "worktree", "add", "-q", "../web-fix")
    lab.wsctl("web-fix", "install", "codex")
    lab.wsctl("api", "messages", "send", "--to", "web", "-s", "SUBJECT", "--body", "b")
    lab.start("codex", "web-fix").turn("Hello")
    assert model.saw("api:REQ-001")
    assert "wsctl/SKILL.md" in str(model.exchanges[-1].request)
