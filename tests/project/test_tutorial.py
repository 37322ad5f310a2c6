"""The tutorial, the README and the guide to releasing run as they are written."""

import re
import shlex
import sys

import pytest

from scripts import demo
from tests.project.test_docs import blocks
from tests.support import PROJECT, require_program

README, TUTORIAL, RELEASING = (
    (PROJECT / name).read_text(encoding="utf-8")
    for name in ("README.md", "docs/tutorial.md", "docs/releasing.md")
)


@pytest.fixture
def playground(tree):
    require_program("git")
    demo.make_tree(tree.root)
    return tree


def steps_of(page):
    """Return each command of a page's sessions, with the output that the page shows for it."""
    sessions = (
        re.split(r"^\$ ", block, flags=re.MULTILINE)[1:] for block in blocks(page, "console")
    )
    return [step.partition("\n")[::2] for session in sessions for step in session]


def assert_shows(output, shown):
    """A line of three dots stands for any lines, and a commit's id for any other."""
    pattern = re.escape(shown).replace(re.escape("...\n"), "(.*\n)*")
    assert re.fullmatch(re.sub(r"\b[0-9a-f]{10}\b", "[0-9a-f]+", pattern), output), output


def run(tree, at, command):
    """Run a line of a page. The demo's script stands in for a real agent host."""
    agent = shlex.join(["--yes", "--", sys.executable, str(tree / "agent.py")])
    command = re.sub(r"--host claude-code|--yes -- \.\./agent\.py", lambda _: agent, command)
    return tree.run(at, *shlex.split(command, comments=True)[1:], env=demo.environment(tree.root))


def commands_of(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if line.startswith("wsctl")]


def test_the_tutorial_shows_real_output_and_the_guide_goes_on_from_it(playground):
    at, outputs = ".", {}
    for command, shown in steps_of(TUTORIAL):
        if command == "cd rows":
            at = "rows"
            demo.change_library(playground.root)
            continue
        outcome = run(playground, at, command)
        assert_shows(outcome.out, shown)
        assert outcome.code == (1 if command == "wsctl test" else 0), outcome
        outputs[command] = outcome.out
    for command, shown in steps_of(README):
        assert_shows(outputs[command], shown)
    for command in [*commands_of(README)[:7], *commands_of(RELEASING)]:
        if "change finish" in command:
            playground.run("rows", "exec", "--change", "--", "git", "stash", "--include-untracked")
        outcome = run(playground, at, command)
        assert outcome.code == 0, (command, outcome)


def test_the_readme_takes_plain_clones_to_an_answered_request(playground):
    for command in commands_of(README)[7:]:
        outcome = run(playground, ".", command)
        assert outcome.code == 0, (command, outcome)
    assert playground.json("shop", "messages", "sent")["requests"][0]["resolution"] == "done"
    assert "orders" in (playground / "map.svg").read_text(encoding="utf-8")
