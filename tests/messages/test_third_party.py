"""Other tools' records and packages, and packages that are damaged or doubled."""

import json
import os
import shutil

import pytest

from tests.messages.support import RECORDS, answer, inbox, messages, send
from tests.support import IS_WINDOWS, codes

INCOMING = "b/.prd_plugin/inbox/a/incoming"
THEIRS = '{"id":"REQ-041", "n":1.50,"n":1e3, "t":"\\u00e9\\/", "target_repo": "b"}'


@pytest.mark.parametrize(
    ("file", "text", "encoding"),
    [
        (RECORDS, '{"other": [], "requests": [RECORD], "v": 1}', "utf-8"),
        (RECORDS, '{\r\n\t"requests": [\r\n\t\tRECORD\r\n\t]\r\n}\r\n', "utf-8-sig"),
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
    path = pair.write(RECORDS, text)
    pair.json("a", "requests", "close", "REQ-7")
    assert path.read_text() == text.replace("open", "closed")


@pytest.mark.parametrize(
    "text",
    ["", "{", "{}", "[1]", '{"requests": {}}', '{"requests": [], "requests": []}', "<<<<<<< x\n"],
)
def test_a_broken_file_of_records_is_named_and_left(pair, text):
    pair.write(RECORDS, text)
    before = pair.snapshot()
    error = send(pair, code=3)["error"]
    assert (error["code"], os.path.normpath(RECORDS) in error["message"]) == (
        "requests-invalid",
        True,
    )
    assert pair.snapshot() == before
    assert codes(messages(pair, "a", "check")) == ["requests-invalid"]
    assert (pair / RECORDS).read_text() == text


def test_the_registry_is_honoured_and_advanced(pair):
    registry = pair.write(
        "a/.prd_plugin/ids/registry.json", '{"next": {"REQ": 7, "MSG": 3}, "x":1}'
    )
    assert send(pair)["id"] == "a:REQ-007"
    assert answer(pair, "a", "REQ-007")["id"] == "a:MSG-003"
    assert registry.read_text() == '{"next": {"REQ": 8, "MSG": 4}, "x":1}'


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:40], "not a valid mail file"),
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


def test_one_file_name_from_two_senders_is_announced_for_each(pair):
    for sender in ("a", "c"):
        package = {"id": "REQ-001", "title": f"From {sender}", "origin_repo": sender}
        pair.write(f"b/.prd_plugin/inbox/{sender}/incoming/REQ-001.json", package)
        assert "1 new message" in pair.run("b", "hook", "prompt").out
        messages(pair, "b", "show", f"{sender}:REQ-001")


def test_a_record_without_a_time_is_not_given_one(pair):
    pair.write(RECORDS, [{"id": "REQ-009", "title": "Theirs"}])
    assert "time unknown" in pair.run("a", "messages", "show", "REQ-009").out


def test_what_another_tool_imported_is_not_imported_again(pair):
    pair.write(f"{INCOMING}/x.json", {"id": "REQ-009", "title": "Theirs"})
    record = {"id": "REQ-002", "origin_repo": "a", "source_request_id": "REQ-009"}
    pair.write("b/.prd_plugin/state/requests.json", [record])
    imported = messages(pair, "b", "import", "a:REQ-009")
    assert (imported["outcome"], imported["request_id"]) == ("already-imported", "REQ-002")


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


@pytest.mark.parametrize("delivered", [{}, {"id": "REQ-002", "source_request_id": "REQ-040"}])
def test_an_answer_reaches_another_tools_request_with_no_declaration(pair, delivered):
    pair.repo("a")
    record = {"id": "REQ-040", "title": "Theirs", "description": "Details", "target_repo": "b"}
    pair.write(RECORDS, [record])
    assert messages(pair, "a", "show", "REQ-040")["body"] == "Details"
    pair.write(f"{INCOMING}/x.json", record | {"origin_repo": "a"} | delivered)
    answer(pair, "b", inbox(pair, "b")[0][0], "--resolve", "done")
    assert inbox(pair, "a") == [("b:MSG-001", "unread")]
    shown = messages(pair, "a", "show", "REQ-040")
    assert (shown["body"], shown["resolution"], len(shown["thread"])) == ("Details", "done", 1)
    assert pair.json("a", "requests", "list")["requests"][0]["resolution"] == "done"
    assert json.loads((pair / RECORDS).read_text()) == [record]


def test_closing_another_tools_record_drops_nothing_and_edits_no_copy(pair):
    record = '{"id": "REQ-7", "status": "open"}'
    path = pair.write(RECORDS, f'[{{"id": "REQ-6", "related": {record}}}, {record}]')
    for command in (["requests", "close", "--resolve", "declined"], ["messages", "reply"]):
        error = pair.json("a", *command, "REQ-7", "--body", "no", code=3)["error"]
        assert error["code"] == "third-party-record"
    pair.json("a", "requests", "close", "REQ-7")
    first, second = json.loads(path.read_text())
    assert (first["related"]["status"], second["status"]) == ("open", "closed")


def test_another_tools_id_is_quoted_in_suggested_commands(pair):
    pair.write(f"{INCOMING}/x.json", {"id": "REQ-9; echo x", "title": "Theirs"})
    quoted = '"a:REQ-9; echo x"' if IS_WINDOWS else "'a:REQ-9; echo x'"
    assert f"show {quoted}" in pair.run("b", "messages", "check").out
    assert f"reply {quoted}" in pair.run("b", "messages", "show", "a:REQ-9; echo x").out
