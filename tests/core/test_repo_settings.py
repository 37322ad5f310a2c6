import pytest

CONFIG = "b/.prd_plugin/config.json"


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("agents.messaging", "True", True),
        ("agents.profiles.a.b.reply", "false", False),
        ("agents.overridable", "reply, listening", ["reply", "listening"]),
        ("requests.accept", "mutual", "mutual"),
        ("requests.dispatch", "false", False),
    ],
)
def test_unset_restores_the_file_that_set_changed(pair, key, text, value):
    file = pair.write(CONFIG, '{\n\t"other": 1.50,\n\t"requests": {\n\t\t"peers": {}\n\t}\n}\n')
    before = file.read_bytes()
    assert pair.json("b", "config", "set", key, text, "--dry-run")["changes"]
    assert file.read_bytes() == before
    assert pair.json("b", "config", "set", key, text)["value"] == value
    shown = pair.json("b", "config", "show")["settings"]
    assert {"key": key, "value": value, "source": "config.json"} in shown
    pair.json("b", "config", "unset", key)
    assert file.read_bytes() == before
    assert pair.json("b", "config", "unset", key)["changes"] == []


def test_the_values_take_effect_even_if_there_was_no_file(pair):
    (pair / CONFIG).unlink()
    assert pair.json("b", "config", "unset", "requests.accept")["changes"] == []
    pair.json("b", "config", "set", "requests.accept", "mutual")
    pair.json("b", "config", "set", "requests.dispatch", "false")
    assert pair.json("a", "destinations")["destinations"][0]["status"] == "mutual-required"
    assert [pair.context(at).repo.config.allows_dispatch for at in "ab"] == [True, False]


def test_bad_input_changes_nothing(pair):
    pair.write("a/.prd_plugin/config.json", "{")
    before = pair.snapshot()
    for at, *arguments, code in (
        ("b", "set", "agents.messaging", "maybe", 2),
        ("b", "set", "agents.overridable", "reply,fly", 2),
        ("b", "unset", "agents.mesaging", 2),
        ("a", "set", "agents.messaging", "true", 2),
        (".", "set", "agents.messaging", "true", 4),
    ):
        pair.json(at, "config", *arguments, code=code)
    assert pair.snapshot() == before


def test_unset_removes_a_setting_of_the_tree(pair):
    file = pair.write("wsctl.toml", "# Ours\n[scan]\nmax_depth = 2\nexclude = []  # why\n")
    pair.json(".", "config", "unset", "scan.max_depth")
    assert file.read_text() == "# Ours\n[scan]\nexclude = []  # why\n"
