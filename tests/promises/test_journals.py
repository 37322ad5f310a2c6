"""A journal that a release wrote restores everything in it."""

import shutil

import pytest

from tests.promises.stored_journal import JOURNALS, make_repos
from workspace_tool import Tree


@pytest.mark.parametrize("sample", sorted(JOURNALS.iterdir()), ids=lambda folder: folder.name)
def test_a_stored_journal_is_restored_whole(tree, sample):
    make_repos(tree)
    shutil.copytree(sample, tree / ".git/wsctl-journal")
    lib, app = map(Tree.open(tree.root).repo, ("lib", "app"))
    states = [row.state for row in lib.tally("REQ-001").recipients]
    assert states == ["accepted", "unaffected", "unreachable"]
    assert [(m.id, m.state) for m in app.check().messages] == [("lib:REQ-002", "actioned")]
    assert app.show("lib:REQ-002").change.files == ["parse.py"]
    assert app.import_request("lib:REQ-002").request_id == "REQ-001"
    assert [record.subject for record in lib.requests().requests] == ["A local task"]
    assert lib.announce("It changed", "Check it.", key="v2").repeated
    assert lib.send("app", "s", "b").id == "lib:REQ-006"
