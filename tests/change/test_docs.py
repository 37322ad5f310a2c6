import shlex

import pytest

from tests.project.test_docs import blocks, read_page


@pytest.mark.slow
def test_the_walkthrough_ends_with_everyone_signed_off(tree):
    tree.repo("lib", provides=["app", "cli"])
    for name in ("app", "cli"):
        tree.repo(name)
    for name in ("lib", "app", "cli"):
        tree.commit(name)
    tree.write("lib/parse.py", "changed")
    notices = read_page("messages.md").partition("## Change notices")[2]
    script = "".join(blocks(read_page("affected.md") + notices, "sh"))
    commands = [shlex.split(line, comments=True) for line in script.splitlines()]
    outcomes = [tree.spawn("lib", *command[1:]) for command in commands]
    assert [outcome.code for outcome in outcomes] == [0] * len(commands), outcomes
    assert "?? parse.py" in outcomes[0].out
    assert ("0 of 2" in outcomes[3].out, "2 of 2" in outcomes[6].out) == (True, True)
