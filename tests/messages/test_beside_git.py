"""Mail survives what git cleans, rewinds and merges."""

import pytest

from tests.messages.support import LEDGER, answer, inbox, messages, records, send, standing


@pytest.fixture
def committed(pair):
    for at in "ab":
        pair.commit(at)
    return pair


def test_mail_stays_out_of_git_and_reading_changes_no_tracked_file(committed):
    send(committed)
    messages(committed, "b", "show", "REQ-001")
    answer(committed)
    assert committed.git("b", "status", "--porcelain") == ""
    assert committed.git("a", "status", "--porcelain") == "?? .prd_plugin/state/\n"
    assert str(committed.root) not in (committed / LEDGER).read_text()


def test_a_cleaned_receiver_gets_open_requests_again_once(committed):
    for _ in range(4):
        send(committed)
    messages(committed, "b", "show", "REQ-001")
    answer(committed, "a", "REQ-001")
    answer(committed, "b", "REQ-002", "--resolve", "done")
    messages(committed, "b", "status", "REQ-003", "--set", "archived")
    messages(committed, "b", "import", "a:REQ-004")
    messages(committed, "a", "sync")
    committed.commit("b")
    committed.git("b", "clean", "-fdx")
    assert [messages(committed, "a", "sync")["delivered"] for _ in range(2)] == [2, 0]
    expected = [("a:MSG-001", "unread"), ("a:REQ-001", "unread"), ("a:REQ-004", "actioned")]
    assert inbox(committed, "b", "--archived") == expected


def test_a_cleaned_sender_loses_neither_held_requests_nor_receipts(committed):
    committed.repo("a", consumes=["b", "c"])
    send(committed)
    send(committed, "a", "c")
    answer(committed, "a", "REQ-002")
    messages(committed, "b", "show", "REQ-001")
    messages(committed, ".", "sync", "--all")
    committed.commit("a")
    committed.git("a", "clean", "-fdx")
    committed.repo("c")
    assert standing(committed) == [("delivered", None), ("read", None)]
    assert inbox(committed, "b") == [("a:REQ-001", "read")]
    assert inbox(committed, "c") == [("a:MSG-001", "unread"), ("a:REQ-002", "unread")]


def test_a_cleaned_question_is_unread_again_until_it_is_answered(committed):
    send(committed)
    answer(committed)
    for expected in ([("b:MSG-001", "unread")], []):
        messages(committed, "a", "sync")
        committed.commit("a")
        committed.git("a", "clean", "-fdx")
        assert inbox(committed, "a") == expected
        answer(committed, "a")


def test_a_withdrawn_request_that_had_left_is_not_held_after_a_clean(committed):
    send(committed)
    answer(committed, "a", "REQ-001", "--resolve", "withdrawn")
    committed.commit("a")
    committed.git("a", "clean", "-fdx")
    assert standing(committed) == [("delivered", "withdrawn")]
    assert "(reply, unread, withdrawn)" in committed.run("b", "hook", "session-start").out


def test_status_says_that_a_request_has_gone_from_its_target(committed):
    send(committed)
    committed.git("b", "clean", "-fdx")
    [finding] = committed.json("a", "status")["findings"]
    assert "gone from the inbox of b" in finding["message"]


def test_send_gives_the_id_that_its_target_uses_when_the_number_is_taken(committed):
    send(committed)
    committed.git("a", "clean", "-fdx")
    second = send(committed, subject="second")["id"]
    assert second.startswith("a:REQ-001@")
    assert [messages(committed, at, "show", second)["subject"] for at in "ab"] == ["second"] * 2


def test_a_parked_answer_that_was_cleaned_away_comes_back_from_the_record(committed):
    send(committed)
    messages(committed, "b", "import", "REQ-001")
    answer(committed, "b", "REQ-001", "--resolve", "done")
    committed.commit("b")
    committed.git("b", "clean", "-fdx")
    messages(committed, "b", "sync")
    assert standing(committed) == [("actioned", "done")]


@pytest.mark.parametrize("loss", [["stash", "-u"], ["clean", "-fdx"]])
def test_the_same_key_after_a_rewind_is_not_doubled(committed, loss):
    send(committed, "a", "b", "--key", "k")
    messages(committed, "b", "show", "REQ-001")
    committed.git("a", *loss)
    assert send(committed, "a", "b", "--key", "k")["id"] == "a:REQ-001"
    assert inbox(committed, "b") == [("a:REQ-001", "read")]


def test_after_a_rewind_numbers_go_on_and_answers_are_still_shown(committed):
    send(committed)
    committed.git("a", "stash", "-u")
    assert send(committed)["id"] == "a:REQ-002"
    answer(committed)
    assert messages(committed, "a", "show", "REQ-001")["thread"][0]["body"] == "an answer"


def test_two_requests_with_one_number_both_survive(committed):
    send(committed, subject="first")
    committed.git("a", "clean", "-fdx")
    send(committed, subject="second")
    [(second, _), (first, _)] = inbox(committed, "b")
    assert (first, second[:10]) == ("a:REQ-001", "a:REQ-001@")
    for id, subject in [(first, "first"), (second, "second")]:
        assert messages(committed, "b", "import", id)["outcome"] == "imported"
        assert records(committed, "b")[-1]["subject"] == subject
    assert messages(committed, "a", "show", second)["subject"] == "second"


@pytest.mark.parametrize("style", ["merge", "diff3"])
def test_two_branches_that_each_add_a_request_are_merged_by_the_audit(committed, style):
    send(committed, subject="base")
    committed.commit("a")
    for branch in ("left", "right"):
        committed.git("a", "checkout", "-b", branch, "main")
        send(committed, subject=branch)
        messages(committed, "a", "reply", "REQ-001", "--local", "--body", branch)
        committed.commit("a")
    committed.git("a", "-c", f"merge.conflictStyle={style}", "merge", "left", check=False)
    assert "audit transport --fix" in send(committed, code=3)["error"]["hint"]
    committed.json(".", "audit", "transport", "--fix")
    merged = records(committed, "a")
    assert sorted(record["subject"] for record in merged) == ["base", "left", "right"]
    assert [message["body"] for message in merged[0]["thread"]] == ["left", "right"]


def test_an_answer_finds_an_asker_that_has_lost_every_trace(committed):
    send(committed)
    committed.git("a", "clean", "-fdx")
    answer(committed, "b", "REQ-001", "--resolve", "done")
    assert inbox(committed, "a") == [("b:MSG-001", "unread")]
    assert messages(committed, "a", "show", "b:MSG-001")["subject"] == "subject"


def test_a_key_gives_the_first_id_after_every_trace_is_lost(committed):
    send(committed)
    first = send(committed, "a", "b", "--key", "k")["id"]
    committed.git("a", "clean", "-fdx")
    assert send(committed, "a", "b", "--key", "k")["id"] == first == "a:REQ-002"
