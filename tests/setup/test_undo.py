"""`setup --undo` removes what `setup` added, and nothing of the user's."""

import json
import os

import pytest

from tests.support import Sandbox, codes, symlink
from workspace_tool.hosts.registry import HOSTS

UNDO = ("setup", "--undo")


@pytest.fixture
def clones(tree, monkeypatch):
    # Other tests cover the checks, which start a server for each host.
    monkeypatch.setattr("workspace_tool.setup.steps.check_own_entries", lambda *_: [])
    tree.write("core/pyproject.toml", '[project]\nname = "core"\ndescription = "Cœur"\n')
    tree.write("app/pyproject.toml", '[project]\nname = "app"\ndependencies = ["core"]\n')
    tree.write("app/AGENTS.md", "# Rules\n")
    tree.write("app/.mcp.json", '{"mcpServers": {}}')
    tree.write("lint/requirements-dev.txt", "core\n")
    for name in ("core", "app", "lint"):
        tree.commit(name)
    return tree


def set_up(clones, *hosts):
    clones.json(".", "setup", "--yes", "--wake", *(f"--host={host}" for host in hosts))


def kept(clones, result):
    paths = {os.path.relpath(k["path"], clones.root): k["reason"] for k in result["kept"]}
    return {path.replace(os.sep, "/"): reason for path, reason in paths.items()}


def test_it_shows_its_plan_and_then_restores_every_byte(clones, fenced_home):
    def snapshots():
        return clones.snapshot(), {p: d for p, d in Sandbox(fenced_home).snapshot().items() if d}

    before = snapshots()
    set_up(clones, *HOSTS)
    clones.json("app", "status")
    installed = snapshots()
    plan = clones.json(".", *UNDO, "--dry-run", "--yes")
    outcome = clones.run(".", *UNDO)
    assert (outcome.code, "--yes" in outcome.out, snapshots()) == (2, True, installed)

    result = clones.json("app", *UNDO, "--yes")
    assert (result["changes"], result["kept"]) == (plan["changes"], [])
    assert (sorted(result["repos"]), len(result["merge_drivers"])) == (["app", "core", "lint"], 3)
    assert snapshots() == before
    assert clones.json(".", *UNDO)["up_to_date"]


def test_mail_and_records_stay_readable_and_out_of_git(clones):
    set_up(clones, "codex")
    clones.json("app", "messages", "send", "--to", "core", "-s", "Hello", "--body", "b")
    result = clones.json(".", *UNDO, "--yes")
    assert result["repos"] == ["lint"]
    assert kept(clones, result)["core/.prd_plugin/inbox"] == "mail"
    assert kept(clones, result)["app/.prd_plugin/state"] == "records"
    assert "inbox/app" not in clones.git("core", "status", "--porcelain", "-uall")
    assert "wsctl" not in clones.git("core", "config", "--local", "--list").replace("wsctl-", "")
    assert [m["subject"] for m in clones.json("core", "messages", "check")["messages"]] == ["Hello"]


def test_mail_that_only_the_journal_has_keeps_the_repo(clones):
    set_up(clones, "codex")
    clones.commit("core")
    clones.json("app", "messages", "send", "--to", "core", "-s", "Hello", "--body", "b")
    clones.json("core", "messages", "check")
    clones.git("core", "clean", "-qfdx")
    assert "core" not in clones.json(".", *UNDO, "--yes")["repos"]
    assert len(clones.json("core", "messages", "check")["messages"]) == 1


def test_every_edited_file_stays_and_is_listed(clones):
    set_up(clones, "claude-code", "opencode")
    edits = {
        "wsctl.toml": ("# max_depth", "# Mine: max_depth"),
        "app/.prd_plugin/services.json": ('"service": "core"', '"service": "mine"'),
        "core/.prd_plugin/services.json": ("Cœur", "Mine"),
        "lint/.prd_plugin/config.json": ('"../core"', '"../core",\n      "app": "../app"'),
        "app/AGENTS.md": ("## Requests", "## My requests"),
        "core/.claude/skills/wsctl/SKILL.md": ("# Requests", "# My requests"),
        "core/.mcp.json": ('"stdio"', '"stdio", "env": {"MINE": "1"}'),
        "lint/.claude/settings.json": ("30", "60"),
    }
    texts = {file: (clones / file).read_text("utf-8").replace(*edits[file]) for file in edits}
    for file, text in texts.items():
        clones.write(file, text.encode())
    listed = kept(clones, clones.json(".", *UNDO, "--yes"))
    assert {file for file, reason in listed.items() if reason == "edited"} == set(edits)
    assert {file: (clones / file).read_text("utf-8") for file in edits} == texts


def test_a_chosen_id_an_unknown_file_and_a_link_are_the_users(clones, tmp_path):
    clones.json("app", "init", "--id", "shop")
    set_up(clones, "codex")
    clones.write("core/.prd_plugin/plan.md", "Mine")
    outside = Sandbox(tmp_path).write("outside/file", "Mine")
    symlink(clones / "lint/.prd_plugin/local", outside.parent)
    result = clones.json(".", *UNDO, "--yes")
    assert (result["repos"], outside.read_text()) == ([], "Mine")
    assert kept(clones, result)["core/.prd_plugin/plan.md"] == "edited"


def test_a_broken_host_file_fails_that_repo_only_and_a_repeat_finishes(clones):
    set_up(clones, "claude-code")
    file = clones / "core/.mcp.json"
    text = file.read_text()
    file.write_text(text + "{")
    clones.write("lint/opencode.json", "{ not about us")
    result = clones.json(".", *UNDO, "--yes", code=1)
    assert (set(codes(result)), sorted(result["repos"])) == ({"file-invalid"}, ["app", "lint"])
    file.write_text(text)
    assert clones.json(".", *UNDO, "--yes")["ok"]
    assert not file.exists()


def test_another_trees_entries_and_the_users_own_driver_stay(clones, tmp_path, fenced_home):
    set_up(clones, "codex")
    other = Sandbox(tmp_path / "other")
    other.repo("api")
    other.json("api", "install", "claude-desktop")
    other.json("api", "install", "codex", "--wake")
    clones.git("app", "config", "merge.wsctl.driver", "mine %A")
    clones.json(".", *UNDO, "--yes")
    assert "hook watch" in (fenced_home / ".codex/hooks.json").read_text()
    [desktop] = fenced_home.rglob("claude_desktop_config.json")
    assert "wsctl" in json.loads(desktop.read_text())["mcpServers"]
    assert clones.git("app", "config", "merge.wsctl.driver").strip() == "mine %A"


def test_it_takes_no_host(clones):
    assert clones.json(".", *UNDO, "--host", "codex", code=2)["error"]["code"] == "usage"
