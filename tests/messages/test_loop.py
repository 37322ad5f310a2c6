import shutil
import subprocess

import pytest

from tests.messages.support import (
    answer,
    in_transit,
    inbox,
    messages,
    records,
    repo,
    send,
    sent_status,
)
from tests.support import WSCTL, codes


@pytest.mark.parametrize(("declared_back", "outcome"), [([], "parked"), (["a"], "delivered")])
def test_the_whole_loop(pair, declared_back, outcome):
    pair.repo("b", provides=declared_back)
    send(pair)
    assert sent_status(pair) == [("delivered", None)]
    messages(pair, "b", "show", "a:REQ-001")
    assert sent_status(pair) == [("read", None)]
    imports = [messages(pair, "b", "import", "a:REQ-001")["outcome"] for _ in range(2)]
    assert imports == ["imported", "already-imported"]
    before = pair.snapshot("a")
    assert answer(pair, "b", "REQ-001", "--resolve", "done")["outcome"] == outcome
    assert (pair.snapshot("a") == before) == (outcome == "parked")
    assert sent_status(pair) == [("actioned", "done")]
    [ours], [theirs] = records(pair, "a"), records(pair, "b")
    assert (ours["status"], ours["resolution"]) == ("open", "done")
    assert ours["thread"] == theirs["thread"] != []
    assert (theirs["origin_repo"], theirs["source_request_id"]) == ("a", "REQ-001")
    assert inbox(pair, "a") == [("b:MSG-001", "unread")]
    messages(pair, "b", "sync")
    assert in_transit(pair) == []


def test_looking_marks_nothing(pair):
    send(pair)
    for command in ["messages check", "messages wait", "status", "messages search body"]:
        pair.json("b", *command.split())
    messages(pair, "b", "show", "REQ-001", "--peek")
    for event in ("session-start", "prompt", "stop"):
        pair.run("b", "hook", event)
    assert (inbox(pair, "b"), sent_status(pair)) == (
        [("a:REQ-001", "unread")],
        [("delivered", None)],
    )


def test_the_latest_mark_wins_even_if_it_goes_back(pair):
    send(pair)
    for state, delivery in [("archived", "archived"), ("read", "read"), ("unread", "delivered")]:
        marked = messages(pair, "b", "status", "REQ-001", "--set", state)
        assert marked["messages"] == [{"id": "a:REQ-001", "state": state}]
        assert sent_status(pair) == [(delivery, None)]


def test_a_thread_goes_both_ways_and_local_remarks_stay(pair):
    send(pair)
    answer(pair)
    answer(pair, "a", "b:MSG-001")
    for at in "ab":
        assert messages(pair, at, "reply", "a:REQ-001", "--local", "--body", f"secret of {at}")
    messages(pair, ".", "sync", "--all")
    for at, other in ("ab", "ba"):
        thread = messages(pair, at, "show", "a:REQ-001")["thread"]
        assert [m["origin_repo"] for m in thread] == ["b", "a", at]
        files = filter(None, pair.snapshot(other).values())
        assert not any(f"secret of {at}".encode() in content for content in files)


def test_each_end_has_its_own_resolutions_and_a_withdrawal_stops_the_import(pair):
    send(pair)
    answer(pair, "a", "REQ-001", "--resolve", "done", code=3)
    answer(pair, "b", "REQ-001", "--resolve", "withdrawn", code=3)
    answer(pair, "a", "REQ-001", "--resolve", "withdrawn")
    assert messages(pair, "b", "import", "REQ-001", code=3)["error"]["code"] == "request-withdrawn"
    answer(pair, "b", "REQ-001", "--resolve", "done", code=3)
    assert inbox(pair, "b", "--open") == []


@pytest.mark.parametrize("change", ["renamed", "undeclared", "target renamed", "mutual"])
def test_an_answer_gets_home_whatever_has_changed(pair, change):
    send(pair)
    pair.repo("a", "new" if change == "renamed" else "a", consumes=["b"] * (change != "undeclared"))
    pair.repo("b", "new" if change == "target renamed" else "b")
    pair.write("wsctl.toml", "routing.require_mutual = true" if change == "mutual" else "")
    answer(pair, "b", "a:REQ-001", "--resolve", "declined")
    assert sent_status(pair) == [("actioned", "declined")]
    assert messages(pair, "a", "show", "a:REQ-001")["thread"][0]["body"] == "an answer"
    messages(pair, "b", "sync")
    assert in_transit(pair) == []


def test_an_answer_gets_home_from_outside_the_tree_after_the_peer_is_removed(tree):
    tree.write("wsctl.toml", "")
    tree.repo("a", peers={"b": "../../elsewhere/b"})
    tree.repo("../elsewhere/b")
    send(tree)
    tree.repo("a")
    answer(tree, "../elsewhere/b", "a:REQ-001", "--resolve", "done")
    assert sent_status(tree) == [("actioned", "done")]


def test_an_answer_reaches_only_the_asker_and_not_a_stranger_of_its_name(tree):
    tree.write("wsctl.toml", "")
    tree.repo("ours/api", consumes=["b"])
    tree.repo("theirs/api", consumes=["b"])
    tree.repo("b", peers={"api": "../theirs/api"})
    send(tree, "ours/api")
    assert answer(tree, "b", "api:REQ-001")["outcome"] == "parked"
    assert tree.run("theirs/api", "hook", "session-start").out == ""
    assert tree.run("theirs/api", "hook", "prompt").out == ""
    assert inbox(tree, "theirs/api") == []
    assert inbox(tree, "ours/api") == [("b:MSG-001", "unread")]


def test_lists_are_filtered_and_paged_with_unread_first(pair):
    pair.repo("c", consumes=["b"])
    for at in "aaac":
        send(pair, at)
    messages(pair, "b", "show", "c:REQ-001")
    messages(pair, "b", "status", "a:REQ-001", "--set", "archived")
    answer(pair, "b", "a:REQ-002", "--resolve", "done")

    def ids(*arguments):
        return [id for id, _ in inbox(pair, "b", *arguments)]

    assert ids() == ["a:REQ-003", "c:REQ-001", "a:REQ-002"]
    assert ids("--archived")[-1] == "a:REQ-001"
    assert ids("--unread") == ["a:REQ-003"]
    assert ids("--open") == ["a:REQ-003", "c:REQ-001"]
    assert ids("--from", "C") == ["c:REQ-001"]
    page = messages(pair, "b", "check", "--limit", "1", "--offset", "1")
    assert (page["total"], page["unread"], page["more"], len(page["messages"])) == (3, 1, True, 1)
    assert "'c'" in messages(pair, "b", "check", "--from", "cc", code=4)["error"]["hint"]
    assert [r["id"] for r in messages(pair, "a", "sent", "--open")["requests"]] == ["a:REQ-003"]


def test_ids_are_found_loosely_and_never_guessed(pair):
    pair.repo("c", consumes=["b"])
    send(pair, "a")
    assert messages(pair, "b", "show", "req-1")["id"] == "a:REQ-001"
    send(pair, "c")
    assert (
        "a:REQ-001, c:REQ-001" in messages(pair, "b", "show", "REQ-001", code=2)["error"]["message"]
    )
    assert "'a:REQ-001'" in messages(pair, "b", "show", "a:REQ-010", code=4)["error"]["hint"]
    messages(pair, "b", "status", "c:REQ-001", "nothing", "--set", "archived", code=4)
    assert ("c:REQ-001", "unread") in inbox(pair, "b")


def test_search_covers_both_directions(pair):
    send(pair, subject="Größe", body="in the body")
    answer(pair)
    messages(pair, "a", "sync")
    for text, expected in [("GRÖSSE", ["a:REQ-001"]), ("an ANSWER", ["b:MSG-001"]), ("zzz", [])]:
        for at in "ab":
            assert [m["id"] for m in messages(pair, at, "search", text)["messages"]] == expected


def test_wait_times_out_and_then_sees_a_parked_answer(pair):
    send(pair)
    error = messages(pair, "a", "wait", "REQ-001", "--timeout", "0", code=5)["error"]
    assert (error["code"], error["retryable"]) == ("timeout", True)
    (pair / "a/.prd_plugin/local/lookout.json").unlink()
    command = [*WSCTL, "messages", "wait", "REQ-001", "--timeout", "60"]
    with subprocess.Popen(command, cwd=pair / "a", stdout=subprocess.PIPE, text=True) as waiter:
        while not (pair / "a/.prd_plugin/local/lookout.json").exists():
            assert waiter.poll() is None  # Its first sync writes that file again.
        answer(pair)
        assert "b:MSG-001" in waiter.communicate()[0]


def test_closing_an_imported_request_sends_its_resolution(pair):
    send(pair)
    messages(pair, "b", "send", "-s", "ours", "--body", "b", "--scope", "local")
    assert messages(pair, "b", "import", "a:REQ-001")["request_id"] == "REQ-002"
    listed = pair.json("b", "requests", "list")["requests"]
    assert [(r["id"], r["source"]) for r in listed] == [
        ("REQ-002", "imported"),
        ("REQ-001", "local"),
    ]
    assert pair.json("b", "requests", "close", "REQ-001")["outcome"] == "local"
    assert sent_status(pair) == [("actioned", None)]
    assert pair.json("b", "requests", "close", "REQ-002")["outcome"] == "parked"
    assert pair.json("b", "requests", "close", "REQ-002")["outcome"] == "local"
    assert sent_status(pair) == [("actioned", "done")]
    assert pair.json("b", "requests", "list", "--open")["requests"] == []


def test_status_shows_silence_in_both_directions_and_writes_nothing(pair):
    pair.repo("a", consumes=["b", "ghost"])
    for to in ("b", "b", "b", "ghost"):
        send(pair, "a", to)
    answer(pair, "b", "REQ-001", "--resolve", "done")
    messages(pair, "b", "import", "a:REQ-002")
    file = pair / "b/.prd_plugin/state/requests.json"
    file.write_text(file.read_text().replace('"open"', '"Done"'))
    before = pair.snapshot()
    ours, theirs = pair.json("a", "status"), pair.json("b", "status")
    assert ours["awaiting"] == {
        "b": {"open": 2, "unacknowledged": 1, "held": 0},
        "ghost": {"open": 1, "unacknowledged": 0, "held": 1},
    }
    assert theirs["inbound"] == {"a": {"unread": 1, "open": 2}}
    assert codes(ours) == ["delivery-held", "delivery-unacknowledged"]
    assert codes(theirs) == ["resolution-unsent", "reply-uncollected"]
    for command in (["status", "--all"], ["audit", "transport"]):
        assert sorted(codes(pair.json("a", *command))) == sorted(codes(ours) + codes(theirs))
    assert pair.snapshot() == before


def test_mail_for_a_repo_that_has_gone_is_reported_and_kept(pair):
    send(pair)
    answer(pair)
    shutil.rmtree(pair / "a")
    repo(pair, "b").sync()
    assert codes(pair.json("b", "status")) == ["mailbox-orphaned"]
    assert in_transit(pair)


def test_filters_and_status_join_a_repos_old_and_new_ids(pair):
    send(pair)
    pair.json("b", "init", "--id", "c")
    send(pair, "a", "c")
    assert [messages(pair, "a", "sent", "--to", name)["total"] for name in "bc"] == [2, 2]
    assert list(pair.json("a", "status")["awaiting"]) == ["c"]


@pytest.mark.parametrize("more", [[], ["--body", "No longer needed"]])
def test_closing_our_own_request_is_no_withdrawal_and_says_so(pair, more):
    send(pair)
    assert codes(pair.json("a", "requests", "close", "REQ-001", *more)) == ["request-not-withdrawn"]


def test_the_api_lists_and_closes_records(pair):
    asker, answerer = repo(pair, "a"), repo(pair, "b")
    id = asker.send("b", "subject", "body").id
    pair.json("b", "messages", "import", id)
    [record] = answerer.requests(open=True).requests
    assert answerer.close_request(record.id, resolve="declined").resolution == "declined"
    assert answerer.requests(open=True).requests == []
    assert asker.sent().requests[0].resolution == "declined"
