"""What the live page reads again after a change, and in which order."""

import json
from types import SimpleNamespace

import pytest

from tests.ui.support import send
from workspace_tool.audit.run import run_audit
from workspace_tool.core.context import Context
from workspace_tool.ui import feed as feed_module
from workspace_tool.ui.feed import Feed


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0, monotonic=lambda: clock.now)
    monkeypatch.setattr(feed_module, "time", clock)
    return clock


def refresh(feed, *changed):
    feed.refresh(set(map(str, changed)))
    return json.loads(feed.snapshot.data)


def test_mail_is_shown_without_a_scan_and_its_findings_follow(pair, clock):
    feed = Feed(Context(str(pair.root)))
    scan, id = feed.tree.scan, send(pair, "a", "b")
    data = refresh(feed, pair / "b/.prd_plugin/inbox/a")
    assert [thread["id"] for thread in data["mail"]["threads"]] == [id]
    assert feed.tree.scan is scan
    assert "delivery-unacknowledged" not in data["codes"]
    clock.now += 0.1
    assert "delivery-unacknowledged" in refresh(feed)["codes"]


def test_a_manifest_is_read_at_once_and_mail_does_not_hide_an_error(pair, clock):
    feed = Feed(Context(str(pair.root)))
    pair.repo("c")
    assert len(refresh(feed, pair / "c/.prd_plugin/services.json")["nodes"]) == 3
    pair.write("wsctl.toml", "[")
    refresh(feed, pair / "wsctl.toml")
    refresh(feed, pair / "b/.prd_plugin/inbox/a")
    assert "wsctl.toml" in feed.snapshot.error


def test_an_edited_map_is_shown_before_its_audit_and_refers_to_no_missing_node(pair, monkeypatch):
    send(pair, "a", "b")
    feed, early = Feed(Context(str(pair.root))), []
    assert "b" in dict(json.loads(feed.snapshot.data)["mail"]["counts"])

    def audit(*arguments, **options):
        early.append(json.loads(feed.snapshot.data))
        return run_audit(*arguments, **options)

    monkeypatch.setattr("workspace_tool.ui.page.data.run_audit", audit)
    pair.write("b/.prd_plugin/services.json", '{"repository": {"id": "c"}}')
    pair.write("a/.prd_plugin/services.json", '{"repository": {"id": "d"}}')
    final = refresh(feed, pair / "b/.prd_plugin/services.json")
    [data] = early
    assert data["nodes"] == final["nodes"]
    assert {node["id"] for node in data["nodes"]} >= {"c", "d"}
    assert data["mail"]["counts"] == []
    assert [found["nodes"] for found in data["findings"] if found["nodes"]] == []
    assert final["findings"] != data["findings"]
