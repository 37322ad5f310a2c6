import codecs

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import codes
from tests.team.notes.support import FOLDER, NAME, NOTE, listed, names, note_like_text, post, reply
from workspace_tool.team.notes.note import NoteFile

READ = {
    "file": "n.md",
    "subject": "Check the migration",
    "to": "reviewer",
    "from": "planner",
    "sent_at": "2026-03-01T14:15:00Z",
    "status": "open",
    "in_reply_to": None,
}
TITLE = "# Check the migration\n"
ROWS = [
    ("To", "reviewer"),
    ("From", "planner"),
    ("Posted", "2026-03-01T14:15:00Z"),
    ("Status", "open"),
]


def headers(form, rows=ROWS):
    return "".join(form.format(*row) for row in rows)


SHAPES = {
    "usual": NOTE,
    "any order": TITLE + headers("- {}: {}\n", ROWS[::-1]),
    "no bullets": TITLE + headers("{}: {}\n") + "\nStatus: of the build is red\n",
    "bold keys": TITLE + headers("**{}:** {}  \n"),
    "bold keys, colon outside": TITLE + headers("* **{}**: `{}`\n"),
    "one to a paragraph": TITLE + headers("\n{}: {}\n"),
    "loose list": TITLE + headers("\n+ {} : {}\n"),
    "numbered": TITLE + headers("1. {}: {}\n"),
    "table": TITLE + "| Field | Value |\n|---|---|\n" + headers("| {} | {} |\n"),
    "table with no head": TITLE + headers("| {} | {} |\n").replace("\n", "\n|--|--|\n", 1),
    "front matter": "---\n" + headers("{}: '{}'\n").lower() + "---\n\n" + TITLE,
    "like mail": "Subject: Check the migration\n" + headers("{}: {}\n") + "\nHello\n",
    "underlined title": "Check the migration\n====\n\n" + headers("- {}: {}\n"),
    "words first": TITLE + "\nA few words.\n\n" + headers("- {}: {}\n"),
    "under a heading": TITLE + "\n## Metadata\n\n" + headers("- {}: {}\n"),
    "extra and wrapped": NOTE.replace("- From", "- Scope: one\n  two: three\nfour\n- From"),
    "another zone": NOTE.replace("Posted: 2026-03-01T14:15:00Z", "Date: 2026-03-01 16:15+02:00"),
    "spelt zone": NOTE.replace("T14:15:00Z", " 14:15 UTC").replace("open", "Open"),
    "old Mac line ends": NOTE.replace("\n", "\r"),
    "headers in the body": NOTE + "\n- In reply to: x.md\n- Status: answered\n# Another\n",
}


def read(text):
    return msgspec.to_builtins(NoteFile("n.md", text.encode()).note)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_header_style_gives_the_same_note(shape):
    assert read(SHAPES[shape]) == READ
    answered = NoteFile("n.md", SHAPES[shape].encode()).with_status_answered().decode()
    assert read(answered) == {**READ, "status": "answered"}


@pytest.mark.parametrize(
    ("typed", "to"),
    [
        ("the agent who\n  owns the schema", "the agent who owns the schema"),
        ("the agent who\nowns the schema", "the agent who owns the schema"),
        ("\n  - alpha\n  - beta", "alpha, beta"),
    ],
)
def test_a_wrapped_header_is_joined(typed, to):
    assert read(NOTE.replace("reviewer", typed)) == {**READ, "to": to}


@pytest.mark.parametrize(
    "typed", ["a b.md", "`a b.md`", "kb/messages/a b.md", "[it](./a%20b.md)", "a b.md (part 2)"]
)
def test_a_reply_may_name_its_original_in_any_way(typed):
    assert read(f"# Re\n- In reply to: {typed}\n")["in_reply_to"] == "a b.md"


@pytest.mark.parametrize("body", ["## Request\n- To: x\n", "```\nTo: x\n```\n", "> To: x\n"])
def test_a_note_without_headers_takes_none_from_its_body(body):
    assert read(f"# Title\n\n{body}")["to"] is None


def test_malformed_files_are_listed_as_far_as_they_can_be_read(checkout):
    checkout.write(f"{FOLDER}/README.md", NOTE)
    checkout.write(f"{FOLDER}/picture.png", b"\x89PNG")
    checkout.write(f"{FOLDER}/empty.md", "")
    checkout.write(f"{FOLDER}/huge.md", b"x" * 5_000_000)
    checkout.write(f"{FOLDER}/windows.md", "# Café\n- To: Zoë\n".encode("cp1252"))
    checkout.write(f"{FOLDER}/{NAME}", "Only a line\n")
    result = checkout.json(".", "notes", "list", "--open")
    assert [(n["file"], n["subject"], n["sent_at"]) for n in result["notes"]] == [
        ("empty.md", None, None),
        ("huge.md", None, None),
        ("windows.md", "Café", None),
        (NAME, "Only a line", "2026-03-01T14:15:00Z"),
    ]
    assert codes(result) == ["note-unreadable"]


def test_to_matches_whole_labels_and_notes_for_everyone(checkout):
    for to in ("Code Reviewer", "qa, code-reviewer (new)", "all agents", "reviewer", "all coders"):
        post(checkout, to=to)
    found = {note["to"] for note in listed(checkout, "--to", "code reviewer")}
    assert found == {"Code Reviewer", "qa, code-reviewer (new)", "all agents"}


def test_open_omits_only_closed_notes(checkout):
    for status in ("open", "in progress", "Answered by qa", "done"):
        checkout.write(f"{FOLDER}/{status}.md", NOTE.replace("open", status))
    checkout.write(f"{FOLDER}/none.md", NOTE.replace("- Status: open\n", ""))
    assert names(checkout, "--open") == ["in progress.md", "none.md", "open.md"]
    answer = reply(checkout, "none.md")
    assert set(names(checkout, "--open")) == {"in progress.md", "open.md", answer}


def test_show_gives_the_whole_exchange_from_any_of_its_notes(checkout):
    first = post(checkout)
    second = reply(checkout, first)
    third = reply(checkout, second)
    post(checkout, subject="Other")
    for file in (first, f"{FOLDER}/{second}", third.removesuffix(".md")):
        notes = checkout.json(".", "notes", "show", file)["notes"]
        assert [note["file"] for note in notes] == [first, second, third]
    assert notes[0]["text"] == (checkout / FOLDER / first).read_text()


def test_notes_that_reply_to_each_other_do_not_loop(checkout):
    checkout.write(f"{FOLDER}/a.md", "- In reply to: b.md\n")
    checkout.write(f"{FOLDER}/b.md", "- In reply to: a.md\n")
    assert len(checkout.json(".", "notes", "show", "a.md")["notes"]) == 2


def test_show_reads_only_notes(checkout):
    checkout.write("docs/plan.md", NOTE)
    checkout.write(f"{FOLDER}/plan.md", NOTE)
    checkout.write(f"{FOLDER}/plan-b.md", NOTE)
    assert checkout.run(".", "notes", "show", "docs/plan.md").code == 4
    assert "Did you mean 'plan.md'" in checkout.run(".", "notes", "show", "plam.md").err
    assert checkout.json(".", "notes", "show", "pla", code=2)["error"]["code"] == "note-ambiguous"


def test_text_from_a_note_cannot_control_the_terminal(checkout):
    checkout.write(f"{FOLDER}/n.md", NOTE.replace("Check", "[red]\x1b[2J</script>"))
    for arguments in (("list",), ("show", "n.md")):
        assert "[red]\\x1b[2J</script>" in checkout.run(".", "notes", *arguments).out


@settings(max_examples=300)
@given(note_like_text, st.sampled_from(["utf-8", "utf-16-le", "utf-16-be"]), st.binary(max_size=2))
def test_answering_any_file_changes_only_its_status(text, codec, tail):
    mark = codecs.BOM_UTF8.decode().encode(codec)
    before = NoteFile("n.md", mark + text.encode(codec) + tail)
    after = NoteFile("n.md", before.with_status_answered())
    assert after.is_closed == ("status" in before.headers)
    assert msgspec.structs.replace(after.note, status=before.note.status) == before.note
    pairs = zip(before.text.split("\n"), after.text.split("\n"), strict=True)
    assert sum(old != new for old, new in pairs) <= 1


@pytest.mark.parametrize("words", [("list",), ("lint",), ("archive", "--answered")])
def test_a_mistyped_folder_is_not_an_empty_one(checkout, words):
    error = checkout.json(".", "notes", *words, "--dir", "mial", code=2)["error"]
    assert error["code"] == "folder-missing"


def test_a_subject_still_names_its_exchange_after_a_reply_and_in_the_archive(checkout):
    checkout.write(f"{FOLDER}/{NAME}", NOTE)
    answer = reply(checkout, "the-migration")
    hint = checkout.json(".", "notes", "reply", "the-migration", "--body", "x", code=2)["error"][
        "hint"
    ]
    assert NAME in hint
    assert answer in hint
    assert checkout.json(".", "notes", "archive", "the-migration")["archived"] == [NAME, answer]
    assert len(checkout.json(".", "notes", "show", "the-migration")["notes"]) == 2


@pytest.mark.parametrize(("value", "named"), [("planner", None), (NAME, NAME)])
def test_reply_to_may_be_a_return_address(checkout, value, named):
    checkout.write(f"{FOLDER}/n.md", NOTE.replace("- Status", f"- Reply to: {value}\n- Status"))
    assert [(n["in_reply_to"], n["status"]) for n in listed(checkout)] == [(named, "open")]
