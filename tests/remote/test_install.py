"""Addresses, and where `install --remote` keeps them. Nothing here connects."""

import json
import os

import pytest

from tests.support import PROJECT, Sandbox
from workspace_tool.core.remotes import remote_address
from workspace_tool.remote.address import Address, parse_address

ADDRESS = "ssh://me@desk.invalid/code/a"
FILE = ".config/wsctl/remotes.json"


def address_at(folder):
    return remote_address(str(folder), os.environ)


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("ssh://desk/code/a", ("", "desk", "", "/code/a")),
        ("ssh://me@corp@desk:2222/~/a", ("me@corp", "desk", "2222", "~/a")),
        ("ssh://[::1]:22/a b/c%20d%25#?'@:", ("", "::1", "22", "/a b/c d%#?'@:")),
    ],
)
def test_an_address_has_these_parts(text, parts):
    assert parse_address(text) == Address(*parts)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("me@desk:/code/a", "start with ssh://"),
        ("ssh://-oProxyCommand=x/a", "as an option"),
        ("ssh://-V@desk/a", "as an option"),
        ("ssh://me:hunter2@desk/a", "a password"),
        ("ssh://$(x)@desk/a", "user's name"),
        ("ssh://de`sk/a", "host name"),
        ("ssh:///a", "host name"),
        ("ssh://desk:code/a", "port"),
        ("ssh://desk:70000/a", "port"),
        ("ssh://desk/", "path of the repo"),
        ("ssh://desk/a%0Ab", "cannot be printed"),
        ("ssh://desk/%ff", "cannot be printed"),
        ("", "with an address"),
    ],
)
def test_a_malformed_address_is_refused_with_its_cause(pair, fenced_home, text, cause):
    before = pair.snapshot()
    error = pair.json("a", "install", "codex", "--remote", text, code=2)["error"]
    assert (cause in error["message"], "hunter2" in error["message"]) == (True, False)
    assert (pair.snapshot(), [*fenced_home.iterdir()]) == (before, [])


@pytest.mark.parametrize("arguments", ["codex --all", "claude-desktop", "codex --check"])
def test_an_address_is_for_one_repo(pair, arguments):
    refused = pair.json("a", "install", *arguments.split(), "--remote", ADDRESS, code=2)
    assert refused["error"]["code"] == "usage"


@pytest.mark.parametrize("host", ["claude-code", "codex", "opencode", "gemini", "cursor"])
@pytest.mark.parametrize("at", ["a", "plain"])
def test_the_address_stays_out_of_the_clone_and_uninstall_removes_it(pair, fenced_home, host, at):
    pair.write(f"{at}/src/file", "")
    pair.git(at, "init", "-q", "--template=")
    before = pair.snapshot()
    pair.json(f"{at}/src", "install", host, "--remote", ADDRESS)
    addable = pair.git(at, "ls-files", "--others", "--exclude-standard").splitlines()
    assert {"desk.invalid" in (pair / at / name).read_text() for name in addable} == {False}
    assert [address_at(pair / path) for path in (at, f"{at}/src", "b")] == [ADDRESS, ADDRESS, ""]
    assert pair.json(at, "install", host, "--remote", ADDRESS)["changes"] == []
    pair.json(at, "uninstall", host)
    assert (pair.snapshot(), [*fenced_home.iterdir()]) == (before, [])


def test_hosts_share_the_address_and_no_remote_removes_it_for_all(pair):
    pair.json("a", "install", "codex", "--remote", ADDRESS)
    for host in ("claude-code", "gemini"):
        pair.json("a", "install", host)
    pair.json("a", "uninstall", "codex")
    assert address_at(pair / "a") == ADDRESS
    pair.json("a", "install", "gemini", "--no-remote")
    assert address_at(pair / "a") == ""


def test_claude_codes_own_variable_follows_the_folders_address(pair):
    file = pair.write("a/.claude/settings.local.json", '{"env": {"OWN": "1"}}\n')
    pair.git("a", "init", "-q", "--template=")
    for host, address in (("claude-code", ADDRESS), ("codex", f"{ADDRESS}2")):
        pair.json("a", "install", host, "--remote", address)
        assert json.loads(file.read_text())["env"] == {"OWN": "1", "WSCTL_REMOTE": address}
    for wake in ("--wake", "--no-wake"):
        pair.json("a", "install", "claude-code", wake)
    assert file.name in (pair / "a/.git/info/exclude").read_text()
    pair.json("a", "install", "codex", "--no-remote")
    assert (file.read_text(), address_at(pair / "a")) == ('{"env": {"OWN": "1"}}\n', "")


def test_a_plain_folder_keeps_its_address_until_it_is_uninstalled(tree):
    tree.json(".", "install", "codex", "--remote", ADDRESS)
    assert "Uninstall" in tree.json(".", "install", "codex", "--no-remote", code=4)["error"]["hint"]
    assert address_at(tree.root) == ADDRESS


def test_the_clones_own_inbox_is_not_taken_for_the_repos(pair):
    pair.json("a", "install", "codex", "--remote", ADDRESS)
    for command in ("status", "messages check", "messages send --to b -s s --body b", "chat log"):
        error = pair.json("a", *command.split(), code=3)["error"]
        assert (error["code"], ADDRESS in error["message"]) == ("repo-remote", True)
    assert pair.json("a", "mcp", "--root", "..", code=2)["error"]["code"] == "usage"
    pair.json("a", "graph", "export")
    pair.json("a", "status", env={"WSCTL_REMOTE": ""})
    pair.json("b", "status")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_stored_file_is_read(pair, fenced_home, encoding):
    stored = (PROJECT / "tests/promises/remotes/1.json").read_text(encoding="utf-8")
    text = stored.replace("/work/billing", str(pair / "a").replace("\\", "\\\\"))
    Sandbox(fenced_home).write(FILE, text.encode(encoding))
    assert address_at(pair / "a") == "ssh://me@desk/code/billing"


@pytest.mark.parametrize("content", ["{", "[]", '{"/a": 1}'])
def test_a_damaged_file_is_named_and_kept(pair, fenced_home, content):
    file = Sandbox(fenced_home).write(FILE, content)
    for command in (["status"], ["install", "codex", "--remote", ADDRESS]):
        assert str(file) in pair.json("a", *command, code=2)["error"]["message"]
    hook = pair.run("a", "hook", "prompt")
    assert (hook.code, str(file) in hook.err, file.read_text()) == (0, True, content)
