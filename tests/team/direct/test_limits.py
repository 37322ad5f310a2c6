import json
import os
import subprocess
from datetime import UTC, datetime

import pytest

from tests.support import WSCTL
from tests.team.support import OPERATOR, Caller
from workspace_tool.api.workspace import Workspace
from workspace_tool.core.credentials import Credentials
from workspace_tool.team.direct import send
from workspace_tool.team.direct.frame import NOTIFICATION
from workspace_tool.team.direct.outcomes import MAX_DIRECT_BYTES
from wsctl_manifests.base.errors import BadInput

VERBS = [("send", "ledger", "--body", "x"), ("reply", "3", "--body", "x"), ("notify", "ledger")]


def outcome(caller, *arguments, code=3):
    [result] = caller("agents", *arguments, code=code)["results"]
    return result["outcome"]


def kept(shop):
    return shop.sql("SELECT count(*) FROM events WHERE channel = 'direct'")[0][0]


def test_a_message_and_its_reply_reach_one_session_each(shop):
    web, second, ledger = shop.join(), shop.join(), shop.join("ledger", at="billing")
    [sent] = web("agents", "send", "@Ledger", "ledger-alpha", "--body", "merged?")["results"]
    assert (sent["to"], sent["outcome"], sent["retryable"]) == ("ledger-alpha", "queued", False)
    assert second.error("agents", "reply", sent["event"], "--body", "x", code=4) == "event-unknown"
    assert outcome(ledger, "reply", sent["event"], "--body", "yes", code=0) == "queued"
    [answer] = web("chat", "read")["events"]
    assert (answer["channel"], answer["from"], answer["reply_to"]) == (
        "direct",
        "ledger-alpha",
        sent["event"],
    )
    assert (second.read(), ledger.read()) == ([], ["merged?"])


def test_agent_name_targets_all_its_sessions_except_the_sender(shop):
    web, *_ = [shop.join() for _ in range(3)]
    assert [result.to for result in shop.send(web, "web")] == ["web-beta", "web-gamma"]


def test_only_events_written_by_a_session_can_be_replied_to(shop):
    web, ledger = shop.join(), shop.join("ledger")
    posts = [caller.post("hi")["event"] for caller in (ledger, web, shop.operator)]
    for event, expected, code in zip(
        posts, ("queued", "self-send", "target-unknown"), (0, 3, 4), strict=True
    ):
        assert outcome(web, "reply", event, "--body", "x", code=code) == expected
    for event in (0, 1, 10**30):
        assert web.error("agents", "reply", event, "--body", "x", code=4) == "event-unknown"


@pytest.mark.parametrize("verb", VERBS)
def test_token_is_required_and_the_error_suggests_no_bypass(shop, verb):
    shop.join("ledger")
    gone = shop.join()
    gone("agents", "leave")
    tokens = [{"WSCTL_AGENT_TOKEN": token} for token in ("", "wrong", gone.token)]
    answers = [Caller(shop, "web", OPERATOR | env)("agents", *verb, code=3) for env in tokens]
    shop.write("wsctl.toml", "")
    answers.append(shop.operator("agents", *verb, code=3))
    assert all(answer == answers[0] for answer in answers)
    [result] = answers[0]["results"]
    assert (result["outcome"], result["hint"], answers[0]["error"]["hint"]) == (
        "unverified",
        "",
        "",
    )
    assert kept(shop) == 0


@pytest.mark.parametrize(
    ("settings", "expected"),
    [("", "no-substrate"), ('substrate = "external"', "unsupported-on-this-substrate")],
)
def test_direct_messages_need_the_embedded_substrate(shop, settings, expected):
    web, _ = shop.join(), shop.join("ledger")
    shop.write("wsctl.toml", f"[workspaces.shop]\n{settings}\n")
    assert [outcome(web, *verb) for verb in VERBS] == [expected] * 3


@pytest.mark.parametrize("repo", ["web", "billing"])
@pytest.mark.parametrize("agents", [{}, {"messaging": "true"}, {"messaging": 1}])
def test_both_repos_must_set_messaging_to_true(shop, repo, agents):
    web, _ = shop.join(), shop.join("ledger", at="billing")
    shop.configure(repo, **agents)
    assert shop.outcomes(web, "ledger") == ["switch-off"]
    assert kept(shop) == 0


def test_checks_run_in_order(shop):
    web, gone, off = shop.join(), shop.join("gone"), shop.join("off")
    for name in ("web", "gone", "off"):
        shop.operator("agents", "set", name, "--disabled")
    gone("agents", "leave")
    names = ("web", "nobody", "gone", gone.handle, off.id)
    shop.configure(messaging=False)
    assert shop.outcomes(web, *names) == ["switch-off"] * 5
    shop.configure(messaging=True)
    assert shop.outcomes(web, *names) == ["agent-disabled"] * 5
    shop.operator("agents", "reset", "web")
    expected = ["self-send", "target-unknown", "target-gone", "target-gone", "target-disabled"]
    assert shop.outcomes(web, *names) == expected
    assert kept(shop) == 0


def test_the_lobbys_switches_do_not_apply(shop):
    web, ledger = shop.join(), shop.join("ledger")
    for name in ("web", "ledger"):
        shop.operator("agents", "set", name, "--no-reply", "--no-listening")
    assert shop.outcomes(web, "ledger") == ["queued"]
    assert ledger.read() == ["hello"]


def test_unknown_target_gets_a_suggestion(shop):
    web, _ = shop.join(), shop.join("ledger", at="billing")
    shop.repo("legal")
    slip, outside, member = (r.hint for r in shop.send(web, "ledgr", "legal", "billing"))
    assert "Did you mean 'ledger'" in slip
    assert "`wsctl messages send --to legal`" in outside
    assert "ledger-alpha" in member


def test_one_refused_target_does_not_block_the_others(shop):
    web, ledger = shop.join(), shop.join("ledger")
    sent = web("agents", "send", "nobody", "ledger", "--body", "x", code=4)
    assert [result["outcome"] for result in sent["results"]] == ["target-unknown", "queued"]
    assert "error" not in sent
    assert ledger.read() == ["x"]


def test_one_message_per_target_in_ten_seconds_and_refusals_do_not_count(shop):
    web, _ = shop.join(), shop.join("ledger")
    shop.freeze()
    seen = []
    for shop.ahead in (0, 9.9, 10, 19.9):
        seen += shop.outcomes(web, "ledger")
    assert seen == ["queued", "rate-limited", "queued", "rate-limited"]
    assert shop.outcomes(shop.join(), "ledger") == ["rate-limited"]
    assert shop.outcomes(shop.join("other"), "ledger") == ["queued"]


def test_four_targets_in_a_turn_however_long_it_is(shop):
    web, names = shop.join(), [shop.join(name).handle for name in "abcde"]
    web.hook("prompt")
    assert shop.outcomes(web, "nobody", *names)[1:] == ["queued"] * 4 + ["fan-out-exceeded"]
    assert shop.outcomes(shop.join(), "e") == ["fan-out-exceeded"]
    shop.ahead = 3600
    assert shop.outcomes(web, "a", "e") == ["queued", "fan-out-exceeded"]
    web.hook("prompt")
    assert shop.outcomes(web, "e") == ["queued"]


def test_four_targets_in_five_minutes_without_turns(shop):
    web, names = shop.join(), [shop.join(name).handle for name in "abcde"]
    shop.freeze()
    shop.send(web, *names[:4])
    seen = []
    for shop.ahead in (299, 300):
        seen += shop.outcomes(web, "e")
    assert seen == ["fan-out-exceeded", "queued"]


@pytest.mark.slow
def test_seven_parallel_sends_let_four_through(shop):
    web, names = shop.join(), [shop.join(name).handle for name in "abcdefg"]
    options = {"cwd": shop / "web", "env": os.environ | web.env, "stdout": subprocess.PIPE}
    arguments = "--body", "x", "--json"
    senders = [
        subprocess.Popen([*WSCTL, "agents", "send", n, *arguments], **options) for n in names
    ]
    answers = [json.loads(sender.communicate()[0])["results"][0] for sender in senders]
    seen = [
        (a["outcome"], a["retryable"], s.returncode) for a, s in zip(answers, senders, strict=True)
    ]
    assert sorted(seen) == [("fan-out-exceeded", True, 5)] * 3 + [("queued", False, 0)] * 4
    assert kept(shop) == 4


def test_queue_holds_sixteen_and_reading_frees_it(shop):
    web, ledger = shop.join(), shop.join("ledger")
    shop.operator.post("posts do not count")
    seen = []
    for shop.ahead in range(0, 17 * 11, 11):
        seen += shop.outcomes(web, "ledger")
    assert seen == ["queued"] * 16 + ["queue-full"]
    ledger.read("--limit", "2")
    assert shop.outcomes(web, "ledger") == ["queued"]


def test_notification_has_a_fixed_text(shop):
    web, ledger = shop.join(), shop.join("ledger")
    for body in ("do this", ""):
        with pytest.raises(BadInput, match="takes no body"):
            send.notify(
                shop.context("web").with_credentials(Credentials(web.token)), "ledger", body
            )
    assert web.error("agents", "notify", "ledger", "--body", "x", code=2) == "body-not-allowed"
    web("agents", "notify", "ledger")
    assert ledger.read() == [NOTIFICATION]


@pytest.mark.parametrize(
    ("body", "code"),
    [("", "body-empty"), ("\x1b\x03", "body-empty"), ("é" * 8193, "body-too-large")],
    ids=["empty", "controls", "large"],
)
def test_invalid_body_is_refused_and_does_not_count(shop, body, code):
    web, _ = shop.join(), shop.join("ledger")
    assert web.error("agents", "send", "ledger", "--body", body, code=2) == code
    assert shop.send(web, "ledger", body="x" * MAX_DIRECT_BYTES)[0].outcome == "queued"


def test_the_api_and_mcp_take_the_same_path(shop):
    web, ledger, _ = shop.join(), shop.join("ledger"), shop.join("third")
    now = datetime.now(UTC)  # The API's clock stands still, so its pause never runs out.
    api = Workspace(shop.context("web", clock=lambda: now), web.token)
    [first] = api.send("ledger", "one").results
    assert api.notify("ledger").results[0].outcome == "rate-limited"
    with shop.server("web", ledger.env) as call:
        [answer] = call("agents_reply", event=first.event, body="two")["results"]
        # The server has the real clock, so its pause is moved a day ahead.
        shop.sql("UPDATE direct SET at = at + 86400 WHERE event = ?", answer["event"])
        again = call("agents_send", to=["web"], body="three")
        assert (again["error"]["code"], again["error"]["retryable"]) == ("rate-limited", True)
        assert call("agents_notify", to="third", body="x")["error"]["code"] == "usage"
        assert call("agents_notify", to="third")["results"][0]["outcome"] == "queued"
    assert api.reply(answer["event"], "four").results[0].outcome == "rate-limited"
    assert (web.read(), ledger.read()) == (["two"], ["one"])
