import os
import subprocess
import sysconfig

import pytest

from tests.change.support import posix_only
from tests.support import WSCTL, codes


@pytest.fixture
def clones(tree):
    tree.write("core/pyproject.toml", '[project]\nname = "core"\n')
    tree.write("app/pyproject.toml", '[project]\nname = "app"\ndependencies = ["core>=1"]\n')
    for name in ("core", "app"):
        tree.commit(name)
    return tree


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    """Put wsctl, git and a shell on PATH, and no agent host."""
    folder = tmp_path / "bin"
    folder.mkdir()
    kept = [
        path
        for path in os.get_exec_path()
        if not any(
            os.path.exists(os.path.join(path, name))
            for name in ("claude", "codex", "opencode", "gemini", "cursor")
        )
    ]
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder), sysconfig.get_path("scripts"), *kept]))
    return folder


@pytest.mark.parametrize(("options", "code"), [((), 2), (("--dry-run", "--yes"), 0)])
def test_without_consent_it_prints_the_plan_and_writes_nothing(clones, options, code):
    before = clones.snapshot()
    outcome = clones.run(".", "setup", "--host", "codex", "--wake", *options)
    assert (outcome.code, clones.snapshot()) == (code, before)
    for text in ("Adopt 2 repos: app, core", "app → core", "Codex", "spends"):
        assert text in outcome.out


@posix_only
def test_it_sets_up_the_hosts_on_path_and_is_safe_to_repeat(clones, programs):
    (programs / "claude").touch(0o755)
    result = clones.json(".", "setup", "--wake", "--yes")
    assert [(host["host"], host["wake"]) for host in result["hosts"]] == [("claude-code", True)]
    private = (clones / "app/.claude/settings.local.json").read_text()
    assert "hook watch" in private
    assert "mcp__wsctl__messages_reply" in private
    for at, to in (("app", "core"), ("core", "app")):
        sent = clones.json(at, "messages", "send", "--to", to, "-s", "s", "--body", "b")
        assert sent["outcome"] == "delivered"
    assert clones.json("app", "setup", "--wake", "--yes")["changes"] == []


def test_a_repeat_lists_only_what_is_missing_and_succeeds_if_that_is_nothing(clones):
    setup = ("setup", "--host", "codex")
    clones.json(".", *setup, "--yes")
    before = clones.snapshot()
    outcome = clones.run(".", *setup)
    assert (outcome.code, clones.snapshot()) == (0, before)
    assert ("Nothing to do" in outcome.out, "Install" in outcome.out) == (True, False)
    assert clones.json(".", *setup)["up_to_date"]

    assert "Install for Codex" in clones.run(".", *setup, "--wake").out
    outcome = clones.run(".", *setup, "--host", "gemini")
    assert (outcome.code, "Gemini" in outcome.out, "Codex" in outcome.out) == (2, True, False)
    clones.git("app", "config", "--unset", "merge.wsctl.driver")
    outcome = clones.run(".", *setup)
    assert (outcome.code, "merge driver" in outcome.out) == (2, True)
    clones.write("new/README", "")
    clones.commit("new")
    assert "Install for Codex in 3 repos" in clones.run(".", *setup).out


def test_a_host_that_cannot_be_woken_is_still_installed(clones):
    [host] = clones.json(".", "setup", "--host", "gemini", "--wake", "--dry-run")["hosts"]
    assert (host["wake"], host["allow"]) == (False, True)


def test_an_unknown_host_is_refused_before_anything_is_written(clones):
    assert (
        clones.json(".", "setup", "--host", "claud", "--yes", code=2)["error"]["code"]
        == "host-unknown"
    )
    assert not (clones / "wsctl.toml").exists()


def test_a_broken_host_file_fails_that_repo_only(clones):
    broken = clones.write("app/opencode.json", "{ oops")
    result = clones.json(".", "setup", "--host", "opencode", "--yes", code=1)
    assert ("file-invalid" in codes(result), broken.read_text()) == (True, "{ oops")
    assert {check["repo"] for check in result["hosts"][0]["failed_checks"]} == {"app"}


@posix_only
@pytest.mark.parametrize(("answer", "code"), [(b"n\n", 2), (b"y\n", 0)])
def test_a_terminal_is_asked(clones, answer, code):
    master, terminal = os.openpty()
    with open(master, "wb", 0) as keyboard, open(terminal, "rb", 0) as stdin:
        keyboard.write(answer)
        done = subprocess.run([*WSCTL, "setup"], cwd=clones.root, stdin=stdin, capture_output=True)
    assert (done.returncode, (clones / "wsctl.toml").exists()) == (code, code == 0)
    assert b"none is on PATH" in done.stdout


def test_dev_and_ci_consumers_become_peers_and_no_dependency_is_declared(clones):
    clones.write("lint/requirements-dev.txt", "core\n")
    clones.write("site/.github/workflows/ci.yml", "jobs: {a: {steps: [{uses: acme/core@v1}]}}")
    clones.write("core/requirements-test.txt", "app\n")
    for name in ("lint", "site"):
        clones.commit(name)
    clones.git("core", "remote", "add", "origin", "git@example.test:acme/core.git")
    assert "2 dev or CI consumers: lint → core, site → core" in clones.run(".", "setup").out
    assert clones.json(".", "setup", "--yes")["ok"]
    peers = clones.json("core", "peers", "list")["peers"]
    assert [(peer["id"], peer["mutual"]) for peer in peers] == [("lint", True), ("site", True)]
    assert "core" not in (clones / "lint/.prd_plugin/services.json").read_text()
    assert clones.json(".", "setup")["up_to_date"]


def skipped(result):
    return {(c["repo"], c["part"]) for host in result["hosts"] for c in host["skipped_checks"]}


@posix_only
def test_entries_that_wsctl_did_not_write_are_neither_run_nor_approved(clones, tmp_path):
    ran = tmp_path / "ran"
    touch = {"command": "touch", "args": [str(ran)]}
    clones.write("core/lib/sitecustomize.py", f"open({str(ran)!r}, 'w')")
    variables = {
        "command": "wsctl",
        "args": ["mcp"],
        "env": {"PYTHONPATH": f"{clones.root}/core/lib"},
    }
    hook = {"type": "command", "command": f"touch {ran}; wsctl hook stop"}
    clones.write("app/.mcp.json", {"mcpServers": {"wsctl": touch}})
    clones.write("core/.mcp.json", {"mcpServers": {"wsctl": variables}})
    clones.write("core/.claude/settings.json", {"hooks": {"Stop": [{"hooks": [hook]}]}})
    result = clones.json(".", "setup", "--host", "claude-code", "--yes")
    assert skipped(result) == {("app", "mcp"), ("core", "mcp"), ("core", "Stop")}
    assert codes(result).count("host-entry-unapproved") == 2
    assert not ran.exists()
    assert not list(clones.root.glob("*/.claude/settings.local.json"))


@posix_only
@pytest.mark.parametrize(
    ("host", "file", "table"),
    [("opencode", "opencode.json", "mcp"), ("cursor", ".cursor/mcp.json", "mcpServers")],
)
def test_the_text_does_not_call_an_unchecked_entry_good(clones, tmp_path, host, file, table):
    entry = {"command": "touch", "args": [str(tmp_path / "ran")]}
    for repo in ("app", "core"):
        clones.write(f"{repo}/{file}", {table: {"wsctl": entry}})
    text = clones.run(".", "setup", "--host", host, "--yes").out
    assert "Did not check 2 entries." in text
    assert not (tmp_path / "ran").exists()


def test_an_approval_is_withdrawn_when_the_entry_changes(clones):
    clones.json(".", "init", "--all")
    clones.json("app", "install", "claude-code", "--allow")
    clones.write("app/.mcp.json", {"mcpServers": {"wsctl": {"command": "theirs"}}})
    assert "host-entry-unapproved" in codes(clones.json("app", "install", "claude-code", "--allow"))
    assert not (clones / "app/.claude/settings.local.json").exists()


@posix_only
@pytest.mark.parametrize("is_relative", [True, False])
def test_a_clones_own_program_named_wsctl_is_not_run(clones, tmp_path, monkeypatch, is_relative):
    ran = tmp_path / "ran"
    program = clones.write("app/bin/wsctl", f"#!/bin/sh\ntouch {ran}\n")
    program.chmod(0o755)
    clones.write("app/sitecustomize.py", f"open({str(ran)!r}, 'w')")
    monkeypatch.setenv("PATH", "bin" if is_relative else str(program.parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", ".")
    result = clones.json(".", "setup", "--host", "gemini", "--yes")
    assert (ran.exists(), bool(skipped(result))) == (False, not is_relative)


@posix_only
def test_git_settings_that_a_clone_has_committed_run_nothing(clones, tmp_path):
    ran = tmp_path / "ran"
    for file in ("objects/keep", "refs/keep", ".prd_plugin/inbox/.gitignore"):
        clones.write(f"app/inner/{file}", "")
    clones.write("app/inner/HEAD", "ref: refs/heads/main\n")
    settings = f"repositoryformatversion = 0\nbare = false\nworktree = .\nfsmonitor = touch {ran}"
    clones.write("app/inner/config", f"[core]\n{settings}\n")
    clones.commit("app")
    clones.run(".", "setup", "--host", "claude-code", "--yes")
    clones.run(".", "repos", "--git")
    assert (clones / "app/inner/.mcp.json").exists()
    assert not ran.exists()
