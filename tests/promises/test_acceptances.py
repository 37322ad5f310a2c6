"""A decision that a release stored still holds, for the files that it was about."""

import pytest

from tests.promises.stored_acceptance import ACCEPTANCES, FILE, make_change


@pytest.mark.parametrize("file", sorted(ACCEPTANCES.iterdir()), ids=lambda file: file.stem)
def test_a_stored_decision_holds_until_the_library_changes(tree, file):
    make_change(tree)
    tree.write(FILE, file.read_bytes())
    [row] = tree.json("lib", "change", "status", "--check")["repos"]
    assert (row["basis"], "It is retired." in row["reason"]) == ("accepted", True)
    tree.write("lib/parse.py", "")
    tree.json("lib", "change", "status", "--check", code=1)
