import json
import os
import subprocess
import sys

import pytest
from msgspec.structs import asdict

from tests.support import WSCTL
from tests.team.support import Caller
from wsctl_manifests.base.processes import identify


def test_stop_announces_a_count_once_and_the_session_stays_busy(shop):
    web, ledger = shop.join(), shop.join("ledger")
    shop.operator.post("LOBBY")
    shop.send(web, "ledger", body="SECRET")
    output = json.loads(ledger.hook("stop"))
    assert output["decision"] == "block"
    assert "1 new direct message" in output["reason"]
    assert not any(word in output["reason"] for word in ("SECRET", "LOBBY", "web"))
    assert shop.presence()["ledger-alpha"] == "busy"
    assert ledger.hook("stop") == ""
    assert shop.presence()["ledger-alpha"] == "idle"
    assert "LOBBY" in ledger.hook("prompt")
    assert ledger.read() == ["LOBBY", "SECRET"]


@pytest.mark.parametrize("event", ["prompt", "session-start"])
def test_other_hooks_announce_a_direct_message_among_many_events(shop, event):
    web, ledger = shop.join(), shop.join("ledger")
    shop.send(web, "ledger")
    for _ in range(4):
        web.post("noise")
    assert "1 new direct message" in ledger.hook(event)
    assert ledger.hook("stop") == ""


def test_turn_is_not_extended_twice_or_for_read_messages_or_when_disabled(shop):
    web, ledger, reader, off = (shop.join(name) for name in ("web", "ledger", "reader", "off"))
    shop.send(web, "ledger", "reader", "off")
    reader.read()
    shop.operator("agents", "suspend", "off")
    assert ledger.hook("stop", stop_hook_active=True) == reader.hook("stop") == ""
    assert off.hook("stop") == ""
    assert "1 new direct message" in ledger.hook("prompt")


def test_hooks_of_an_agent_started_within_a_turn_are_ignored(shop):
    web, ledger = shop.join(), shop.join("ledger")
    ledger.hook("prompt", session_id="parent")
    shop.send(web, "ledger")
    for event in ("session-start", "prompt", "stop", "stop"):
        assert "ledger-alpha" not in ledger.hook(event, session_id="child", source="startup")
    assert (shop.presence()["ledger-alpha"], shop.session("ledger-alpha").turns) == ("busy", 1)
    assert "direct message" in ledger.hook("stop", session_id="parent")


@pytest.mark.parametrize("payload", [{}, {"session_id": "child", "source": "clear"}])
def test_hooks_of_a_descendant_of_the_host_are_ignored(shop, payload):
    ledger = shop.join("ledger")
    shop.spawn("web", "hook", "prompt", stdin='{"session_id": "parent"}', env=ledger.env)
    script = (
        "import subprocess\n"
        "for event in ('session-start', 'stop'):\n"
        f"    subprocess.run([*{WSCTL}, 'hook', event], input={json.dumps(payload).encode()})"
    )
    env = os.environ | ledger.env
    assert not subprocess.check_output(
        [sys.executable, "-c", script], cwd=shop / "web", env=env
    ).count(b"ledger-alpha")
    assert shop.presence() == {"ledger-alpha": "busy"}
    shop.spawn("web", "hook", "stop", stdin='{"session_id": "parent"}', env=ledger.env)
    assert shop.presence() == {"ledger-alpha": "idle"}


def test_hooks_of_another_host_are_ignored_even_after_an_mcp_join(shop):
    ledger = shop.join("ledger")
    ledger.hook("prompt", session_id="parent")
    with shop.server("web", ledger.env) as call:
        assert call("agents_join", host_session="child")["handle"] == "ledger-alpha"
    assert shop.session("ledger-alpha").host_session == "parent"
    shop.sql("UPDATE sessions SET host = ?", json.dumps(asdict(identify(os.getpid()))))
    for event in ("session-start", "stop"):
        ledger.hook(event, session_id="child")
    assert shop.presence() == {"ledger-alpha": "busy"}


@pytest.mark.parametrize(("last", "source"), [("stop", "startup"), ("prompt", "clear")])
def test_a_host_that_starts_a_new_chat_is_still_the_session(shop, last, source):
    ledger = shop.join("ledger")
    ledger.hook(last, session_id="old")
    assert "You are ledger-alpha" in ledger.hook("session-start", session_id="new", source=source)
    assert shop.presence() == {"ledger-alpha": "idle"}
    ledger.hook("prompt", session_id="new")
    ledger.hook("stop", session_id="old")
    assert shop.presence() == {"ledger-alpha": "busy"}
    ledger.hook("stop", session_id="new")
    assert shop.presence() == {"ledger-alpha": "idle"}


def test_the_thread_id_of_a_call_ties_its_session_to_the_hooks(shop):
    with shop.server("web", {"CLAUDE_CODE_SESSION_ID": "inherited"}) as call:
        call("agents_join", name="ledger", meta={"threadId": "thread-1"})
        shop.send(shop.join(), "ledger")
        hooks = Caller(shop, "web", {})
        assert hooks.hook("stop", session_id="inherited") == ""
        assert "direct message" in hooks.hook("stop", session_id="thread-1")


def test_idle_agent_without_a_pane_is_notified_at_its_next_prompt(shop):
    web, ledger = shop.join(), shop.join("ledger")
    ledger.hook("stop")
    [result] = shop.send(web, "ledger")
    assert (result.outcome, result.hint) == ("queued", "It has no tmux pane.")
    assert "hello" in ledger.hook("prompt")
