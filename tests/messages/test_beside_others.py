"""Living beside git and beside other tools."""

import json
import shutil

import pytest

from tests.messages.support import answer, inbox, messages, records, send, standing
from tests.support import codes

LEDGER = "a/.prd_plugin/state/requests.json"
INCOMING = "b/.prd_plugin/inbox/a/incoming"
THEIRS = '{"id":"REQ-041", "n":1.50,"n":1e3, "t":"\\u00e9\\/", "target_repo": "b"}'


@pytest.fixture
def committed(pair):
    for at in "ab":
        pair.commit(at)
    return pair


@pytest.mark.parametrize(
    ("file", "text", "encoding"),
    [
        (LEDGER, '{"other": [], "requests": [RECORD], "v": 1}', "utf-8"),
        (LEDGER, '{\r\n\t"requests": [\r\n\t\tRECORD\r\n\t]\r\n}\r\n', "utf-8-sig"),
        ("a/.prd_plugin/requests.json", " [RECORD]\n", "utf-16"),
    ],
)
def test_another_tools_records_stay_byte_for_byte_and_are_never_sent(pair, file, text, encoding):
    path = pair.write(file, text.replace("RECORD", THEIRS).encode(encoding))
    assert send(pair)["id"] == "a:REQ-042"
    answer(pair, "b", "a:REQ-042")
    messages(pair, "a", "sync")
    written, (start, end) = path.read_bytes().decode(encoding), text.split("RECORD")
    assert written.startswith(start + THEIRS)
    assert written.endswith(end)
    assert "an answer" in json.dumps(json.loads(written))
    assert "\r" not in text or written.count("\n") == written.count("\r\n")
    assert [id for id, _ in inbox(pair, "b")] == ["a:REQ-042"]
    assert list(pair.root.rglob("requests.json")) == [path]


def test_closing_another_tools_record_changes_only_its_status(pair):
    text = '[{"id": "REQ-7", "n": 1.50, "status":"open"}]'
    path = pair.write(LEDGER, text)
    pair.json("a", "requests", "close", "REQ-7")
    assert path.read_text() == text.replace("open", "closed")


@pytest.mark.parametrize(
    "text",
    ["", "{", "{}", "[1]", '{"requests": {}}', '{"requests": [], "requests": []}', "<<<<<<< x\n"],
)
def test_a_broken_file_of_records_is_named_and_left(pair, text):
    pair.write(LEDGER, text)
    before = pair.snapshot()
    error = send(pair, code=3)["error"]
    assert (error["code"], LEDGER in error["message"]) == ("requests-invalid", True)
    assert pair.snapshot() == before
    assert codes(messages(pair, "a", "check")) == ["requests-invalid"]
    assert (pair / LEDGER).read_text() == text


def test_the_registry_is_honoured_and_advanced(pair):
    registry = pair.write(
        "a/.prd_plugin/ids/registry.json", '{"next": {"REQ": 7, "MSG": 3}, "x":1}'
    )
    assert send(pair)["id"] == "a:REQ-007"
    assert answer(pair, "a", "REQ-007")["id"] == "a:MSG-003"
    assert registry.read_text() == '{"next": {"REQ": 8, "MSG": 4}, "x":1}'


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


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:40], "not a valid package"),
        (lambda data: data.replace(b'"format_version": 1', b'"format_version": 2'), "version 2"),
        (lambda data: data.replace(b"REQ-001", b"REQ-009"), "name does not match"),
    ],
)
def test_a_bad_package_is_a_finding_stays_and_is_tried_again(pair, damage, cause):
    send(pair)
    [file] = (pair / INCOMING).iterdir()
    send(pair)
    good = file.read_bytes()
    file.write_bytes(damage(good))
    for junk in (".DS_Store", f"{file.name}~", f".{file.name}.swp", f"._{file.name}", "Thumbs.db"):
        pair.write(f"{INCOMING}/{junk}", "junk")
    listing = messages(pair, "b", "check")
    [finding] = listing["findings"]
    assert (listing["total"], finding["file"], cause in finding["message"]) == (1, str(file), True)
    messages(pair, "b", "status", "REQ-001", "--set", "archived", code=2)
    assert file.read_bytes() == damage(good)
    file.write_bytes(good)
    assert len(inbox(pair, "b")) == 2


def test_a_redelivery_that_raced_with_a_reader_is_dropped(pair):
    send(pair)
    [file] = (pair / INCOMING).iterdir()
    messages(pair, "b", "status", "REQ-001", "--set", "actioned")
    shutil.copy(file.parent.with_name("actioned") / file.name, file)
    assert inbox(pair, "b", "--no-sync") == inbox(pair, "b") == [("a:REQ-001", "actioned")]
    assert not file.exists()


@pytest.mark.parametrize(
    "package",
    [
        {"id": "REQ-009", "title": "Theirs", "origin_repo": "a"},
        {"request": {"id": "REQ-009", "summary": "Theirs", "thread": [{"body": "more"}]}},
    ],
)
def test_another_tools_package_is_listed_and_imported_but_never_moved(pair, package):
    file = pair.write(f"{INCOMING}/REQ-009.json", package)
    content = file.read_bytes()
    assert inbox(pair, "b") == [("a:REQ-009", "unread")]
    assert messages(pair, "b", "show", "REQ-009")["subject"] == "Theirs"
    assert inbox(pair, "b") == [("a:REQ-009", "read")]
    assert messages(pair, "b", "import", "a:REQ-009")["outcome"] == "imported"
    assert messages(pair, "b", "import", "a:REQ-009")["outcome"] == "already-imported"
    messages(pair, "b", "status", "a:REQ-009", "--set", "archived")
    assert (inbox(pair, "b"), file.read_bytes()) == ([], content)


def test_what_another_tool_imported_is_not_imported_again(pair):
    pair.write(f"{INCOMING}/x.json", {"id": "REQ-009", "title": "Theirs"})
    record = {"id": "REQ-002", "origin_repo": "a", "source_request_id": "REQ-009"}
    pair.write("b/.prd_plugin/state/requests.json", [record])
    imported = messages(pair, "b", "import", "a:REQ-009")
    assert (imported["outcome"], imported["request_id"]) == ("already-imported", "REQ-002")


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


def test_another_tools_package_is_new_again_only_if_it_says_more(pair):
    package = {"id": "REQ-009", "title": "Theirs", "created_at": "9999-12-31T23:59:59.999999Z"}
    pair.write(f"{INCOMING}/x.json", package)
    pair.write("a/.prd_plugin/state/requests.json", [package])
    answer(pair, "b", "REQ-009", "--resolve", "done")
    assert inbox(pair, "a") == [("b:MSG-001", "unread")]
    pair.write(f"{INCOMING}/x.json", package)
    pair.write(f"{INCOMING}/copy.json", package)
    assert inbox(pair, "b") == [("a:REQ-009", "actioned")]
    (pair / INCOMING / "copy.json").unlink()
    pair.write(f"{INCOMING}/x.json", package | {"thread": [{"body": "more"}]})
    assert inbox(pair, "b") == [("a:REQ-009", "unread")]


def test_a_number_that_another_tool_imported_does_not_hide_a_new_request(pair):
    record = {"id": "REQ-004", "origin_repo": "a", "source_request_id": "REQ-001"}
    pair.write("b/.prd_plugin/state/requests.json", [record])
    send(pair)
    assert messages(pair, "b", "import", "a:REQ-001")["outcome"] == "imported"
