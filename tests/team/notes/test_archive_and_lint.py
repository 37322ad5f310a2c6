import os

import pytest

from tests.support import codes
from tests.team.notes.support import FOLDER, NAME, NOTE, names, post, reply


def test_answered_moves_finished_exchanges_and_keeps_open_questions(checkout):
    unanswered = post(checkout, subject="Unanswered")
    finished = [post(checkout, subject="Finished")]
    finished.append(reply(checkout, finished[0]))
    follow_up = reply(checkout, reply(checkout, post(checkout, subject="Followed up")))
    before = checkout.snapshot()
    assert checkout.json(".", "notes", "archive", "--answered", "--dry-run")["archived"] == finished
    assert checkout.snapshot() == before
    assert checkout.json(".", "notes", "archive", "--answered")["archived"] == finished
    assert set(os.listdir(checkout / FOLDER / "archive")) == set(finished)
    assert set(names(checkout, "--open")) == {unanswered, follow_up}
    shown = checkout.json(".", "notes", "show", finished[1])["notes"]
    assert [note["archived"] for note in shown] == [True, True]
    assert checkout.json(".", "notes", "lint")["findings"] == []


def test_a_named_note_is_moved_even_if_open(checkout):
    file = post(checkout)
    assert codes(checkout.json(".", "notes", "archive", file)) == ["note-still-open"]
    assert names(checkout) == []
    assert checkout.json(".", "notes", "archive", file)["archived"] == []


def test_archiving_is_all_or_nothing_and_overwrites_nothing(checkout):
    other = post(checkout)
    checkout.write(f"{FOLDER}/{NAME}", NOTE)
    checkout.write(f"{FOLDER}/archive/{NAME}", "older")
    before = checkout.snapshot()
    assert checkout.run(".", "notes", "archive", other, NAME).code == 3
    assert checkout.run(".", "notes", "archive", other, "missing.md").code == 4
    assert checkout.run(".", "notes", "archive").code == 2
    assert checkout.snapshot() == before


@pytest.mark.parametrize(
    ("name", "old", "new", "code", "line"),
    [
        ("todo.md", "", "", "note-name-invalid", None),
        (NAME.replace("0301", "1341"), "", "", "note-name-invalid", None),
        (NAME, "- To: reviewer\n", "", "note-header-missing", None),
        (NAME, "2026-03-01T14:15:00Z", "01/03/2026", "note-time-invalid", 5),
        (NAME, "open", "open\n- In reply to: gone.md", "note-reply-orphaned", 7),
        (NAME, "open", "answered", "note-reply-missing", 6),
    ],
)
def test_lint_names_what_is_wrong(checkout, name, old, new, code, line):
    checkout.write(f"{FOLDER}/{name}", NOTE.replace(old, new))
    [finding] = checkout.json(".", "notes", "lint", code=1)["findings"]
    assert (finding["code"], finding.get("line")) == (code, line)
    assert finding["file"].endswith(name)


@pytest.mark.parametrize(
    "secret",
    [
        "AKIA" + "A1" * 8,
        "ghp_" + "a1" * 18,
        "sk-" + "a1" * 12,
        "-----BEGIN RSA " + "PRIVATE KEY-----",
        "postgres://app:" + "hunter2@db/shop",
        "DB_PASSWORD=" + "hunter2hunter2",
    ],
)
def test_a_secret_is_reported_and_never_repeated(checkout, secret):
    checkout.write(f"{FOLDER}/archive/{NAME}", NOTE + secret)
    done = checkout.run(".", "notes", "lint", "--json")
    assert [(f["code"], f["line"]) for f in done.json["findings"]] == [("note-secret", 11)]
    assert secret not in done.out


def test_talk_about_secrets_is_not_one(checkout):
    talk = "token: $API_TOKEN\npassword: <yours>\nsecret = settings.secret\nmax token: 12345678\n"
    commit = "task-review-of-the-migration-0042 at " + "0a1b" * 10
    checkout.write(f"{FOLDER}/{NAME}", NOTE + talk + commit)
    assert checkout.json(".", "notes", "lint")["findings"] == []
