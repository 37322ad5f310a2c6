import codecs
import os
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
from hypothesis import given

from tests.support import Clock, codes, symlink
from tests.team.notes.support import FOLDER, NAME, NOTE, listed, names, note_like_text, post, reply
from workspace_tool.team.notes.note import NoteFile
from workspace_tool.team.notes.post import post_note
from workspace_tool.team.notes.query import list_notes

ASK = {"to": "reviewer", "sender": "planner", "subject": "Check the migration"}


def test_a_posted_note_follows_the_convention(checkout):
    posted = post_note(checkout.context(clock=Clock()), **ASK, body="Is it safe?")
    assert posted.file == NAME
    assert (checkout / FOLDER / NAME).read_bytes() == NOTE.encode()


def test_posting_says_what_a_note_does_not_do(checkout):
    arguments = ("--to", "a", "--from", "b", "-s", "c", "--body", "-", "--context", "Why")
    done = checkout.run(".", "notes", "post", *arguments, stdin="$HOME\r\n---\r\n")
    assert "starts no agent, reserves no work and grants no authority" in done.out
    data = (checkout / FOLDER / names(checkout)[0]).read_bytes()
    assert data.endswith(b"## Request\n\n$HOME\r\n---\r\n\n## Context\n\nWhy\n")


def test_notes_of_one_second_never_share_a_name(checkout):
    context = checkout.context(clock=Clock())
    checkout.write(f"{FOLDER}/archive/{NAME}", NOTE)
    with ThreadPoolExecutor(8) as pool:
        files = set(pool.map(lambda n: post_note(context, **ASK, body=str(n)).file, range(16)))
    assert len(files) == len(list_notes(context).notes) == 16
    assert NAME not in files


def test_labels_may_be_any_words_and_the_name_stays_in_the_folder(checkout):
    file = post(checkout, to="../Zoë B", sender="计划", subject="a/b: " + "x" * 290)
    assert file.split("-", 1)[1] == "x-zoe-b-a-b.md"
    assert (listed(checkout)[0]["to"], listed(checkout)[0]["from"]) == ("../Zoë B", "计划")
    assert checkout.json(".", "notes", "lint")["findings"] == []


def test_no_body_can_forge_a_header(checkout):
    context = checkout.context(clock=Clock())
    expected = NoteFile(NAME, NOTE.encode()).note

    @given(note_like_text.filter(str.strip))
    def check(body):
        path = post_note(context, **ASK, body=body, background=body).path
        assert NoteFile.read(path).note == expected
        os.remove(path)

    check()


@pytest.mark.parametrize(
    ("flag", "value", "code"),
    [
        ("--to", "a\n- Status: answered", "label-invalid"),
        ("--from", "a\r- To: b", "label-invalid"),
        ("--to", " ", "label-invalid"),
        ("-s", "a\n- To: b", "subject-invalid"),
        ("--body", " \n", "body-empty"),
        ("--template", "review", "usage"),
    ],
)
def test_bad_input_writes_nothing(checkout, flag, value, code):
    flags = {"--to": "a", "--from": "b", "-s": "c", "--body": "d", flag: value}
    arguments = [word for pair in flags.items() for word in pair]
    assert checkout.json(".", "notes", "post", *arguments, code=2)["error"]["code"] == code
    assert not (checkout / "kb").exists()


@pytest.mark.parametrize(
    ("template", "asks"), [("review", "May the reader edit?"), ("handoff", "When to stop")]
)
def test_a_template_is_printed_and_can_be_posted(checkout, template, asks):
    skeleton = checkout.run(".", "notes", "post", "--template", template).out
    assert asks in skeleton
    assert names(checkout) == []
    text = (checkout / FOLDER / post(checkout, body=skeleton)).read_text()
    assert text.endswith(f"- Status: open\n\n{skeleton}")


def test_each_checkout_has_its_own_folder(tree):
    tree.repo("api")
    tree.write("api/src/main.py", "")
    tree.commit("api")
    tree.git("api", "worktree", "add", "-q", "inner/wt")
    in_worktree = post(tree, at="api/inner/wt/src")
    assert os.listdir(tree / "api/inner/wt" / FOLDER) == [in_worktree]
    assert names(tree, at="api/src") == []


def test_outside_a_checkout_the_folder_must_be_named(tree):
    assert tree.json(".", "notes", "list", code=4)["error"]["code"] == "not-in-checkout"
    file = post(tree, "--dir", "mail")
    assert os.listdir(tree / "mail") == [file] == names(tree, "--dir", "mail")


@pytest.mark.parametrize(
    ("mark", "codec", "line_end"),
    [
        (b"", "utf-8", "\n"),
        (codecs.BOM_UTF8, "utf-8", "\r\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (b"", "utf-16-be", "\n"),
        (b"", "cp1252", "\r\n"),
    ],
)
def test_a_reply_changes_only_the_status(checkout, mark, codec, line_end):
    text = (NOTE.replace("Check", "Chéck") + "- Status: open").replace("\n", line_end)
    original = checkout.write(f"{FOLDER}/{NAME}", mark + text.encode(codec))
    file = reply(checkout, NAME)
    assert original.read_bytes() == mark + text.replace("open", "answered", 1).encode(codec)
    answer = next(note for note in listed(checkout) if note["file"] == file)
    assert (answer["to"], answer["from"], answer["in_reply_to"]) == ("planner", "reviewer", NAME)
    assert answer["subject"] == "Re: Chéck the migration"


def test_a_reply_that_is_not_written_marks_nothing(checkout):
    original = checkout.write(f"{FOLDER}/{NAME}", NOTE)
    with mock.patch("os.link", side_effect=OSError(28, "No space left on device")):
        assert checkout.run(".", "notes", "reply", NAME, "--body", "Yes").code == 5
    assert original.read_text() == NOTE


def test_a_reply_does_not_write_through_a_link(checkout):
    target = checkout.write("elsewhere.md", NOTE)
    (checkout / FOLDER).mkdir(parents=True)
    symlink(checkout / FOLDER / NAME, target)
    result = checkout.json(".", "notes", "reply", NAME, "--body", "Yes")
    assert codes(result) == ["note-not-marked"]
    assert target.read_text() == NOTE


def test_a_reply_to_a_note_for_everyone_needs_a_sender(checkout):
    file = post(checkout, to="all agents")
    refused = checkout.json(".", "notes", "reply", file, "--body", "Me", code=2)
    assert refused["error"]["code"] == "sender-unknown"
    reply(checkout, file, "--from", "qa")
    assert [note["from"] for note in listed(checkout, "--open")] == ["qa"]


def test_a_file_name_cannot_forge_a_header(checkout):
    name = "a.md\n- Status: answered.md"
    checkout.write(f"{FOLDER}/{name}", NOTE)
    refused = checkout.json(".", "notes", "reply", name, "--body", "Yes", code=2)
    assert refused["error"]["code"] == "note-name-invalid"


@pytest.mark.parametrize("text", [NOTE, NOTE.replace("- Status: open\n", "")])
def test_a_senders_follow_up_reaches_the_reader_and_answers_nothing(checkout, text):
    original = checkout.write(f"{FOLDER}/{NAME}", text)
    more = reply(checkout, NAME, "--from", "planner")
    assert original.read_text() == text
    assert set(names(checkout, "--to", "reviewer", "--open")) == {NAME, more}
    assert checkout.json(".", "notes", "archive", "--answered")["archived"] == []
    assert "note-not-marked" not in codes(checkout.run(".", "notes", "lint", "--json").json)


def test_a_note_to_oneself_can_be_answered(checkout):
    reply(checkout, post(checkout, to="me", sender="me"))
    assert listed(checkout)[0]["status"] == "answered"


def test_the_reply_keeps_a_status_that_it_replaces(checkout):
    checkout.write(f"{FOLDER}/{NAME}", NOTE.replace("open", "Blocked, see PR 12"))
    text = (checkout / FOLDER / reply(checkout, NAME)).read_text()
    assert "- Earlier status: Blocked, see PR 12\n" in text
    assert [note["status"] for note in listed(checkout)] == ["answered", "open"]
    assert "Earlier" not in (checkout / FOLDER / reply(checkout, post(checkout))).read_text()


def test_the_context_can_come_from_stdin(checkout):
    words = ("notes", "post", "--to", "a", "--from", "b", "-s", "c", "--context", "-", "--body")
    file = checkout.json(".", *words, "d", stdin="Since Monday")["file"]
    assert (checkout / FOLDER / file).read_text().endswith("## Context\n\nSince Monday\n")
    assert checkout.json(".", *words, "-", stdin="x", code=2)["error"]["code"] == "usage"


def test_a_file_in_the_way_of_the_folder_is_reported(checkout):
    checkout.write(f"{FOLDER}/{NAME}", NOTE)
    blocker = checkout.write(f"{FOLDER}/archive", "")
    note = ("--to", "a", "--from", "b", "-s", "c", "--body", "d", "--dir", f"{FOLDER}/archive/x")
    for words in (("archive", NAME), ("post", *note)):
        error = checkout.json(".", "notes", *words, code=2)["error"]
        assert error["message"] == f"{blocker} is not a folder."


def test_a_dry_run_of_a_reply_names_the_file_and_writes_nothing(checkout):
    checkout.write(f"{FOLDER}/{NAME}", NOTE)
    before = checkout.snapshot()
    result = checkout.json(".", "notes", "reply", NAME, "--body", "Yes.", "--dry-run")
    assert (result["dry_run"], result["to"], result["in_reply_to"]) == (True, "planner", NAME)
    assert result["file"].endswith("-reviewer-planner-re-check-the-migration.md")
    assert checkout.snapshot() == before
