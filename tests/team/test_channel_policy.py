"""`listening` and `reply` for one channel."""

import json

import pytest

from tests.support import codes
from tests.team.support import TREE_FILE
from workspace_tool import Tree
from workspace_tool.team.model.channels import KINDS, ROLES

OFF = {"listening": False, "reply": False}


def post(caller, channel, body="@tamsin hello", code=0):
    role = ["--role", "observer"] * (channel == "cases")
    return caller.post(body, "--kind", KINDS[channel], *role, code=code)


def decisions(shop, channel):
    policy = shop.anonymous("agents", "policy", "tamsin")
    found = policy if channel == "lobby" else policy["channels"][channel]
    return {(found[switch]["effective"], found[switch]["source"]) for switch in OFF}


@pytest.mark.parametrize("channel", ROLES)
def test_each_level_overrules_those_below_it(shop, channel):
    def level(value):
        return {"channels": {channel: dict.fromkeys(OFF, value)}}

    def expect(is_on, source):
        assert decisions(shop, channel) == {(is_on, source)}
        assert post(shop.operator, channel)["recipients"] == [tamsin.handle] * is_on
        post(tamsin, channel, "hello", code=0 if is_on else 3)

    tamsin = shop.join("tamsin", "observer")
    override = ("agents", "set", "tamsin", "--channel", channel)
    shop.configure(defaults=level(True))
    expect(True, "repo")
    table = f"[workspaces.shop.defaults.channels.{channel}]\nlistening = false\nreply = false\n"
    shop.write("wsctl.toml", TREE_FILE + table)
    expect(False, "workspace")
    shop.configure(profiles={"observer": level(True)})
    expect(True, "profile:observer")
    profiles = {"observer": level(True), "tamsin": level(False)}
    shop.configure(profiles=profiles)
    expect(False, "profile:tamsin")
    assert shop.operator.error(*override, "--reply") == "not-overridable"
    shop.configure(profiles=profiles, overridable=list(OFF))
    shop.operator(*override, "--listening", "--reply")
    expect(True, "override")
    shop.operator("agents", "suspend", "tamsin")
    assert post(shop.operator, channel)["recipients"] == []
    assert post(tamsin, channel, code=3)["error"]["code"] == "agent-disabled"


@pytest.mark.parametrize("muted", ["lobby", "decisions"])
def test_an_override_changes_no_other_channel(shop, muted):
    tamsin = shop.join("tamsin", "observer")
    policy = shop.operator(
        "agents", "set", "tamsin", "--channel", muted, "--no-listening", "--no-reply"
    )
    assert set(policy["channels"]) == {muted} - {"lobby"}
    for channel in ROLES:
        post(shop.operator, channel, f"@tamsin {channel}")
        post(tamsin, channel, "hello", code=3 if channel == muted else 0)
    assert tamsin.read() == [f"@tamsin {channel}" for channel in ROLES if channel != muted]


def test_a_summary_replaces_what_was_missed_in_that_channel(shop):
    tamsin = shop.join("tamsin")
    unread = post(shop.operator, "decisions", "unread")["event"]
    for channel in ("decisions", "facts"):
        shop.operator("agents", "set", "tamsin", "--channel", channel, "--no-listening")
    assert post(shop.operator, "decisions")["skipped"][0]["reason"] == "not-listening"
    post(shop.operator, "facts")
    post(shop.operator, "lobby", "kept")
    shop.operator("agents", "reset", "tamsin", "--channel", "decisions")
    assert decisions(shop, "facts") == {(False, "override"), (True, "built-in")}
    shop.operator("agents", "reset", "tamsin")
    kept, first, second = tamsin.read()
    assert kept == "kept"
    assert f"meanwhile: 2 in decisions. To read it: `wsctl chat log --since {unread - 1}`" in first
    assert "meanwhile: 1 in facts." in second
    history = shop.anonymous("agents", "history", "tamsin")["events"]
    assert "set listening off in decisions" in history[1]["body"]


def test_a_summary_covers_a_channel_that_was_turned_on_while_disabled(shop):
    tamsin = shop.join("tamsin")
    shop.operator("agents", "set", "tamsin", "--channel", "decisions", "--no-listening")
    post(shop.operator, "decisions")
    shop.operator("agents", "set", "tamsin", "--disabled")
    post(shop.operator, "decisions")
    shop.operator("agents", "set", "tamsin", "--channel", "decisions", "--listening")
    shop.operator("agents", "reset", "tamsin", "--channel", "lobby")
    assert tamsin.read() == []
    shop.operator("agents", "set", "tamsin", "--enabled")
    [summary] = tamsin.read()
    assert "meanwhile: 2 in decisions." in summary


def test_assigned_work_arrives_and_finishes_with_every_channel_off(shop):
    shop.configure(defaults={"channels": dict.fromkeys(ROLES, OFF)})
    tamsin = shop.join("tamsin")
    shop.write("plan.json", {"id": "P", "status": "approved", "repo": "web", "tasks": {"id": "t"}})
    shop.operator("goals", "compile", "../plan.json")
    shop.operator("goals", "assign", "t", "--to", "tamsin")
    assert "P/t" in tamsin.read()[-1]
    tamsin("goals", "claim")
    assert tamsin("goals", "complete", "t")["state"] == "done"


def test_an_override_is_persisted_and_reaches_the_contract(shop):
    shop.join("tamsin")
    shop.operator("agents", "set", "tamsin", "--channel", "Work_Log", "--no-reply")
    assert "profile_channels" not in shop.anonymous("contract", "export")["policy"]["repos"]["web"]
    proposal = shop.operator("agents", "persist", "tamsin")
    shop.operator("agents", "persist", "tamsin", "--apply", proposal["digest"])
    channels = {"work-log": {"reply": False}}
    saved = json.loads((shop / "web/.prd_plugin/config.json").read_bytes())
    assert saved["agents"]["profiles"] == {"tamsin": {"channels": channels}}
    shown = shop.anonymous("agents", "policy", "tamsin")["channels"]["work-log"]
    assert (shown["override"], shown["reply"]["source"]) == ({}, "profile:tamsin")
    assert "reply in work-log" in shop.anonymous.text("agents", "policy", "tamsin")
    contract = shop.anonymous("contract", "export")
    assert contract["policy"]["repos"]["web"]["profile_channels"] == {"tamsin": channels}
    shop.write("contract.json", contract)
    assert shop.anonymous("contract", "check", str(shop / "contract.json"))["matches"]


@pytest.mark.parametrize(
    ("table", "source"),
    [
        ("workspaces.shop.defaults", "workspace"),
        ("agents.defaults", "repo"),
        ("agents.profiles.tamsin", "profile:tamsin"),
    ],
)
def test_config_sets_a_channels_switch(shop, table, source):
    shop.join("tamsin")
    key = f"{table}.channels.facts.reply"
    shop.operator("config", "set", key, "false")
    assert decisions(shop, "facts") == {(True, "built-in"), (False, source)}
    unknown = key.replace("facts", "fcats")
    assert shop.operator.error("config", "set", unknown, "false", code=2) == "channel-unknown"
    shop.operator("config", "unset", key)
    assert shop.anonymous("agents", "policy", "tamsin")["channels"] == {}


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ("--channel decsions --no-reply", "channel-unknown"),
        ("--channel goals --no-listening", "channel-unknown"),
        ("--channel facts --disabled", "usage"),
        ("--channel facts", "usage"),
        ("--channel facts --channel cases --no-reply", "usage"),
    ],
)
def test_a_bad_override_is_refused(shop, options, code):
    assert shop.operator.error("agents", "set", "web", *options.split(), code=2) == code


@pytest.mark.parametrize(
    "defaults",
    [{"channels": {"fcats": OFF}}, {"channels": {"facts": {"enabled": False}}}, {"facts": OFF}],
)
def test_a_bad_channel_in_the_config_keeps_the_last_valid_policy(shop, defaults):
    shop.configure(defaults={"channels": {"facts": OFF}})
    shop.join("tamsin")
    shop.configure(defaults=defaults)
    assert set(codes(shop.anonymous("agents", "policy", "tamsin"))) == {"policy-invalid"}
    assert decisions(shop, "facts") == {(False, "repo")}


@pytest.mark.parametrize(
    ("key", "code"),
    [
        ("channels.facts.reply", "setting-unknown"),
        ("defaults.channels.facts.enabled", "setting-unknown"),
        ("defaults.channels.facts", "setting-unknown"),
        ("channels.fcats", "channel-unknown"),
    ],
)
def test_a_mistyped_switch_is_not_saved_as_a_title(shop, key, code):
    assert shop.operator.error("config", "set", f"workspaces.shop.{key}", "false", code=2) == code
    assert (shop / "wsctl.toml").read_text() == TREE_FILE
    shop.operator("config", "set", "workspaces.shop.channels.facts", "Findings")


def test_joining_and_the_list_show_a_channels_limits(shop):
    shop.configure(defaults={"reply": False, "channels": {"facts": {"listening": False}}})
    for command in ("join", "list"):
        shown = " ".join(shop.anonymous.text("agents", command).split())
        assert "reply off; listening off in facts" in shown
    [session] = shop.anonymous("agents", "list")["sessions"]
    assert session["channels"] == {"facts": {"listening": False}}


def test_persist_takes_effect_where_a_profile_names_the_lobby(shop):
    shop.configure(profiles={"tamsin": {"channels": {"lobby": OFF}}}, overridable=["reply"])
    shop.join("tamsin")
    shop.operator("agents", "set", "tamsin", "--reply")
    digest = shop.operator("agents", "persist", "tamsin")["digest"]
    shop.operator("agents", "persist", "tamsin", "--apply", digest)
    assert decisions(shop, "lobby") == {(False, "profile:tamsin"), (True, "profile:tamsin")}


def test_an_orchestrator_cannot_unmute_itself_in_a_channel(shop):
    lead = shop.join("lead", "orchestrator")
    shop.operator("agents", "set", "lead", "--channel", "facts", "--no-reply")
    assert lead.error("agents", "set", "lead", "--channel", "facts", "--reply") == "not-permitted"
    assert lead.error("agents", "reset", "lead") == "not-permitted"


def test_mcp_and_python_take_a_channel(shop):
    shop.join("tamsin")
    lead = shop.join("lead", "orchestrator")
    with shop.server("web", lead.env) as call:
        call("agents_set", name="tamsin", channel="facts", **OFF)
    assert decisions(shop, "facts") == {(False, "override")}
    workspace = Tree.open(shop.root).repo("web").workspace(lead.token)
    workspace.set_policy("tamsin", channel="cases", reply=False)
    assert list(workspace.reset_policy("tamsin", channel="facts").channels) == ["cases"]
