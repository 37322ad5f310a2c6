"""The docs say what the product does."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from scripts import demo
from scripts.references import PAGES
from tests.support import PROJECT, require_program

README = (PROJECT / "README.md").read_text(encoding="utf-8")
MARKDOWN = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("name", PAGES)
def test_the_references_are_current(name):
    assert (PROJECT / "docs" / name).read_text(encoding="utf-8") == PAGES[name](), "make docs"


@pytest.fixture
def library(tree):
    require_program("git")
    demo.make_tree(tree.root)
    return tree


def test_the_readme_shows_real_output(library):
    library.json(".", "init", "--all")
    library.json(".", "deps", "suggest", "--apply", "--mutual")
    [session] = blocks(README, "console")
    _, place, *steps = session.split("$ ")
    for step in steps:
        command, _, expected = step.partition("\n")
        assert library.run(place.split()[1], *shlex.split(command)[1:]).out == expected


def test_the_readme_takes_plain_repos_to_a_sign_off(library):
    """Its commands run as written, with stand-ins for the prompt, `make` and the agent host."""
    python = shlex.quote(sys.executable)
    stand_ins = {
        "--wake": "--wake --yes --host claude-code",
        "make test": f"{python} check.py",
        "--all --host claude-code": f"--all -- {python} ../agent.py",
    }
    env = demo.environment(library.root)
    setup, change = (block for block in blocks(README, "sh") if block.startswith("wsctl"))
    for at, commands in ((".", setup), ("lib", change)):
        for old, new in stand_ins.items():
            commands = commands.replace(old, new)
        for command in commands.splitlines():
            outcome = library.run(at, *shlex.split(command, comments=True)[1:], env=env)
            assert outcome.code == 0, (command, outcome)
        demo.change_library(library.root)
    assert "2 of 2 signed off" in outcome.out


def test_the_demo_ends_with_a_sign_off_and_leaves_the_fixture_alone():
    require_program("git")
    before = sorted((PROJECT / "fixtures").rglob("*"))
    command, env = [sys.executable, PROJECT / "scripts/demo.py"], os.environ | {"PYTHONUTF8": "1"}
    shown = subprocess.run(command, env=env, capture_output=True, check=True).stdout.decode()
    assert "cli   unaffected  (unattended) We do not call parse()." in shown
    assert sorted((PROJECT / "fixtures").rglob("*")) == before


def test_the_python_example_runs(company, monkeypatch):
    monkeypatch.chdir(company.root)
    [example] = blocks((PROJECT / "docs/agents.md").read_text(encoding="utf-8"), "python")
    exec(example, {})
    assert (
        company.json("shop/storefront", "messages", "sent")["requests"][0]["resolution"] == "done"
    )


@pytest.mark.parametrize("page", MARKDOWN, ids=lambda page: page.name)
def test_no_link_is_broken(page):
    links = re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
