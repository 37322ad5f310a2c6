import codecs
import json
import os
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import Sandbox, codes, symlink
from workspace_tool.hosts.install.apply import install_host, uninstall_host
from workspace_tool.hosts.supported.claude_desktop import settings_folder

FILES = {
    "claude-code": [".mcp.json", ".claude/settings.json"],
    "codex": [".codex/config.toml", ".codex/hooks.json"],
    "opencode": ["opencode.json", "AGENTS.md"],
    "cursor": [".cursor/mcp.json", "AGENTS.md"],
}
OTHER_HOOK = {"matcher": "startup", "hooks": [{"type": "command", "command": "other-tool go"}]}
OTHER_SETTINGS = {
    "model": "é",
    "hooks": {"SessionStart": [OTHER_HOOK]},
    "mcpServers": {"x": {"url": "u"}},
}
ORIGINALS = {
    "json": [
        json.dumps(OTHER_SETTINGS, indent=2) + "\n",
        json.dumps(OTHER_SETTINGS, separators=(",", ":")),
        codecs.BOM_UTF8 + json.dumps(OTHER_SETTINGS, indent="\t").replace("\n", "\r\n").encode(),
        '{"mcpServers": {}, "mcp": { }, "hooks": {"Stop": []}}',
        '{"mcpServers": null, "mcp": null, "hooks": null}',
        "{}",
        "",
    ],
    ".codex/hooks.json": [
        json.dumps({"description": "é", "hooks": {"Stop": [OTHER_HOOK]}}, indent=2) + "\n",
        '{"hooks": {"Stop": []}}',
        '{"hooks": null}',
        "{}",
        "",
    ],
    "toml": [
        '# Ours\nmodel = "x"\n\n[mcp_servers.x]\ncommand = "x"  # why\n\n# Next\n[tui]\na = 1\n',
        'model = "x"\r\n[mcp_servers]\r\n',
        'model = "x"',
        'mcp_servers = { x = { command = "x" } }\n',
        'mcp_servers.x.command = "x"\n',
        "",
    ],
    "md": ["# Rules\n\nBe kind.\n", "# Rules\r\n\r\n\r\n", "No line end", "\n", ""],
}


@pytest.fixture
def api(tree):
    return Sandbox(tree.repo("api"))


@pytest.fixture
def home(fenced_home):
    return Sandbox(fenced_home)


def load(sandbox, file):
    text = (sandbox / file).read_text(encoding="utf-8-sig")
    return tomllib.loads(text) if str(file).endswith(".toml") else json.loads(text)


def desktop_file():
    return os.path.join(settings_folder(os.environ), "claude_desktop_config.json")


def test_each_host_gets_the_format_that_it_documents(api):
    for host in FILES:
        api.json(".", "install", host)
    stdio = {"type": "stdio", "command": "wsctl", "args": ["mcp"]}
    assert load(api, ".mcp.json") == {"mcpServers": {"wsctl": stdio}}
    in_folder = {**stdio, "args": ["mcp", "--repo", "${workspaceFolder}"]}
    assert load(api, ".cursor/mcp.json") == {"mcpServers": {"wsctl": in_folder}}
    local = {"type": "local", "command": ["wsctl", "mcp"]}
    assert load(api, "opencode.json")["mcp"] == {"wsctl": local}
    passed = set(load(api, ".codex/config.toml")["mcp_servers"]["wsctl"]["env_vars"])
    assert {"WSCTL_AGENT_TOKEN", "WSCTL_ROOT", "PRD_UPSTREAM_HUB", "TMUX", "TMUX_PANE"} <= passed
    assert "WSCTL_OPERATOR" not in passed
    for file in (".claude/settings.json", ".codex/hooks.json"):
        events = load(api, file)["hooks"]
        assert {event: groups[0]["hooks"][0]["command"] for event, groups in events.items()} == {
            "SessionStart": "wsctl hook session-start",
            "UserPromptSubmit": "wsctl hook prompt",
            "Stop": "wsctl hook stop",
        }
    assert not any(
        os.fsencode(api.root.parent) in (data or b"") for data in api.snapshot().values()
    )


@pytest.mark.parametrize("host", [*FILES, "claude-desktop"])
def test_uninstall_removes_the_files_and_folders_that_install_made(api, home, host):
    before = api.snapshot(), home.snapshot()
    planned = api.json(".", "install", host, "--dry-run")["changes"]
    assert (api.snapshot(), home.snapshot()) == before
    assert api.json(".", "install", host)["changes"] == planned != []
    assert api.json(".", "install", host)["changes"] == []
    planned = api.json(".", "uninstall", host, "--dry-run")["changes"]
    assert api.json(".", "uninstall", host)["changes"] == planned != []
    assert (api.snapshot(), home.snapshot()) == before
    assert api.json(".", "uninstall", host)["changes"] == []


@pytest.mark.parametrize(
    ("host", "file", "content"),
    [
        pytest.param(host, file, content, id=f"{host}-{file}-{number}")
        for host, files in FILES.items()
        for file in files
        for number, content in enumerate(ORIGINALS.get(file) or ORIGINALS[file.rsplit(".")[-1]])
    ],
)
def test_install_twice_then_uninstall_restores_the_original_bytes(api, host, file, content):
    api.write(file, content)
    before = api.snapshot()
    install_host(api.context(), host)
    assert file.endswith(".md") or "wsctl" in json.dumps(load(api, file))
    assert install_host(api.context(), host).changes == []
    uninstall_host(api.context(), host)
    assert api.snapshot() == before


def test_any_settings_survive_install_and_uninstall(api):
    keys = st.sampled_from(["a", "é", "Stop", "SessionStart"])
    events = st.dictionaries(keys, st.lists(st.just(OTHER_HOOK), max_size=2))
    settings = st.fixed_dictionaries({}, optional={"a": st.text(), "hooks": events, "z": events})

    @given(settings, st.sampled_from([None, 0, 2, "\t"]), st.sampled_from(["\n", "\r\n"]))
    def check(value, indent, line_end):
        api.write(".claude/settings.json", json.dumps(value, indent=indent).replace("\n", line_end))
        before = api.snapshot()
        install_host(api.context(), "claude-code")
        installed = load(api, ".claude/settings.json")["hooks"]
        for event, groups in value.get("hooks", {}).items():
            assert installed[event][: len(groups)] == groups
        uninstall_host(api.context(), "claude-code")
        assert api.snapshot() == before

    check()


def test_another_tools_hook_is_kept_and_wsctls_is_added_once(api):
    api.write(".claude/settings.json", OTHER_SETTINGS)
    for _ in range(2):
        api.json(".", "install", "claude-code")
    other, generated = load(api, ".claude/settings.json")["hooks"]["SessionStart"]
    assert (other, len(generated["hooks"])) == (OTHER_HOOK, 1)


def test_an_existing_empty_folder_is_kept(api):
    (api / ".codex").mkdir()
    before = api.snapshot()
    api.json(".", "install", "codex")
    api.json(".", "uninstall", "codex")
    assert api.snapshot() == before


def test_backups_are_git_ignored(api):
    api.write(".mcp.json", '{"mcpServers": {}}')
    api.json(".", "install", "claude-code")
    api.commit(".")
    assert list((api / ".prd_plugin/local").rglob("*.json"))
    assert ".prd_plugin/local" not in api.git(".", "ls-files")


def test_uninstall_keeps_what_others_wrote_later(api):
    api.write(".codex/hooks.json", "{}")
    api.json(".", "install", "codex")
    hooks = load(api, ".codex/hooks.json")
    hooks["hooks"]["Stop"][0]["hooks"] += OTHER_HOOK["hooks"]
    api.write(".codex/hooks.json", hooks)
    later = '# About x\n[mcp_servers.x]\ncommand = "x"\n'
    generated = (api / ".codex/config.toml").read_text() + '\n[mcp_servers.wsctl.tools]\nA = "1"\n'
    api.write(".codex/config.toml", f"{generated}\n{later}")
    api.json(".", "uninstall", "codex")
    assert load(api, ".codex/hooks.json") == {"hooks": {"Stop": [{"hooks": OTHER_HOOK["hooks"]}]}}
    assert (api / ".codex/config.toml").read_text() == later


def test_install_adds_the_variables_that_an_entry_lacks(api):
    entry = '[mcp_servers.wsctl]\ncommand = "wsctl"\nargs = ["mcp"]\nenv_vars = ["MINE"]\n'
    api.write(".codex/config.toml", entry)
    api.json(".", "install", "codex")
    passed = load(api, ".codex/config.toml")["mcp_servers"]["wsctl"]["env_vars"]
    assert passed[:2] == ["MINE", "WSCTL_AGENT_TOKEN"]


def test_the_users_own_way_to_start_wsctl_is_kept(api):
    hook = {"hooks": [{"type": "command", "command": "uv run wsctl hook stop"}]}
    api.write(".mcp.json", {"mcpServers": {"wsctl": {"command": "uv", "args": ["run", "wsctl"]}}})
    api.write(".claude/settings.json", {"hooks": {"Stop": [hook]}})
    before = api.snapshot()
    assert codes(api.json(".", "install", "claude-code")) == ["host-entry-kept"]
    assert load(api, ".claude/settings.json")["hooks"]["Stop"] == [hook]
    assert codes(api.json(".", "uninstall", "claude-code")) == ["host-entry-kept"]
    assert api.snapshot() == before


@pytest.mark.parametrize(
    ("host", "file", "content"),
    [
        ("claude-code", ".claude/settings.json", '{"hooks": {'),
        ("claude-code", ".claude/settings.json", '{"hooks": {"Stop": {"hooks": []}}}'),
        ("claude-code", ".claude/settings.json", '{"hooks": {},}'),
        ("claude-code", ".claude/settings.json", '{"Hooks": {}}'),
        ("claude-code", ".claude", "a file"),
        ("claude-code", ".mcp.json", "[]"),
        ("claude-code", ".mcp.json", "{}".encode("utf-16")),
        ("codex", ".codex/config.toml", "[mcp_servers"),
        ("codex", ".codex/config.toml", "mcp_servers = 3"),
        ("cursor", "AGENTS.md", "<!-- wsctl:begin -->\nMine\n"),
        ("opencode", "opencode.jsonc", '{"mcp": "x"}'),
    ],
)
def test_a_file_that_cannot_be_parsed_stops_every_write(api, host, file, content):
    api.write(file, content)
    before = api.snapshot()
    error = api.json(".", "install", host, code=2)["error"]
    assert error["code"] == "file-invalid"
    assert os.path.basename(file) in error["message"]
    assert api.snapshot() == before


def test_a_similar_key_is_not_mistaken_for_the_hosts_key(api):
    api.write(".mcp.json", {"mcp_servers": {}})
    api.json(".", "install", "claude-code")
    assert list(load(api, ".mcp.json")["mcpServers"]) == ["wsctl"]


def test_opencode_is_set_up_in_the_file_and_the_table_that_are_in_use(api):
    original = '{\n  // Mine\n  "mcp": {\n    "servers": {\n      "x": {},\n    },\n  },\n}\n'
    file = api.write("opencode.jsonc", original)
    api.json(".", "install", "opencode")
    assert not (api / "opencode.json").exists()
    assert '"x": {},\n      "wsctl": {' in file.read_text()
    api.json(".", "uninstall", "opencode")
    assert file.read_text() == original


def test_the_block_stays_while_one_host_needs_it(api):
    file = api.write("AGENTS.md", "# Rules\n")
    for host in ("cursor", "opencode"):
        api.json(".", "install", host)
    file.write_text(file.read_text() + "\nLater\n")
    api.json(".", "uninstall", "cursor")
    assert file.read_text().count("wsctl:begin") == 1
    api.json(".", "uninstall", "opencode")
    assert file.read_text() == "# Rules\n\nLater\n"


def test_a_new_agents_file_that_hides_claude_md_is_reported(api):
    api.write("CLAUDE.md", "Rules\n")
    assert codes(api.json(".", "install", "opencode")) == ["host-rules-hidden"]
    assert "rules are in `CLAUDE.md`" in (api / "AGENTS.md").read_text()
    assert api.json(".", "install", "opencode")["changes"] == []
    api.json(".", "uninstall", "opencode")
    assert not (api / "AGENTS.md").exists()


def test_a_link_is_followed_only_inside_the_repo(tree, api):
    symlink(api / "AGENTS.md", api.write("CLAUDE.md", "Rules\n"))
    api.json(".", "install", "cursor")
    assert "wsctl:begin" in (api / "CLAUDE.md").read_text()
    symlink(api / ".mcp.json", tree.write("shared.json", "{}"))
    before = tree.snapshot()
    assert api.json(".", "install", "claude-code", code=3)["error"]["code"] == "link-outside-repo"
    assert tree.snapshot() == before


def test_all_continues_past_a_broken_repo(tree):
    for name in ("a", "b", "group/c"):
        tree.repo(name)
    tree.write("b/.claude/settings.json", "{")
    before, broken = tree.snapshot(), tree.snapshot("b")
    result = tree.json("a", "install", "claude-code", "--all", code=1)
    assert result["repos"] == ["a", "c"]
    assert [(found["code"], found["repo"]) for found in result["findings"]] == [
        ("file-invalid", "b")
    ]
    assert tree.snapshot("b") == broken
    tree.json(".", "uninstall", "claude-code", "--all", code=1)
    assert tree.snapshot() == before


def test_a_worktree_is_set_up_in_its_own_folder(tree, api):
    api.commit(".")
    api.git(".", "worktree", "add", "-q", "../wt")
    tree.json("wt", "install", "claude-code")
    assert (tree / "wt/.mcp.json").exists()
    assert not (api / ".mcp.json").exists()


def test_errors_include_a_hint(tree):
    assert "Did you mean 'codex'" in tree.run(".", "install", "codx").err
    assert "wsctl init" in tree.json(".", "install", "codex", code=4)["error"]["hint"]
    for arguments in (("codex", "--all"), ("claude-desktop",)):
        assert tree.json(".", "install", *arguments, code=4)["error"]["code"] == "tree-empty"


def test_claude_desktop_gets_one_entry_with_absolute_paths(tree, home):
    tree.repo("one/api")
    tree.repo("two/web")
    home.write(desktop_file(), OTHER_SETTINGS)
    before = home.snapshot()
    tree.json("one/api", "install", "claude-desktop")
    assert codes(tree.json("two/web", "install", "claude-desktop")) == ["host-root-replaced"]
    servers = load(home, desktop_file())["mcpServers"]
    assert list(servers) == ["x", "wsctl"]
    assert os.path.isabs(servers["wsctl"]["command"])
    assert servers["wsctl"]["args"][-3:] == ["mcp", "--root", str(tree / "two")]
    home.json(".", "uninstall", "claude-desktop")
    assert home.snapshot() == before


def test_claude_desktops_folder_on_each_system(tmp_path):
    env = {"HOME": "h", "APPDATA": "roaming", "LOCALAPPDATA": str(tmp_path)}
    assert settings_folder(env, "darwin") == os.path.join(
        "h", "Library", "Application Support", "Claude"
    )
    assert settings_folder(env, "linux") == os.path.join("h", ".config", "Claude")
    assert settings_folder(env, "win32") == os.path.join("roaming", "Claude")
    packaged = tmp_path / "Packages/Claude_abc/LocalCache/Roaming/Claude"
    packaged.mkdir(parents=True)
    assert settings_folder(env, "win32") == str(packaged)


@pytest.mark.parametrize(
    ("host", "file", "content"),
    [
        ("claude-code", ".mcp.json", '{"mcpServers": {"w": {"args": ["run", "wsctl", "mcp"]}}}'),
        ("codex", ".codex/config.toml", '[mcp_servers.ws]\ncommand = "wsctl"\nargs = ["mcp"]\n'),
        ("opencode", "opencode.json", '{"mcp": {"ws": {"command": ["/bin/wsctl", "mcp"]}}}'),
    ],
)
def test_a_server_under_another_name_is_not_duplicated(api, host, file, content):
    path = api.write(file, content)
    for verb in ("install", "uninstall"):
        assert codes(api.json(".", verb, host)) == ["host-entry-kept"]
        assert path.read_text() == content


def test_a_server_for_another_repo_is_not_mistaken_for_this_repos(api):
    entry = {"command": "wsctl", "args": ["mcp", "--repo", "../web"]}
    api.write(".mcp.json", {"mcpServers": {"web": entry}})
    api.json(".", "install", "claude-code")
    assert list(load(api, ".mcp.json")["mcpServers"]) == ["web", "wsctl"]


def test_hints_at_the_tree_root_suggest_all(tree, api):
    assert "--all" in tree.json(".", "install", "codex", code=4)["error"]["hint"]
    assert "`wsctl install codex --check --all`" in tree.run(".", "install", "codex", "--all").out
