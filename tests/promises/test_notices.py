"""A notice that a release stored opens with its answers, and can be continued."""

import shutil

import pytest

from tests.messages.support import answer, messages
from tests.promises.stored_notice import NOTICES, commit_library
from tests.support import Sandbox, codes


@pytest.fixture(params=sorted(NOTICES.iterdir()), ids=lambda folder: folder.name)
def stored(request, tmp_path):
    tree = Sandbox(shutil.copytree(request.param, tmp_path / "tree"))
    commit_library(tree)
    return tree


def rows(tree):
    return messages(tree, "lib", "tally", "REQ-001")["recipients"]


def test_the_answers_hold_until_the_library_changes(stored):
    assert [(row["state"], row["answer"]["body"]) for row in rows(stored)] == [
        (word, f"It is {word}.") for word in ("done", "unaffected", "declined")
    ]
    stored.write("lib/parse.py", "")
    assert [row["state"] for row in rows(stored)] == ["stale"] * 3
    for each in messages(stored, "lib", "announce", "--update", "REQ-001")["recipients"]:
        answer(stored, each["repo"], each["id"], "--resolve", "done")
    assert messages(stored, "lib", "tally", "REQ-001", "--check")["complete"]


def test_a_version_1_notice_whose_commit_is_gone_keeps_its_answers_and_is_not_complete(tmp_path):
    tree = Sandbox(shutil.copytree(NOTICES / "1", tmp_path / "tree"))
    tree.commit("lib")
    answer(tree, "web", "lib:REQ-004", "--resolve", "done")
    result = messages(tree, "lib", "tally", "REQ-001", "--check", code=1)
    assert [row["state"] for row in result["recipients"]] == ["done", "unaffected", "done"]
    assert "notice-outdated" in codes(result)
