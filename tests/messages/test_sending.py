import shutil
from datetime import datetime, timedelta, timezone

import pytest

from tests.messages.support import in_transit, inbox, messages, records, repo, send, sent_status
from tests.support import codes, symlink

NO_TARGET = ("send", "--body", "body", "-s")


def test_a_request_is_filed_and_delivered_but_not_imported(pair):
    (pair / "a/src").mkdir()
    pair.write("a/src/x.py", "")
    options = ["--priority", "high", "--kind", "bug", "--ref", pair / "a/src/x.py", "--ref", "x.py"]
    sent = send(pair, "a/src", "b", *options)
    assert (sent["outcome"], sent["id"], sent["target_repo"]) == ("delivered", "a:REQ-001", "b")
    [record] = records(pair, "a")
    assert (record["kind"], record["priority"], record["refs"]) == ("bug", "high", ["src/x.py"] * 2)
    assert inbox(pair, "b") == [("a:REQ-001", "unread")]
    assert (records(pair, "b"), in_transit(pair)) == ([], [])


def test_a_body_arrives_exactly_as_given(pair):
    body = "@a\r\n```sh\r\necho $HOME\r\n```\n---\n\x00\ttrailing  \n\n"
    send(pair, body="-", stdin=body)
    assert messages(pair, "b", "show", "REQ-001")["body"] == body


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"body": "-", "stdin": ""}, "body-empty"),
        ({"body": " \n"}, "body-empty"),
        ({"body": "é" * (2**19 + 1)}, "body-too-large"),
        ({"body": "-", "stdin": "x" * 2**22}, "body-too-large"),
        ({"body": "-", "stdin": b"caf\xe9"}, "text-invalid"),
        ({"subject": "two\nlines"}, "subject-invalid"),
        ({"subject": "x" * 301}, "subject-invalid"),
    ],
)
def test_past_a_limit_nothing_is_written(pair, options, code):
    before = pair.snapshot()
    assert send(pair, code=2, **options)["error"]["code"] == code
    assert pair.snapshot() == before


def test_the_limits_themselves_are_allowed(pair):
    send(pair, subject="x" * 300, body="\x01" * 2**20)
    assert len(messages(pair, "b", "show", "REQ-001")["body"]) == 2**20


def test_a_dry_run_says_what_would_happen(pair):
    before = pair.snapshot()
    assert send(pair, "a", "b", "--dry-run")["outcome"] == "delivered"
    assert pair.snapshot() == before


def test_with_no_target_it_says_not_sent(pair):
    shown = pair.run("a", "messages", *NO_TARGET, "b should fix this")
    assert "NOT SENT" in shown.out
    assert "one of: b" in shown.err
    asked_for = messages(pair, "a", *NO_TARGET, "ours", "--scope", "local")
    assert (asked_for["outcome"], asked_for["findings"]) == ("local", [])
    assert (len(records(pair, "a")), inbox(pair, "b")) == (2, [])


@pytest.mark.parametrize("arguments", [("x", "--scope", "plugin"), ("A bug in PRD Plugin",)])
def test_a_request_about_the_plugin_goes_to_the_hub(company, arguments):
    assert messages(company, "analytics", *NO_TARGET, *arguments)["target_repo"] == "hub"
    refused = messages(company, "finance/ledger", *NO_TARGET, *arguments, code=3)
    assert refused["error"]["code"] == "no-hub"


def test_between_workspace_peers_it_is_delivered_with_a_warning(company):
    sent = send(company, "shop/storefront", "catalog")
    assert (sent["outcome"], codes(sent)) == ("delivered", ["prefer-workspace-chat"])
    assert codes(send(company, "shop/storefront", "billing")) == []
    assert "identity-auto" in codes(send(company, "finance/ledger", "reports"))
    assert "identity-auto" in codes(send(company, "finance/reports", "analytics"))


def test_a_target_that_moves_away_and_back_gets_it_once(tree, tmp_path):
    tree.repo("a", peers={"b": "../b"})
    shutil.move(tree.repo("b"), tmp_path / "away")
    assert send(tree)["outcome"] == "held"
    assert sent_status(tree) == [("held", None)]
    assert not (tree / "b").exists()
    shutil.move(tmp_path / "away", tree / "b")
    assert [messages(tree, "a", "sync")["delivered"] for _ in range(2)] == [1, 0]
    assert inbox(tree, "b") == [("a:REQ-001", "unread")]


def test_a_sender_never_makes_an_inbox_but_its_owner_does(tree):
    tree.repo("a", consumes=["b"])
    tree.repo("b", inbox=False)
    assert codes(send(tree)) == ["target-no-inbox"]
    messages(tree, ".", "sync", "--all")
    assert not (tree / "b/.prd_plugin/inbox").exists()
    assert inbox(tree, "b") == [("a:REQ-001", "unread")]


def test_a_retry_passes_the_gate_again(tree):
    tree.repo("a", consumes=["b"])
    send(tree)
    tree.repo("a")
    tree.repo("b")
    assert codes(messages(tree, "a", "sync")) == ["target-undeclared"]
    assert inbox(tree, "b") == []


@pytest.mark.parametrize("link", ["inbox/a", "inbox/a/incoming"])
def test_a_link_out_of_the_inbox_is_not_followed(pair, link):
    (pair / "elsewhere").mkdir()
    (pair / "b/.prd_plugin" / link).parent.mkdir(exist_ok=True)
    symlink(pair / "b/.prd_plugin" / link, pair / "elsewhere")
    sent = send(pair)
    assert (sent["outcome"], codes(sent)) == ("held", ["target-unwritable"])
    assert pair.snapshot("elsewhere") == {}


def test_a_declared_name_cannot_lead_out_of_the_outbox(tree):
    tree.repo("a", consumes=["../../../x"])
    assert send(tree, "a", "../../../x")["outcome"] == "held"
    assert len(in_transit(tree)) == 1


def test_a_key_makes_a_repeat_harmless_but_not_a_change(pair):
    first, again = (send(pair, "a", "b", "--key", "k") for _ in range(2))
    assert (again["id"], again["outcome"], again["repeated"]) == (first["id"], "delivered", True)
    error = send(pair, "a", "b", "--key", "k", body="other", code=3)["error"]
    assert error["code"] == "key-reused"
    assert len(inbox(pair, "b")) == len(records(pair, "a")) == 1


def test_senders_in_different_time_zones_are_in_order(pair):
    noon = datetime(2026, 3, 1, 12, tzinfo=timezone(timedelta(hours=0)))
    for minutes, zone in enumerate([13, -11, 0]):
        moment = (noon + timedelta(minutes=minutes)).astimezone(timezone(timedelta(hours=zone)))
        repo(pair, "a", clock=lambda moment=moment: moment).send("b", "s", "b")
    assert [id for id, _ in inbox(pair, "b")] == ["a:REQ-003", "a:REQ-002", "a:REQ-001"]


@pytest.mark.parametrize("first", "ab")
def test_a_request_held_for_the_hub_goes_when_its_path_is_mended(tree, first):
    tree.repo("a", upstream_hub_path="../old-place")
    tree.repo("b", "hub")
    assert messages(tree, "a", *NO_TARGET, "x", "--scope", "plugin")["outcome"] == "held"
    tree.repo("a", upstream_hub_path="../b")
    messages(tree, first, "sync")
    assert inbox(tree, "b") == [("a:REQ-001", "unread")]
    assert (sent_status(tree), in_transit(tree)) == ([("delivered", None)], [])


def test_withdrawing_a_held_request_ends_the_complaints(tree):
    tree.repo("a", consumes=["ghost"])
    send(tree, "a", "ghost")
    tree.repo("a")
    withdrawal = messages(tree, "a", "reply", "REQ-001", "--resolve", "withdrawn", "--body", "no")
    assert withdrawal["outcome"] == "held"
    assert codes(messages(tree, "a", "sync")) == codes(tree.json("a", "status")) == []
