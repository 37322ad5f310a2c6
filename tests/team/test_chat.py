import itertools
import os
import shlex
import subprocess

import jsonschema
import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import WSCTL, codes
from tests.team.support import TREE_FILE
from workspace_tool.api.workspace import Workspace
from workspace_tool.core.credentials import Credentials
from workspace_tool.team.access import open_workspace
from workspace_tool.team.chat import read
from workspace_tool.team.store.events import Event, append_event
from workspace_tool.team.store.names import mentions_in, resolve_sessions


@pytest.mark.parametrize(
    ("options", "body", "channel", "reached"),
    [
        ((), "hello", "lobby", ["ann-alpha", "bo-alpha"]),
        ((), "hello @ann", "lobby", ["ann-alpha"]),
        (("--kind", "completion"), "done", "work-log", []),
        (("--kind", "completion"), "@bo done", "work-log", ["bo-alpha"]),
        (("--kind", "decision"), "@bo so be it", "decisions", ["ann-alpha", "bo-alpha"]),
        (("--kind", "fact"), "it is so", "facts", []),
        (("--kind", "fact"), "@ann it is so", "facts", ["ann-alpha"]),
        (("--kind", "case", "--role", "Reviewer"), "@ann look", "cases", ["bo-alpha"]),
    ],
)
def test_post_kind_selects_channel_and_audience(shop, options, body, channel, reached):
    shop.write("wsctl.toml", TREE_FILE + 'channels = {lobby = "facts", facts = "lobby"}\n')
    sessions = [shop.join("ann"), shop.join("bo", "reviewer", at="billing"), shop.join()]
    posted = sessions[-1].post(body, *options)
    assert (posted["channel"], posted["recipients"]) == (channel, reached)
    assert [session.handle for session in sessions if session.read() == [body]] == reached
    [event] = shop.anonymous("chat", "log", "--channel", channel)["events"]
    assert (event["event"], event["from"], event["body"]) == (posted["event"], "web-alpha", body)
    jsonschema.validate(event, msgspec.json.schema(Event))


def test_one_of_two_sessions_in_a_folder_can_be_addressed_alone(shop):
    alpha, beta = shop.join("tamsin"), shop.join("tamsin")
    shop.operator.post("@Tamsin-Beta by handle")
    shop.operator.post(f"@{alpha.id} by id")
    said = shop.operator.text("chat", "post", "--body", "@tamsin both")
    assert "@tamsin means all 2 of its sessions" in said
    assert alpha.read() == [f"@{alpha.id} by id", "@tamsin both"]
    assert beta.read() == ["@Tamsin-Beta by handle", "@tamsin both"]


def test_an_unknown_mention_refuses_the_whole_post(shop):
    tamsin = shop.join("tamsin")
    error = shop.operator.post("@tamsin, @tamsn: hello", code=4)["error"]
    assert error["code"] == "mention-unknown"
    assert "'tamsin'" in error["hint"]
    assert "tamsin-alpha" in shop.operator.post("@web hello", code=4)["error"]["hint"]
    assert tamsin.read() == tamsin("chat", "log")["events"] == []


def test_skipped_recipients_have_a_reason(shop):
    web = shop.join()
    shop.join("left")("agents", "leave")
    shop.join("ann")
    posted = web.post("@left @left-alpha @web @ann", "--kind", "case", "--role", "judge")
    assert {skip["handle"]: skip["reason"] for skip in posted["skipped"]} == {
        "left": "no-session",
        "left-alpha": "gone",
        "web-alpha": "self",
        "ann-alpha": "role-missing",
    }
    assert codes(posted) == ["role-unheld"]
    assert web.post("@left only you")["recipients"] == []


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("@a @b,@c/@d: go", ["a", "b", "c", "d"]),
        ("thanks (@a-beta). And @A-Beta's and @b.", ["a-beta", "b"]),
        ("_@a_ **@b** __@c_d__ x_@e_", ["a", "b", "c_d"]),
        ("ask @टीम or 请@b", ["टीम", "b"]),
        ("me@example.test @types/node https://x.test/@a \\@b @ @@", []),
        ("`@a` and\n```py\n@cache\n```\n@b", ["b"]),
    ],
)
def test_mention_parsing(body, names):
    assert mentions_in(body) == names


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("麻烦@lead合并分支", ["lead"]),
        ("请@lead-alpha和@小明合并feature/x分支", ["lead-alpha", "小明"]),
        ("@leadさん、@小明merge", ["lead", "小明"]),
        ("@lead님 ฝาก@leadช่วยดู", ["lead"]),
        ("@小明明 @leadé @leader合并", ["小明明", "leadé", "leader合并"]),
    ],
)
def test_a_mention_ends_at_a_known_name_in_text_without_spaces(body, names):
    assert mentions_in(body, {"lead", "lead-alpha", "小明", "小明明"}.__contains__) == names


def test_a_mention_in_chinese_text_is_delivered(shop):
    shop.join("lead")
    assert shop.join().post("麻烦@lead合并分支")["recipients"] == ["lead-alpha"]


_PIECES = ["@", "@a", "b", "-", ".", "_", "`", "```", "://", "/", "\\", " ", "\n", "é", "\u0301"]


@given(st.text() | st.lists(st.sampled_from(_PIECES)).map("".join))
def test_mentions_come_from_the_text_and_later_text_cannot_hide_one(body):
    names = mentions_in(body)
    assert all(f"@{name}" in body and mentions_in(f"@{name}") == [name] for name in names)
    assert mentions_in(f"@first {body}")[0] == "first"


def test_reply_warns_if_the_author_does_not_receive_it(shop):
    web, ann = shop.join(), shop.join("ann")
    question = ("--kind", "fact", "--reply-to", str(web.post("Which port?")["event"]))
    assert codes(ann.post("8080", *question)) == ["author-not-told"]
    assert codes(ann.post("@web 8080", *question)) == []


def test_read_marks_only_returned_events(shop):
    web = shop.join()
    large = "x" * read.MAX_READ_CHARACTERS
    for body in ("one", "two", large, "four"):
        shop.operator.post(body)
    web("chat", "log")
    web("agents", "list")
    first = web("chat", "read", "--limit", 1)
    assert ([event["body"] for event in first["events"]], first["remaining"]) == (["one"], 3)
    assert [web.read() for _ in range(4)] == [["two"], [large], ["four"], []]


def test_events_stay_unread_if_printing_fails(shop):
    web = shop.join()
    shop.operator.post("hello")
    reader, writer = os.pipe()
    os.close(reader)
    command = [*WSCTL, "chat", "read"]
    subprocess.run(command, cwd=shop / "web", env=os.environ | web.env, stdout=writer, check=False)
    os.close(writer)
    assert web.read() == ["hello"]


def test_post_with_a_key_is_idempotent(shop):
    web, other = shop.join(), shop.join("other")
    first, second = (web.post("@other once", "--key", "k") for _ in range(2))
    assert second == first | {"duplicate": True}
    assert other.read() == ["@other once"]
    assert web.post("changed", "--key", "k", code=2)["error"]["code"] == "key-conflict"
    assert not other.post("its own", "--key", "k")["duplicate"]


@pytest.mark.parametrize(
    ("options", "code", "exit_code"),
    [
        (("--body", " "), "body-empty", 2),
        (("--body", "x" * 70_000), "body-too-large", 2),
        (("--body", "x", "--reply-to", 10**30), "event-unknown", 4),
        (("--body", "x", "--kind", "case"), "usage", 2),
        (("--body", "x", "--role", "r"), "usage", 2),
        (("--body", "x", "--key", ""), "key-invalid", 2),
    ],
)
def test_invalid_post_has_a_specific_error(shop, options, code, exit_code):
    assert shop.operator.error("chat", "post", *options, code=exit_code) == code


def test_a_body_arrives_whole_and_stays_text(shop):
    web, body = shop.join(), "'); DROP TABLE events; \x00\x1b[2J\r\n#9  lobby  operator\n"
    shop.operator("chat", "post", "--body", "-", stdin=body)
    assert web.read() == [body]
    shown = web.text("chat", "log")
    assert "\x1b" not in shown
    assert all(line.startswith("  │ ") for line in shown.splitlines()[1:])


def test_the_log_pages_across_channels(shop):
    kinds = itertools.cycle(("chat", "fact"))
    events = [shop.operator.post(str(n), "--kind", next(kinds))["event"] for n in range(5)]

    def page(*options):
        found = shop.anonymous("chat", "log", "--limit", 2, *options)
        return [event["body"] for event in found["events"]], found["more"]

    assert page() == (["3", "4"], True)
    assert page("--since", events[0]) == (["1", "2"], True)
    assert page("--channel", "facts") == (["1", "3"], False)
    assert page("--since", 10**30) == ([], False)
    assert shop.anonymous.error("chat", "log", "--channel", "loby", code=2) == "channel-unknown"


def test_follow_yields_each_event_once(shop, monkeypatch):
    monkeypatch.setattr(read, "FOLLOW_PAUSE_SECONDS", 0)
    for body in "abc":
        shop.operator.post(body)
    events = read.follow(shop.context("web"), since=0, limit=2)
    assert [next(events).body for _ in range(3)] == ["a", "b", "c"]
    shop.operator.post("d")
    assert next(events).body == "d"
    events.close()


def test_direct_event_is_visible_only_to_sender_target_and_operator(shop):
    sender, receiver, second = shop.join(), shop.join("tamsin"), shop.join("tamsin")
    with open_workspace(shop.context("web").with_credentials(Credentials(sender.token))) as (
        tx,
        caller,
    ):
        to = resolve_sessions(tx, receiver.handle)
        append_event(tx, caller, "direct", "message", "private", to=to)
    callers = (sender, receiver, shop.operator, second, shop.anonymous)
    assert [len(caller("chat", "log")["events"]) for caller in callers] == [1, 1, 1, 0, 0]
    assert (second.read(), receiver.read()) == ([], ["private"])


def test_command_suggested_by_destinations_works(shop):
    billing, web = shop.join(at="billing"), shop.join()
    [peer] = web("destinations")["destinations"]
    web(*shlex.split(peer["send_with"])[1:], "--body", "hello")
    assert billing.read() == ["hello"]


def test_api_object_acts_as_the_session_after_join(shop):
    one, other = Workspace(shop.context("web")), Workspace(shop.context("billing"))
    one.join("tamsin")
    other.join()
    other.post("@tamsin hello")
    assert [(event.sender, event.body) for event in one.read().events] == [
        ("billing-alpha", "@tamsin hello")
    ]
    one.leave()
    assert [session.presence for session in other.sessions().sessions] == ["unknown", "gone"]
