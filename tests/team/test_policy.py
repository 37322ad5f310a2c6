import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support import codes
from tests.team.support import TREE_FILE
from workspace_tool.team.model.policy import SWITCHES, decide

switches = st.dictionaries(st.sampled_from(SWITCHES), st.booleans())
level = st.lists(switches, max_size=3)


@settings(max_examples=300)
@given(st.booleans(), switches, level, level, st.sets(st.sampled_from(SWITCHES)))
@example(True, {"enabled": True}, [], [], {"enabled"})
def test_highest_level_that_sets_a_switch_wins(suspended, override, profiles, defaults, loosened):
    def run(order):
        return decide(
            suspended=suspended,
            override=override,
            profiles=[(f"p{n}", said) for n, said in enumerate(profiles)][::order],
            defaults=[(f"d{n}", said) for n, said in enumerate(defaults)][::order],
            overridable=loosened,
        )

    assert run(1) == run(-1)
    for switch, decision in run(1).items():
        from_files = [
            [said[switch] for said in rank if switch in said] for rank in (profiles, defaults)
        ]
        counts = switch in override and (not override[switch] or switch in loosened)
        ranks = [
            [False] if suspended and switch == "enabled" else [],
            [override[switch]] if counts else [],
            *from_files,
        ]
        assert decision.effective == all(next(filter(None, ranks), []))
        assert decision.configured == all(next(filter(None, from_files), []))


def test_each_switch_reports_its_source(shop):
    shop.write("wsctl.toml", TREE_FILE + "defaults = {listening = false, reply = true}\n")
    shop.configure(defaults={"listening": True}, profiles={"Observer": {"reply": False}})
    shop.join("tamsin", "observer")
    policy = shop.operator("agents", "set", "tamsin", "--disabled")
    assert [policy[switch] for switch in SWITCHES] == [
        {"configured": True, "effective": False, "source": "override"},
        {"configured": False, "effective": False, "source": "workspace"},
        {"configured": False, "effective": False, "source": "profile:observer"},
    ]
    assert "Its posts in the lobby are refused." in shop.anonymous.text(
        "agents", "policy", "tamsin"
    )


def test_an_override_loosens_only_while_the_repo_allows_it(shop):
    shop.configure(defaults={"reply": False})
    assert shop.operator.error("agents", "set", "web", "--reply") == "not-overridable"
    shop.configure(defaults={"reply": False}, overridable="reply")
    shop.operator("agents", "set", "web", "--reply")
    web = shop.join()
    web.post("allowed")
    shop.configure(defaults={"reply": False})
    assert web.post("no longer", code=3)["error"]["code"] == "agent-muted"
    assert shop.operator.error("agents", "persist", "web", code=4) == "override-missing"


def test_only_resume_lifts_a_suspension(shop):
    shop.configure(overridable=["enabled"])
    shop.join("tamsin")
    shop.operator("agents", "suspend", "tamsin", "--reason", "looping")
    shop.operator("agents", "set", "tamsin", "--enabled")
    shop.operator("agents", "reset", "tamsin")
    assert shop.join("tamsin").post("back?", code=3)["error"]["code"] == "agent-disabled"
    shop.operator("agents", "resume", "tamsin")
    assert shop.switches("tamsin") == (True, True, True)
    history = shop.anonymous("agents", "history", "tamsin")["events"][1:]
    assert [(e["kind"], e["from"], e["data"]["reason"]) for e in history] == [
        ("agent-suspended", "operator", "looping"),
        ("policy-set", "operator", ""),
        ("policy-reset", "operator", ""),
        ("agent-resumed", "operator", ""),
    ]


@pytest.mark.parametrize("verb", [("set", "--reply"), ("reset",), ("suspend",), ("resume",)])
def test_only_the_operator_and_orchestrators_change_policy(shop, verb):
    worker, lead = shop.join("tamsin"), shop.join("lead", "orchestrator")
    command = ("agents", verb[0], "tamsin", *verb[1:])
    assert shop.anonymous.error(*command) == "unverified"
    worker.env["WSCTL_OPERATOR"] = "1"
    assert worker.error(*command) == "not-permitted"
    lead(*command)
    shop.operator("agents", "suspend", "lead")
    assert lead.error(*command) == "agent-disabled"


def test_an_orchestrator_cannot_unmute_itself_or_change_roles(shop):
    lead = shop.join("lead", "orchestrator")
    shop.operator("agents", "set", "lead", "--no-reply")
    assert lead.error("agents", "set", "lead", "--reply") == "not-permitted"
    assert lead.error("agents", "reset", "lead") == "not-permitted"
    assert lead.error("agents", "set", "web", "--role", "orchestrator") == "not-permitted"
    assert shop.switches("lead") == (True, True, False)


@pytest.mark.parametrize(
    "broken",
    [
        '{"agents": {"defaults": {"rep',
        "",
        {"agents": {"defaults": {"reply": "maybe"}}},
        {"agents": {"defaults": {"replies": False}}},
        {"agents": {"default": {"reply": False}}},
        {"agnets": {"defaults": {"reply": False}}},
        {"agents": {"overridable": ["everything"]}},
        {"agents": 7},
    ],
)
def test_invalid_policy_never_grants_more(shop, broken):
    shop.configure(defaults={"reply": False})
    shop.write("billing/.prd_plugin/config.json", broken)
    web = shop.join()
    shop.write("web/.prd_plugin/config.json", broken)
    assert web.post("now?", code=3)["error"]["code"] == "agent-muted"
    assert shop.switches("web") == (True, True, False)
    assert shop.switches("billing") == (False, False, False)
    findings = web("agents", "policy")["findings"]
    assert {(f["repo"], f["severity"]) for f in findings} == {
        ("web", "error"),
        ("billing", "error"),
    }


def test_another_tools_similar_key_is_not_policy(shop):
    shop.write("web/.prd_plugin/config.json", {"subagents": {"limit": 3}})
    assert shop.switches("web") == (True, True, True)


def test_invalid_manifest_or_tree_file_never_grants_more(shop):
    shop.write("wsctl.toml", TREE_FILE + "defaults.listening = false\n")
    shop.configure("billing", defaults={"reply": False})
    shop.join(at="billing")
    shop.write("billing/.prd_plugin/services.json", "{")
    shop.write("wsctl.toml", TREE_FILE + "defaults.listenning = false\n")
    assert shop.switches("billing") == (True, False, False)
    shop.write("wsctl.toml", TREE_FILE + "defaults.listening = \n")
    assert shop.operator.error("chat", "post", "--body", "x", code=2) == "settings-invalid"


def test_environment_variables_do_not_change_policy(shop, tmp_path):
    shop.write("wsctl.toml", TREE_FILE + "defaults.reply = false\n")
    web = shop.join()
    web.env |= {"WSCTL_WORKSPACES__SHOP__DEFAULTS__REPLY": "true", "WSCTL_ROOT": str(tmp_path)}
    assert web.post("now?", code=3)["error"]["code"] == "agent-muted"


def test_agents_follow_a_renamed_repo_and_stop_when_it_leaves(shop):
    shop.join("tamsin", at="billing")
    shop.repo("billing", "invoices", workspace="shop")
    assert shop.anonymous("agents", "policy", "tamsin")["repo"] == "invoices"
    shop.repo("billing", "invoices", workspace="finance")
    assert shop.operator.post("hi")["skipped"] == [{"handle": "tamsin-alpha", "reason": "disabled"}]


def test_two_members_with_one_id_do_not_share_the_looser_policy(shop):
    shop.configure(defaults={"reply": False})
    shop.join()
    shop.repo("web-copy", "web", workspace="shop")
    assert shop.switches("web") == (True, True, False)
    assert "identity-duplicate" in codes(shop.anonymous("agents", "list"))


@pytest.mark.parametrize(
    ("off", "on"), [("--no-listening", "--listening"), ("--disabled", "--enabled")]
)
def test_reenabled_agent_gets_one_summary_and_no_backlog(shop, off, on):
    tamsin = shop.join("tamsin")
    for _ in range(10):
        shop.join("crowd")
    for _ in range(2):
        shop.operator("agents", "set", "tamsin", off)
        for number in range(3):
            shop.operator.post(f"@tamsin secret {number}")
        shop.operator("agents", "set", "tamsin", on)
    [summary] = tamsin.read()
    assert "3 in lobby" in summary
    assert "and 2 more" in summary
    assert "secret" not in summary
    since = summary.rpartition("--since ")[2].rstrip("`.")
    assert len(tamsin("chat", "log", "--since", since)["events"]) == 3


def test_summary_points_to_withdrawn_unread_posts(shop):
    tamsin = shop.join("tamsin")
    shop.operator.post("@tamsin please review")
    shop.operator("agents", "set", "tamsin", "--no-listening")
    shop.operator("agents", "reset", "tamsin")
    [summary] = tamsin.read()
    since = summary.rpartition("--since ")[2].rstrip("`.")
    [post] = tamsin("chat", "log", "--since", since)["events"]
    assert post["body"] == "@tamsin please review"


def test_persist_writes_only_the_proposal_that_was_seen(shop):
    config = shop.write("web/.prd_plugin/config.json", '{\r\n\t"other": 1\r\n}\r\n')
    shop.join("tamsin")
    shop.operator("agents", "set", "tamsin", "--no-reply")
    apply = ("agents", "persist", "tamsin", "--apply")
    stale = shop.anonymous("agents", "persist", "tamsin")["digest"]
    config.write_bytes(config.read_bytes().replace(b"1", b"2"))
    assert shop.operator.error(*apply, stale) == "proposal-stale"
    digest = shop.anonymous("agents", "persist", "tamsin")["digest"]
    assert shop.anonymous.error(*apply, digest) == "unverified"
    assert shop.join("lead", "orchestrator", at="billing").error(*apply, digest) == "not-permitted"
    assert b"tamsin" not in config.read_bytes()
    assert shop.operator(*apply, digest)["applied"]
    assert config.read_bytes().startswith(b'{\r\n\t"other": 2,\r\n\t"agents"')
    policy = shop.anonymous("agents", "policy", "tamsin")
    assert policy["reply"] == {"configured": False, "effective": False, "source": "profile:tamsin"}
