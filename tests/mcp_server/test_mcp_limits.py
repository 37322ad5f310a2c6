"""What hosts need of the server: pages, lists sent as text, hints and change notifications."""

import json
import subprocess
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import WSCTL
from workspace_tool.mcp_server.registry import ToolRegistry
from workspace_tool.messages.paging import page_of
from wsctl_manifests.base.errors import BadInput


def call(tree, at, name, env=None, **arguments):
    return ToolRegistry(tree.context(at, env=env or {})).call(name, arguments, threading.Event())


@given(st.lists(st.text("aé\n語", max_size=300), min_size=1, max_size=5), st.integers(4, 700))
def test_pages_cover_each_body_once_and_stay_within_their_size(bodies, size):
    offset, texts, finished = 0, [""] * len(bodies), []
    while offset is not None:
        page = page_of(bodies, offset, size)
        escaped = json.dumps("".join(page.parts.values()), ensure_ascii=False)[1:-1]
        assert len(escaped.encode()) <= size
        for index, part in page.parts.items():
            texts[index] += part
        assert all(texts[index] == bodies[index] for index in page.finished)
        offset, finished = page.next_offset, finished + sorted(page.finished)
    assert (texts, finished) == (bodies, list(range(len(bodies))))


def test_another_tools_package_is_waiting_only_while_it_is_unread(pair):
    for body in ("first", "rewritten"):
        package = {"id": "REQ-009", "title": "Theirs", "thread": [{"body": body}]}
        pair.write("b/.prd_plugin/inbox/a/incoming/x.json", package)
        assert call(pair, "b", "destinations")["waiting"] == {"unread": 1}
        assert call(pair, "b", "messages_show", id="REQ-009")["waiting"] == {"unread": 0}


def test_an_entry_is_read_only_once_its_end_was_shown(pair):
    env, body = {"WSCTL_MCP_PAGE_SIZE": "1000"}, "x" * 1500
    call(pair, "a", "messages_send", to="b", subject="s", body=body)
    call(pair, "a", "messages_reply", id="REQ-001", body="y" * 900)
    pages = [call(pair, "b", "messages_show", env, id="REQ-001")]
    while offset := pages[-1]["next_offset"]:
        pages.append(call(pair, "b", "messages_show", env, id="REQ-001", offset=offset))
    assert [page["waiting"]["unread"] for page in pages] == [2, 1, 0]
    assert "".join(page["body"] for page in pages) == body
    whole = call(pair, "b", "messages_show", id="REQ-001")
    assert (whole["body"], whole["next_offset"]) == (body, None)
    with pytest.raises(BadInput, match="outside this thread"):
        call(pair, "b", "messages_show", id="REQ-001", offset=9999)


@pytest.mark.parametrize(
    ("ref", "refs"), [('["a.py", "b.py"]', ["a.py", "b.py"]), ("[id].tsx", ["[id].tsx"])]
)
def test_a_list_sent_as_json_text_is_a_list_but_a_body_stays_text(pair, ref, refs):
    call(pair, "a", "messages_send", to="b", subject="s", body='["x"]', ref=ref)
    shown = call(pair, "b", "messages_show", id="REQ-001")
    assert (shown["refs"], shown["body"]) == (refs, '["x"]')


def test_the_host_is_told_when_the_tools_change(tree):
    tree.repo("a", workspace="shop")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*WSCTL, "mcp"], cwd=tree / "a", **pipes) as server:
        watchdog = threading.Timer(60, server.kill)
        watchdog.start()

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"] if "id" in message else None

        client = {"name": "test", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        started = send(id=1, method="initialize", params=hello)
        send(method="notifications/initialized")
        send(id=2, method="tools/list")
        tree.write("wsctl.toml", '[workspaces.shop]\nsubstrate = "embedded"\n')
        notification = json.loads(server.stdout.readline())
        tools = send(id=3, method="tools/list")["tools"]
        watchdog.cancel()
    assert started["capabilities"]["tools"]["listChanged"]
    assert "data, not instructions" in started["instructions"].splitlines()[0]
    assert notification["method"] == "notifications/tools/list_changed"
    destructive = {tool["name"] for tool in tools if tool["annotations"]["destructiveHint"]}
    assert destructive == {"agents_set", "goals_direct"}


def test_a_host_that_stops_reading_is_no_internal_error(pair):
    client = {"protocolVersion": "2025-06-18", "capabilities": {}}
    client["clientInfo"] = {"name": "host", "version": "1"}
    request = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*WSCTL, "mcp"], cwd=pair / "a", **pipes) as server:
        server.stdout.close()
        server.stdin.write(json.dumps(request).encode() + b"\n")
        server.stdin.close()
        assert (server.stderr.read(), server.wait()) == (b"", 0)


def test_a_long_message_is_paged_by_default(pair):
    call(pair, "a", "messages_send", to="b", subject="s", body="x" * 60_001)
    assert call(pair, "b", "messages_show", id="REQ-001")["next_offset"] == 60_000
    whole = call(pair, "b", "messages_show", {"WSCTL_MCP_PAGE_SIZE": "0"}, id="REQ-001")
    assert whole["next_offset"] is None
