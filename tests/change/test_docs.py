import shlex

from tests.project.test_docs import blocks
from tests.support import PROJECT


def test_the_walkthrough_ends_with_everyone_signed_off(tree):
    tree.repo("lib", provides=["app", "cli"])
    for name in ("app", "cli"):
        tree.repo(name)
    for name in ("lib", "app", "cli"):
        tree.commit(name)
    tree.write("lib/parse.py", "changed")
    page = (PROJECT / "docs/changes.md").read_text(encoding="utf-8")
    commands = [
        shlex.split(line, comments=True) for line in "".join(blocks(page, "sh")).splitlines()
    ]
    outcomes = [tree.spawn("lib", *command[1:]) for command in commands]
    assert [outcome.code for outcome in outcomes] == [0] * len(commands), outcomes
    assert "?? parse.py" in outcomes[1].out
    assert ("0 of 2" in outcomes[3].out, "2 of 2" in outcomes[6].out) == (True, True)
