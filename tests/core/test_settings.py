import pytest

from tests.support import codes


def shown(tree, **options):
    settings = tree.json(".", "config", "show", **options)["settings"]
    return {setting["key"]: (setting["value"], setting["source"]) for setting in settings}


def test_variables_override_the_file_which_overrides_the_defaults(tree):
    tree.write("wsctl.toml", '[scan]\nmax_depth = 2\n[workspaces.Shop]\nchat_hint = "x"\n')
    env = {"WSCTL_SCAN__EXCLUDE": "a/, b/", "WSCTL_WORKSPACES__SHOP__SUBSTRATE": "external"}
    found = shown(tree, env=env)
    assert found["scan.max_depth"] == (2, "wsctl.toml")
    assert found["scan.exclude"] == (["a/", "b/"], "WSCTL_SCAN__EXCLUDE")
    assert found["routing.require_mutual"] == (False, "default")
    assert found["workspaces.shop.substrate"][0] == "external"
    assert found["workspaces.shop.chat_hint"] == ("x", "wsctl.toml")


def test_the_file_is_read_as_people_save_it(tree):
    text = '[Routing]\r\nRequire-Mutual = "True"\r\nexternal = " stripe "\r\n'
    tree.write("wsctl.toml", text.encode("utf-16"))
    found = shown(tree)
    assert (found["routing.require_mutual"][0], found["routing.external"][0]) == (True, ["stripe"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[scan]\nmax_depth = 'deep'", "valid integer"),
        ("[scan]\nmax_depth = -1", "greater than or equal to 0"),
        ("[workspaces.a]\nsubstrate = 'embeded'", "embeded"),
        ("scan.max_depth = 1\nscan.max_depth = 2\n", "repeated"),
        ('[scan]\nexclude = ["old\\stuff"]', "backslash"),
        ("\nscan.exclude = ['!']", "exclude"),
        ("\n[[audit.ignore]]\ncode = 'x'", "reason"),
    ],
)
def test_a_broken_file_is_named_with_its_line_and_cause(tree, text, cause):
    tree.write("wsctl.toml", text)
    error = tree.json(".", "repos", code=2)["error"]
    assert error["code"] == "settings-invalid"
    assert "wsctl.toml:2" in error["message"]
    assert cause in error["message"]


def test_a_bad_variable_is_named(tree):
    error = tree.json(".", "repos", env={"WSCTL_SCAN__MAX_DEPTH": "x"}, code=2)["error"]
    assert error["message"].startswith("WSCTL_SCAN__MAX_DEPTH")


def test_a_near_miss_key_is_a_finding(tree):
    tree.repo("a")
    tree.write("wsctl.toml", "[routing]\nrequire_mutal = true\n")
    assert codes(tree.json(".", "repos")) == ["key-near-miss"]


def test_set_keeps_comments_and_refuses_what_would_not_load(tree):
    file = tree.write("wsctl.toml", "# ours\n[scan]\nmax_depth = 2  # shallow\n")
    tree.json(".", "config", "set", "scan.max_depth", "3")
    tree.json(".", "config", "set", "workspaces.a.b.substrate", "embedded")
    written = file.read_text()
    assert written.startswith("# ours\n[scan]\nmax_depth = 3  # shallow\n")
    assert shown(tree)["workspaces.a.b.substrate"][0] == "embedded"
    tree.json(".", "config", "set", "scan.max_depth", "deep", code=2)
    error = tree.json(".", "config", "set", "scan.maxdeth", "3", code=2)["error"]
    assert "scan.max_depth" in error["hint"]
    assert file.read_text() == written


def test_show_prints_the_policy_in_force_and_reports_a_variable_that_has_no_effect(tree):
    tree.repo("a", workspace="shop")
    tree.write("wsctl.toml", '[workspaces.shop]\nsubstrate = "embedded"\ndefaults.reply = true\n')
    env = {
        "WSCTL_WORKSPACES__SHOP__DEFAULTS__ENABLED": "false",
        "WSCTL_WORKSPACES__SHOP__DEFAULTS__REPLY": "false",
    }
    found = shown(tree, env=env)
    assert found["workspaces.shop.defaults.enabled"] == (None, "default")
    assert found["workspaces.shop.defaults.reply"] == (True, "wsctl.toml")
    contract = tree.json("a", "contract", "export", env=env)
    assert contract["policy"]["defaults"] == {"reply": True}
    assert codes(tree.json(".", "config", "show", env=env)) == ["variable-ignored"] * 2


def test_settings_come_from_the_environment_of_the_context_and_not_of_the_process(
    tree, monkeypatch
):
    monkeypatch.setenv("WSCTL_SCAN__MAX_DEPTH", "1")
    monkeypatch.setenv("WSCTL_ROUTING", "not json")
    ignore = '[{"code": "tree-empty", "reason": "new"}]'
    settings = tree.context(env={"WSCTL_AUDIT__IGNORE": ignore}).settings
    assert (settings.scan.max_depth, settings.audit.ignore[0].reason) == (4, "new")


def test_an_empty_variable_is_not_a_source(tree):
    assert shown(tree, env={"WSCTL_SCAN__MAX_DEPTH": ""})["scan.max_depth"] == (4, "default")


def test_cached_settings_spare_the_validator_and_cannot_go_stale(pair):
    def send(**options):
        arguments = "messages", "send", "--to", "b", "-s", "s", "--body", "b"
        env = {"PYTHONPROFILEIMPORTTIME": "1", **options}
        done = pair.spawn("a", *arguments, env=env)
        return done.code, "pydantic" in done.err

    pair.write("wsctl.toml", "[routing]\nrequire_mutual = false\n")
    assert [send(), send()] == [(0, True), (0, False)]
    whole_tree = pair.spawn("a", "graph", "export", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert (whole_tree.code, "pydantic" in whole_tree.err) == (0, False)
    assert send(WSCTL_ROUTING__REQUIRE_MUTUAL="true") == (3, True)
    pair.write("a/.prd_plugin/local/settings-cache.json", "{")
    assert send() == (0, True)
    pair.write("wsctl.toml", "[routing]\nrequire_mutual = true \n")
    assert send() == (3, True)


def test_a_variable_that_names_no_setting_is_an_error(tree):
    error = tree.json(".", "config", "show", code=2, env={"WSCTL_SCAN__DEPTH": "1"})["error"]
    assert error["message"].startswith("WSCTL_SCAN__DEPTH: scan.depth")


def test_a_text_variable_stays_text_when_it_looks_like_a_number(tree):
    found = shown(tree, env={"WSCTL_WORKSPACES__SHOP__CHAT_HINT": "123"})
    assert found["workspaces.shop.chat_hint"][0] == "123"
