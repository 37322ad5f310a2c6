"""Run the commands that install writes, with wsctl and the tree in paths that contain spaces."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import Sandbox, codes

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the launcher is a shell script")


@pytest.fixture
def wsctl(tmp_path, monkeypatch):
    """The only wsctl on PATH, which logs its arguments and environment."""
    script = Sandbox(tmp_path).write(
        "my tools/wsctl",
        "#!/bin/sh\n"
        'echo "$*|$PRD_UPSTREAM_HUB|$WSCTL_AGENT_TOKEN|$OTHER" >> "$0.log"\n'
        f'exec "{sys.executable}" -m workspace_tool "$@"\n',
    )
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent))
    return script


@pytest.fixture
def code(tmp_path):
    tree = Sandbox(tmp_path / "my code")
    tree.repo("api", peers={"web": "../web"})
    tree.repo("web", peers={"api": "../api"})
    return tree


def invocations(wsctl):
    return wsctl.with_suffix(".log").read_text().splitlines()


def check(code, host, *, exits=0, **options):
    return code.json("api", "install", host, "--check", code=exits, **options)


def test_claude_code_gets_a_server_and_context_about_a_waiting_request(code, wsctl):
    code.json("web", "messages", "send", "--to", "api", "-s", "Add paging", "--body", "Please.")
    code.json("api", "install", "claude-code")
    found = {entry["part"]: entry for entry in check(code, "claude-code")["checks"]}
    assert list(found) == ["mcp", "SessionStart", "UserPromptSubmit", "Stop"]
    assert found["SessionStart"]["detail"] == "it has context for the agent"
    assert len(invocations(wsctl)) == 4

    settings = json.loads((code / "api/.claude/settings.json").read_text())
    process = subprocess.run(
        settings["hooks"]["SessionStart"][0]["hooks"][0]["command"],
        shell=True,
        input=json.dumps({"session_id": "s", "cwd": str(code / "api")}).encode(),
        capture_output=True,
        check=True,
    )
    assert "Add paging" in json.loads(process.stdout)["hookSpecificOutput"]["additionalContext"]


def test_codex_is_checked_with_only_the_variables_that_it_passes_on(code, wsctl):
    code.json("api", "install", "codex")
    env = {"PRD_UPSTREAM_HUB": "../web", "OTHER": "x", "WSCTL_AGENT_TOKEN": "t"}
    result = check(code, "codex", env={**env, "WSCTL_SCAN__MAX_DEPTH": "3"})
    assert invocations(wsctl)[:2] == ["mcp|../web||", "hook session-start|../web||x"]
    assert codes(result) == ["host-variable-withheld"]


@pytest.mark.parametrize(("host", "arguments"), [("opencode", "mcp"), ("cursor", "mcp --repo {}")])
def test_hosts_without_hooks_get_a_server_and_instructions(code, wsctl, host, arguments):
    code.json("api", "install", host)
    assert [entry["part"] for entry in check(code, host)["checks"]] == ["mcp", "instructions"]
    assert invocations(wsctl) == [arguments.format(code / "api") + "|||"]


def test_claude_desktop_starts_the_wsctl_that_installed_it(code, wsctl, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(wsctl)])
    monkeypatch.setenv("PATH", os.devnull)
    code.json("api", "install", "claude-desktop")
    assert check(code, "claude-desktop")["ok"]
    assert invocations(wsctl) == [f"mcp --root {code.root}|||"]


def test_check_installs_nothing(code):
    before = code.snapshot()
    assert check(code, "codex", exits=1)["next_steps"][0] == "Run `wsctl install codex`."
    assert code.snapshot() == before


def test_check_fails_when_wsctl_is_not_on_path(code, wsctl):
    wsctl.unlink()
    code.json("api", "install", "claude-code")
    result = check(code, "claude-code", exits=1)
    assert not any(entry["ok"] for entry in result["checks"])
    assert "Put wsctl on PATH" in result["next_steps"][0]


@pytest.mark.parametrize(
    ("script", "server", "hook"),
    [
        ("echo broken >&2", "handshake: broken", "an error: broken"),
        ("echo hello", "handshake", "not JSON: hello"),
    ],
)
def test_check_fails_when_another_program_has_the_name(code, wsctl, script, server, hook):
    wsctl.write_text(f"#!/bin/sh\n{script}\n")
    code.json("api", "install", "claude-code")
    details = [entry["detail"] for entry in check(code, "claude-code", exits=1)["checks"]]
    assert server in details[0]
    assert hook in details[1]


def test_check_fails_for_an_entry_that_is_disabled(code):
    code.write("api/opencode.json", {"mcp": {"wsctl": {"command": ["wsctl"], "enabled": False}}})
    assert "is disabled" in code.run("api", "install", "opencode", "--check").out


def test_check_fails_when_claude_codes_settings_disable_wsctl(code):
    code.json("api", "install", "claude-code")
    settings = {"disableAllHooks": True, "disabledMcpjsonServers": ["wsctl"]}
    code.write("api/.claude/settings.local.json", settings)
    server, *hooks = (entry["detail"] for entry in check(code, "claude-code", exits=1)["checks"])
    assert "disabledMcpjsonServers in .claude/settings.local.json" in server
    assert ["disableAllHooks" in detail for detail in hooks] == [True] * 3


def test_a_local_setting_enables_hooks_again(code, wsctl):
    wsctl.write_text("#!/bin/sh\n")
    code.write("api/.claude/settings.json", {"disableAllHooks": True})
    code.write("api/.claude/settings.local.json", {"disableAllHooks": False})
    code.json("api", "install", "claude-code")
    assert all(entry["ok"] for entry in check(code, "claude-code", exits=1)["checks"][1:])


def test_check_fails_when_codex_runs_no_hooks(code, wsctl):
    wsctl.unlink()
    code.write("api/.codex/config.toml", "[features]\nhooks = false\n")
    code.json("api", "install", "codex")
    assert "features.hooks" in check(code, "codex", exits=1)["checks"][1]["detail"]


@pytest.mark.parametrize(
    ("folder", "detail"), [("../web", "acts as web"), ("..", "return an error")]
)
def test_check_fails_for_a_server_that_is_not_this_repos(code, wsctl, folder, detail):
    entry = {"command": ["wsctl", "mcp", "--repo", folder]}
    code.write("api/opencode.json", {"mcp": {"wsctl": entry}})
    assert detail in check(code, "opencode", exits=1)["checks"][0]["detail"]


def test_check_fails_when_claude_desktop_serves_another_tree(code, tmp_path):
    other = Sandbox(tmp_path / "other")
    other.repo("api")
    other.json("api", "install", "claude-desktop")
    result = check(code, "claude-desktop", exits=1)
    assert f"it serves {other.root}" in result["checks"][0]["detail"]
    assert "`wsctl install claude-desktop`" in result["next_steps"][0]
