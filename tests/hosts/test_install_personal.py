"""`--wake` and `--allow` are one user's consent, so they write nothing that git would commit."""

import json
import tomllib

import pytest

from tests.support import Sandbox, codes, needs_posix, symlink
from workspace_tool.hosts.entries.approvals import APPROVED_TOOLS
from workspace_tool.mcp_server.registry import EVERY_TOOL

LOCAL = "api/.claude/settings.local.json"


@pytest.fixture
def repos(tree):
    for name in ("api", "web"):
        tree.repo(name)
        tree.commit(name)
    return tree


@pytest.fixture
def home(fenced_home):
    return Sandbox(fenced_home)


def snapshots(repos, home):
    files = {p: data for p, data in repos.snapshot().items() if "/.git/" not in p or "info" in p}
    return files, home.snapshot()


@pytest.mark.parametrize("host", ["claude-code", "codex", "opencode", "gemini"])
def test_consent_is_untracked_and_uninstall_restores_everything(repos, home, host):
    flags = ["--allow"] if host == "gemini" else ["--allow", "--wake"]
    before = snapshots(repos, home)
    repos.json("api", "install", host)
    repos.commit("api")
    planned = repos.json("api", "install", host, *flags, "--dry-run")["changes"]
    assert repos.json("api", "install", host, *flags)["changes"] == planned != []
    assert repos.git("api", "status", "--porcelain") == ""
    assert repos.json("api", "install", host, *flags)["changes"] == []
    assert repos.json("api", "install", host)["changes"] == []
    repos.json("api", "uninstall", host)
    assert snapshots(repos, home) == before


@pytest.mark.parametrize("original", ["{}", '{"permissions": {"allow": ["mcp__wsctl__route"]}}'])
def test_wake_and_allow_share_a_file_with_the_users_own_rules(repos, home, original):
    repos.write(LOCAL, original)
    before = snapshots(repos, home)
    assert repos.json("api", "uninstall", "claude-code")["changes"] == []
    for flag in ("--allow", "--wake", "--no-wake"):
        repos.json("api", "install", "claude-code", flag)
    settings = json.loads((repos / LOCAL).read_text())
    rules = settings["permissions"]["allow"]
    assert "hooks" not in settings
    assert {"mcp__wsctl__messages_reply", "mcp__wsctl__goals_review"} <= set(rules)
    assert "mcp__wsctl__agents_set" not in rules
    assert all(rule.removeprefix("mcp__wsctl__").isidentifier() for rule in rules)
    assert "settings.local" not in repos.git("api", "status", "--porcelain", "-uall")
    repos.json("api", "uninstall", "claude-code")
    assert snapshots(repos, home) == before


@pytest.mark.parametrize(
    ("host", "file"),
    [("codex", ".codex/hooks.json"), ("opencode", ".config/opencode/plugins/wsctl-wake.js")],
)
def test_a_user_level_hook_stays_until_the_last_repo_turns_waking_off(repos, home, host, file):
    repos.json(".", "install", host, "--all", "--wake")
    repos.json("api", "install", host, "--no-wake")
    assert "watch" in (home / file).read_text()
    repos.json("web", "uninstall", host)
    assert not [path for path, data in home.snapshot().items() if data is not None]


def test_refusals_write_nothing(repos, home):
    repos.write(LOCAL, {})
    repos.commit("api")
    home.write(".codex/hooks.json", "{")
    before = snapshots(repos, home)
    for host, code, error in (
        ("claude-code", 3, "settings-tracked"),
        ("codex", 2, "file-invalid"),
        ("gemini", 2, "wake-unsupported"),
    ):
        assert repos.json("api", "install", host, "--wake", code=code)["error"]["code"] == error
    assert repos.json("api", "uninstall", "codex")["changes"] == []
    assert snapshots(repos, home) == before


def test_gemini_gets_its_own_events_and_a_policy_of_named_tools(repos, home):
    repos.write("api/.gemini/settings.json", '{\n  // Ours\n  "ui": {}\n}\n')
    repos.json("api", "install", "gemini", "--allow")
    text = (repos / "api/.gemini/settings.json").read_text()
    hooks = json.loads(text.replace("// Ours", "", 1))["hooks"]
    assert hooks["BeforeAgent"][0]["hooks"][0]["timeout"] == 30_000
    [rule] = tomllib.loads((home / ".gemini/policies/wsctl.toml").read_text())["rule"]
    assert (rule["mcpName"], "messages_show" in rule["toolName"]) == ("wsctl", True)


def test_the_skill_is_shared_between_hosts_and_yields_to_the_users_edits(repos):
    skill = repos / "api/.agents/skills/wsctl/SKILL.md"
    for host in ("codex", "gemini"):
        repos.json("api", "install", host)
    repos.json("api", "uninstall", "codex")
    assert skill.read_text().startswith("---\nname: wsctl\n")
    skill.write_text("Mine")
    assert codes(repos.json("api", "install", "gemini")) == ["host-entry-kept"]
    repos.json("api", "uninstall", "gemini")
    assert skill.read_text() == "Mine"


@pytest.mark.parametrize("file", ["AGENTS.md", ".agents/skills/wsctl/SKILL.md"])
def test_an_edit_inside_wsctls_text_survives_install_and_uninstall(repos, file):
    repos.json("api", "install", "cursor")
    path = repos / "api" / file
    edited = path.read_text().replace("# Requests between repos", "# Requests\n\nMy own rule.")
    path.write_text(edited)
    for verb in ("install", "uninstall"):
        assert codes(repos.json("api", verb, "cursor")) == ["host-entry-kept"]
        assert path.read_text() == edited


def test_every_harmless_tool_is_approved_and_no_other():
    harmless = {tool.name for tool in EVERY_TOOL.values() if not tool.destructive}
    assert set(APPROVED_TOOLS) == harmless


@needs_posix("file modes")
def test_the_copy_of_a_private_file_is_private(repos):
    repos.write(LOCAL, {"env": {"KEY": "secret"}, "permissions": {}}).chmod(0o600)
    repos.json("api", "install", "claude-code", "--allow")
    [copy] = [p for p in (repos / "api/.prd_plugin").rglob("*.json") if "secret" in p.read_text()]
    assert copy.stat().st_mode & 0o077 == 0
    copy.chmod(0o644)  # As version 1.1 saved it.
    repos.json("api", "install", "claude-code")
    assert copy.stat().st_mode & 0o077 == 0


def test_no_copy_is_saved_through_a_link(repos):
    repos.write(LOCAL, {"env": {"KEY": "secret"}, "permissions": {}})
    docs = repos.write("api/docs/index.md", "").parent
    (repos / "api/.prd_plugin/local").mkdir(exist_ok=True)
    symlink(repos / "api/.prd_plugin/local/before-install", docs)
    repos.json("api", "install", "claude-code", "--allow")
    assert [path.name for path in docs.iterdir()] == ["index.md"]
