"""Agents that can each write only in their own folder, run as a user who is not root."""

import pytest

from tests.messages.support import answer, in_transit, inbox, messages, records, send, sent_status
from tests.support import allow_writing_only_in, as_ordinary_user, codes


@pytest.fixture
def tree(open_tree):
    open_tree.repo("a", consumes=["b"])
    open_tree.repo("b", provides=["a"])
    return open_tree


def confined(tree, at, step, *arguments):
    allow_writing_only_in(tree, at)
    return as_ordinary_user(lambda: step(tree, at, *arguments))


@pytest.mark.parametrize(("asker", "answerer"), [("a", "b"), ("a-wt", "b"), ("a-wt", "b-wt")])
def test_the_loop_completes(tree, asker, answerer):
    for at in "ab":
        tree.commit(at)
        tree.git(at, "worktree", "add", f"../{at}-wt")
    sent = confined(tree, asker, send)
    # A worktree's git folder is outside its sandbox.
    no_second_copy = ["journal-unwritable"] if asker == "a-wt" else []
    assert (sent["outcome"], codes(sent)) == ("held", ["target-unwritable", *no_second_copy])
    assert confined(tree, answerer, inbox) == [("a:REQ-001", "unread")]
    assert confined(tree, asker, sent_status) == [("delivered", None)]
    assert confined(tree, answerer, answer, "a:REQ-001", "--resolve", "done")["outcome"] == "parked"
    assert confined(tree, asker, sent_status) == [("actioned", "done")]
    assert confined(tree, asker, messages, "show", "REQ-001")["thread"][0]["body"] == "an answer"
    confined(tree, answerer, messages, "sync")
    assert in_transit(tree) == []

    allow_writing_only_in(tree, ".")
    messages(tree, ".", "sync", "--all")
    [record] = records(tree, asker)
    assert (record["resolution"], len(record["thread"])) == ("done", 1)
    assert inbox(tree, "a") == [("b:MSG-001", "read")]
    assert inbox(tree, "b") == [("a:REQ-001", "actioned")]
    assert in_transit(tree) == []


def test_what_fails_the_gate_is_not_collected(tree):
    confined(tree, "a", send)
    allow_writing_only_in(tree, ".")
    tree.repo("b", accept="mutual")
    assert confined(tree, "b", inbox) == []


def test_a_reader_who_may_write_nowhere_still_sees_the_mail(tree):
    send(tree)
    allow_writing_only_in(tree)
    listing = as_ordinary_user(lambda: messages(tree, "b", "check"))
    assert (listing["unread"], codes(listing)) == (1, ["sync-failed"])
