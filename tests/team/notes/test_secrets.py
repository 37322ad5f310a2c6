import pytest

from tests.team.notes.support import FOLDER, NAME, NOTE, names
from workspace_tool import Refused, Tree

TOKEN = "ghp_" + "a1" * 18
POST = ("notes", "post", "--to", "qa", "--from", "dev")
WRITES = {
    "body": (*POST, "-s", "Key", "--body", f"Use {TOKEN}"),
    "subject": (*POST, "-s", f"Use {TOKEN}", "--body", "Key"),
    "context": (*POST, "-s", "Key", "--body", "Key", "--context", TOKEN),
    "reply": ("notes", "reply", NAME, "--body", f"Use {TOKEN}"),
}


def severities(result):
    return [(finding["code"], finding["severity"]) for finding in result["findings"]]


@pytest.mark.parametrize("arguments", WRITES.values(), ids=WRITES)
def test_a_secret_is_refused_before_anything_is_written_unless_allowed(checkout, arguments):
    checkout.write(f"{FOLDER}/{NAME}", NOTE)
    before = checkout.snapshot()
    error = checkout.json(".", *arguments, code=3)["error"]
    assert error["code"] == "note-secret"
    assert TOKEN[4:] not in str(error)
    assert checkout.snapshot() == before
    posted = checkout.json(".", *arguments, "--allow-secret")
    assert severities(posted) == [("note-secret", "warning")]
    assert TOKEN in (checkout / FOLDER / posted["file"]).read_text()


def test_a_suspicion_is_only_a_warning(checkout):
    posted = checkout.json(".", *POST, "-s", "Login", "--body", "password = example123")
    assert severities(posted) == [("note-secret", "warning")]
    assert names(checkout) == [posted["file"]]


def test_the_python_api_applies_the_same_rule(tree):
    tree.repo("a")
    notes = Tree.open(tree.root).repo("a").notes
    with pytest.raises(Refused, match="GitHub token"):
        notes.post("qa", "Key", TOKEN, sender="dev")
    assert not (tree / "a/kb").exists()
    posted = notes.post("qa", "Key", TOKEN, sender="dev", allow_secret=True)
    with pytest.raises(Refused, match="GitHub token"):
        notes.reply(posted.file, TOKEN)
    notes.reply(posted.file, "Revoked.")
    assert [note.status for note in notes.show(posted.file).notes] == ["answered", "open"]
    assert len(notes.archive(answered=True).archived) == 2
    assert notes.list().total == 0
