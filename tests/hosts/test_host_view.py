"""`install` and `--check` see the files as the host does."""

import codecs
import json
import os
import sysconfig
import tomllib

import pytest

from tests.support import Sandbox, needs_posix

OWN = {"type": "command", "command": "wsctl hook session-start || true"}
OWN_HOOKS = {"hooks": {"SessionStart": [{"hooks": [OWN]}]}}
OWN_TOML = f'[[hooks.SessionStart]]\nhooks = [{{type = "command", command = "{OWN["command"]}"}}]'
CLAUDE, CODEX = ".claude/settings.json", ".codex/hooks.json"


def hook(**keys):
    return {"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "true", **keys}]}]}}


@pytest.fixture
def api(tree, monkeypatch):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    return Sandbox(tree.repo("api"))


@pytest.fixture
def no_server(monkeypatch):
    """Skip the start of the server, which other tests cover."""
    monkeypatch.setattr("workspace_tool.hosts.install.check.probe_server", lambda *_: "skipped")


def failed(api, host, at="."):
    checks = api.run(at, "install", host, "--check", "--json").json["checks"]
    return {check["part"]: check["detail"] for check in checks if not check["ok"]}


@pytest.mark.parametrize(
    ("host", "other", "content", "own"),
    [
        ("claude-code", ".claude/settings.local.json", OWN_HOOKS, ".claude/settings.json"),
        ("claude-code", "~/.claude/settings.json", OWN_HOOKS, ".claude/settings.json"),
        ("codex", "~/.codex/config.toml", OWN_TOML, ".codex/hooks.json"),
        ("gemini", "~/.gemini/settings.json", OWN_HOOKS, ".gemini/settings.json"),
    ],
)
def test_a_hook_in_another_file_is_not_doubled(api, host, other, content, own):
    api.write(os.path.expanduser(other), content)
    api.json(".", "install", host)
    text = (api / own).read_text()
    assert ("hook session-start" in text, "hook stop" in text) == (False, True)


@needs_posix("sh, for the user's own hook")
def test_check_finds_a_hook_elsewhere_and_reports_a_doubled_one(api, no_server):
    api.json(".", "install", "claude-code", "--wake")
    api.write(os.path.expanduser("~/.claude/settings.json"), OWN_HOOKS)
    assert "runs twice" in failed(api, "claude-code")["SessionStart"]
    api.json(".", "uninstall", "claude-code")
    api.json(".", "install", "claude-code", "--wake")
    checks = api.json(".", "install", "claude-code", "--check")["checks"]
    assert (checks[1]["command"], checks[-1]["part"]) == (OWN["command"], "wake")


@pytest.mark.parametrize(
    "group",
    [
        {"matcher": {"tool": "Bash"}, "hooks": []},
        {"type": "command", "command": "true"},
        {"hooks": [{"command": "true"}]},
        {"hooks": [{"type": "command", "command": ["true"]}]},
        {"hooks": [{"type": "command", "command": "true", "timeout": "5"}]},
    ],
)
def test_an_entry_that_voids_the_file_fails_install_and_check(api, no_server, group):
    api.json(".", "install", "claude-code")
    settings = json.loads((api / ".claude/settings.json").read_text())
    settings["hooks"]["PreToolUse"] = [group]
    api.write(".claude/settings.json", settings)
    assert "PreToolUse" in failed(api, "claude-code")["Stop"]
    assert api.json(".", "install", "claude-code", code=2)["error"]["code"] == "file-invalid"


def test_a_flat_mcp_file_stays_flat(api):
    file = api.write(".mcp.json", {"other": {"command": "other"}})
    before = file.read_bytes()
    api.json(".", "install", "claude-code")
    assert list(json.loads(file.read_text())) == ["other", "wsctl"]
    api.json(".", "uninstall", "claude-code")
    assert file.read_bytes() == before


def test_codex_hooks_go_to_the_main_checkout_while_any_checkout_needs_them(api, no_server):
    api.commit(".")
    api.git(".", "worktree", "add", "-q", "../fix")
    api.json("../fix", "install", "codex")
    assert not (api / "../fix/.codex/hooks.json").exists()
    assert failed(api, "codex", "../fix") == {}
    api.json(".", "install", "codex")
    api.json("../fix", "uninstall", "codex")
    assert (api / ".codex/hooks.json").exists()


@pytest.mark.parametrize("mine", [{}, {"MINE": "1"}])
def test_an_entry_from_version_1_1_loses_the_page_size(api, mine):
    variables = {"WSCTL_MCP_PAGE_SIZE": "60000", **mine}
    entry = {"command": "wsctl", "args": ["mcp"], "env": variables}
    inline = ", ".join(f'{name} = "{value}"' for name, value in variables.items())
    table = f'[mcp_servers.wsctl]\ncommand = "wsctl"\nargs = ["mcp"]\nenv = {{ {inline} }}\n'
    codex = api.write(".codex/config.toml", table)
    claude = api.write(".mcp.json", {"mcpServers": {"wsctl": {"type": "stdio", **entry}}})
    assert api.json(".", "install", "codex")["findings"] == []
    assert api.json(".", "install", "claude-code")["findings"] == []
    assert tomllib.loads(codex.read_text())["mcp_servers"]["wsctl"].get("env", {}) == mine
    assert json.loads(claude.read_text())["mcpServers"]["wsctl"].get("env", {}) == mine


@pytest.mark.parametrize(
    ("host", "file", "content", "cause"),
    [
        ("claude-code", CLAUDE, {"hooks": {"PreCompact": None}}, "hooks.PreCompact"),
        ("claude-code", CLAUDE, {"hooks": {"PreToolUse": "x"}}, "hooks.PreToolUse"),
        ("claude-code", CLAUDE, hook(timeout=0), "hooks.PreToolUse.0.hooks[0].timeout"),
        ("claude-code", CLAUDE, hook(timeout=None), "timeout"),
        ("claude-code", CLAUDE, hook(type="comand"), "comand"),
        ("claude-code", CLAUDE, hook(type="prompt"), "prompt"),
        ("claude-code", CLAUDE, hook(**{"async": "yes"}), "async"),
        ("claude-code", CLAUDE, {"permissions": {"allow": "Bash"}}, "permissions.allow"),
        ("claude-code", CLAUDE, {"permissions": {"defaultMode": "x"}}, "defaultMode"),
        ("claude-code", CLAUDE, {"model": None}, "model"),
        ("codex", CODEX, {"hooks": {"PreCompact": None}}, "hooks.PreCompact"),
        ("codex", CODEX, hook(timeout=1.5), "timeout"),
        ("codex", CODEX, {"$schema": "x"}, "$schema"),
        ("codex", CODEX, codecs.BOM_UTF8 + b"{}", "byte order mark"),
        ("codex", ".codex/config.toml", "[mcp_servers.x]\nenv = {A = 1}\n", "mcp_servers"),
        ("gemini", ".gemini/settings.json", codecs.BOM_UTF8 + b"{}", "byte order mark"),
    ],
)
def test_whatever_makes_the_host_skip_a_file_is_an_error(
    api, no_server, host, file, content, cause
):
    api.write(file, content)
    before = api.snapshot()
    error = api.json(".", "install", host, code=2)["error"]
    assert (error["code"], api.snapshot()) == ("file-invalid", before)
    assert cause in error["message"]
    assert any(cause in detail for detail in failed(api, host).values())


@pytest.mark.parametrize(
    ("host", "file", "content"),
    [
        ("claude-code", CLAUDE, {"$schema": "x", "new": 1, "hooks": {"_comment": ["x"]}}),
        ("claude-code", CLAUDE, hook(timeout=1.5)),
        ("codex", CODEX, hook(timeout=None)),
    ],
)
def test_what_the_host_accepts_is_no_error(api, host, file, content):
    api.write(file, content)
    assert api.json(".", "install", host)["findings"] == []
