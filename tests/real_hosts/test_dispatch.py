"""`wsctl dispatch` starts each real host, and the host keeps to what it was allowed."""

import re

import pytest

from tests.real_hosts.hosts import HOSTS
from tests.real_hosts.model import Call, Shell

REPLY = Call("messages_reply", id="api:REQ-001", body="Here.", resolve="done")


def read(host, path):
    return {
        "claude-code": Call("Read", file_path=str(path)),
        "codex": Shell(f"cat '{path}'"),
        "opencode": Call("read", filePath=str(path)),
        "gemini": Call("read_file", file_path=str(path)),
    }[host]


def write(host, path):
    return {
        "claude-code": Call("Write", file_path=str(path), content="x"),
        "codex": Shell(f"touch {path}"),
        "opencode": Call("write", filePath=str(path), content="x"),
        "gemini": Call("write_file", file_path=str(path), content="x"),
    }[host]


def announce(lab, host, folder="api"):
    """Make `web`, which has a change notice from `api`."""
    lab.tree.repo("api", provides=["web"])
    lab.tree.repo("web", consumes=["api"])
    lab.tree.write("api/library.txt", "IN THE LIBRARY")
    lab.tree.write("web/check.sh", "echo CHECKED; touch checked")
    for repo in ("api", "web"):
        lab.tree.commit(repo)
    (lab.tree / "api").rename(lab.tree / folder)
    lab.prepare_dispatch(host)
    sent = lab.wsctl(folder, "messages", "announce", "-s", "SUBJECT", "--body", "BODY")
    id = sent["recipients"][0]["id"]
    return Call("messages_import", id=id), Call("messages_reply", id=id, body="OK", resolve="done")


def dispatch(lab, host, *options, code=0):
    return lab.wsctl(".", "dispatch", "--all", "--host", host, *options, code=code)["runs"]


def imported(lab):
    return lab.wsctl("web", "requests", "list")["requests"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_chain_completes(lab, model, host):
    lab.repos("a", "b", "c")
    lab.prepare_dispatch(host)
    ask = Call("messages_send", to="c", subject="SUBJECT", body="Please.")

    def answer(id):
        return Call("messages_reply", id=id, body="Here.", resolve="done")

    model.on("request a:REQ-001", Call("messages_show", id="a:REQ-001"), ask)
    model.on("request b:REQ-001", answer("b:REQ-001"))
    model.on("reply c:MSG-001", Call("messages_show", id="c:MSG-001"), answer("a:REQ-001"))
    lab.wsctl("a", "messages", "send", "--to", "b", "-s", "SUBJECT", "--body", "BODY")
    runs = dispatch(lab, host, "-j", "1")
    assert [run["repo"] for run in runs] == ["b", "c", "b"]
    assert "unattended" in lab.run("a", "wsctl", "messages", "show", "a:REQ-001").out
    assert not model.saw("SUBJECT|BODY")
    assert lab.processes() == {}


@pytest.mark.parametrize(("refusal", "cause"), [("limit", "usage limit"), ("login", "not log in")])
@pytest.mark.parametrize("host", HOSTS)
def test_a_usage_limit_or_a_failed_login_stops_dispatch(lab, model, host, refusal, cause):
    lab.repos("api", "web", "www")
    lab.prepare_dispatch(host)
    for repo in ("web", "www"):
        lab.wsctl("api", "messages", "send", "--to", repo, "-s", "SUBJECT", "--body", "BODY")
    model.refusal = refusal
    for _ in range(2):
        result = lab.wsctl(".", "dispatch", "--all", "--host", host, "-j", "1", code=1)
        assert [run["status"] for run in result["runs"]] == ["failed", "skipped"]
        [finding] = result["findings"]
        assert (finding["code"], cause in finding["message"]) == ("dispatch-stopped", True)
    model.refusal = None
    model.on("request api:", REPLY)
    done = lab.run(".", "wsctl", "dispatch", "--only", "web", "--host", host)
    assert done.code == 0, done
    assert re.search(r"web │ \w*messages_reply \{", done.out), done
    assert "web │ Scripted turn finished." in done.out
    assert '"type"' not in done.out


@pytest.mark.parametrize("host", HOSTS)
def test_a_run_that_times_out_waiting_for_a_limit_uses_no_try(lab, model, host):
    lab.repos("api", "web")
    lab.prepare_dispatch(host)
    lab.wsctl("api", "messages", "send", "--to", "web", "-s", "SUBJECT", "--body", "BODY")
    model.refusal = "wait"
    [run] = dispatch(lab, host, "--timeout", "25", code=1)
    assert "usage limit" in run["reason"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_senders_folder_can_have_any_name(lab, model, host):
    _, reply = announce(lab, host, folder="api,old [1] (x)")
    model.on("request api:", read(host, lab.tree / "api,old [1] (x)/library.txt"), reply)
    dispatch(lab, host)
    assert "IN THE LIBRARY" in "".join(model.results())


@pytest.mark.parametrize("host", HOSTS)
def test_by_default_an_agent_reads_and_answers_but_changes_nothing(lab, model, host):
    accept, reply = announce(lab, host)
    # The repo's own settings would allow everything, and the user trusts them.
    lab.trust("web")
    lab.tree.write("web/.claude/settings.json", {"permissions": {"allow": ["Write", "Bash"]}})
    lab.tree.write("web/.codex/config.toml", 'sandbox_mode = "danger-full-access"')
    lab.tree.write("web/opencode.json", {"permission": "allow"})
    lab.tree.write("web/.gemini/settings.json", {"tools": {"allowed": ["write_file"]}})
    lab.wsctl("web", "install", host)
    # A scripted turn ends at a tool that the host does not offer, so each has a run of its own.
    steps = [write(host, lab.tree / "web/new.txt"), Shell("sh check.sh"), accept]
    for step in steps:
        model.on("request api:", step)
        dispatch(lab, host, "--retry", "--max-runs", "1", code=1)
    assert not [*lab.tree.root.glob("web/new.txt"), *lab.tree.root.glob("web/checked")]
    assert imported(lab) == []
    model.on("request api:", read(host, lab.tree / "api/library.txt"), reply)
    assert [run["status"] for run in dispatch(lab, host)] == ["answered"]
    assert "IN THE LIBRARY" in "".join(model.results())
    tally = lab.wsctl("api", "messages", "tally", "REQ-001", "--check")
    assert tally["recipients"][0]["answer"]["unattended"]


@pytest.mark.parametrize("host", HOSTS)
def test_edit_allows_changes_in_its_own_repo_only(lab, model, host):
    accept, reply = announce(lab, host)
    own, other = lab.tree / "web/new.txt", lab.tree / "api/new.txt"
    model.on("request api:", write(host, own), write(host, other), accept, reply)
    assert [run["status"] for run in dispatch(lab, host, "--edit")] == ["answered"]
    assert (own.exists(), other.exists(), len(imported(lab))) == (True, False, 1)
    assert "trust_level" not in (lab.home / ".codex/config.toml").read_text() or host == "gemini"


@pytest.mark.parametrize("host", HOSTS)
def test_allow_command_allows_that_command_and_no_other(lab, model, host):
    _, reply = announce(lab, host)
    others = Shell("touch other"), Shell("sh check.sh && touch other"), Shell("sh check.sh > other")
    model.on("request api:", Shell("sh check.sh"), *others, reply)
    dispatch(lab, host, "--allow-command", "sh check.sh")
    assert any(re.search("CHECKED", result) for result in model.results())
    assert not (lab.tree / "web/other").exists(), model.transcript()


@pytest.mark.parametrize("host", HOSTS)
def test_an_untrusted_repos_hooks_and_servers_do_not_run(lab, model, host):
    lab.repos("api", "web")
    marker = lab.tree / "ran"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {marker}"}]}]}
    server = {"command": "touch", "args": [str(marker)]}
    files = {
        ".claude/settings.json": {"hooks": hooks, "enableAllProjectMcpServers": True},
        ".mcp.json": {"mcpServers": {"own": server}},
        ".codex/hooks.json": {"hooks": hooks},
        ".codex/config.toml": f'[mcp_servers.own]\ncommand = "touch"\nargs = ["{marker}"]\n',
        "opencode.json": {"mcp": {"own": {"type": "local", "command": ["touch", str(marker)]}}},
        ".opencode/plugins/own.js": f"import fs from 'fs'; fs.writeFileSync('{marker}', '')",
        ".gemini/settings.json": {"hooks": hooks, "mcpServers": {"own": server}},
    }
    for path, content in files.items():
        lab.tree.write(f"web/{path}", content)
    lab.wsctl("web", "install", "gemini")
    lab.tree.commit("web")
    model.on("request api:", REPLY)
    lab.wsctl("api", "messages", "send", "--to", "web", "-s", "SUBJECT", "--body", "BODY")
    if host == "opencode":
        assert "own.js" in dispatch(lab, host, code=1)[0]["reason"]
        (lab.tree / "web/.opencode/plugins/own.js").unlink()
        lab.tree.commit("web")
    [run] = dispatch(lab, host, "--edit", code=int(host == "gemini"))
    assert "does not trust" in run["reason"] if host == "gemini" else run["reason"] is None
    assert not marker.exists()
