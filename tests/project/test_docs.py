"""The docs say what the product does."""

import os
import re
import shlex
import subprocess
import sys

import pytest

from scripts.references import PAGES
from tests.support import PROJECT

README = (PROJECT / "README.md").read_text(encoding="utf-8")
MARKDOWN = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("name", PAGES)
def test_the_references_are_current(name):
    assert (PROJECT / "docs" / name).read_text(encoding="utf-8") == PAGES[name](), "make docs"


def test_the_readme_shows_real_output(company):
    [session] = blocks(README, "console")
    _, place, *steps = session.split("$ ")
    for step in steps:
        command, _, expected = step.partition("\n")
        assert company.run(place.split()[1], *shlex.split(command)[1:]).out == expected


def test_the_readme_takes_plain_repos_to_a_delivered_request(tree):
    tree.write("core/pyproject.toml", '[project]\nname = "core"\n')
    tree.write("app/pyproject.toml", '[project]\nname = "app"\ndependencies = ["core>=1"]\n')
    for name in ("core", "app"):
        tree.commit(name)
    [commands] = [block for block in blocks(README, "sh") if block.startswith("wsctl")]
    for command in commands.splitlines():
        assert tree.run(".", *shlex.split(command, comments=True)[1:]).code == 0, command
    sent = tree.json("app", "messages", "send", "--to", "core", "-s", "s", "--body", "b")
    assert sent["outcome"] == "delivered"
    assert (tree / "map.html").exists()
    assert (tree / "app/.mcp.json").exists()


def test_the_demo_closes_the_loop_and_leaves_the_fixture_alone():
    before = sorted((PROJECT / "fixtures").rglob("*"))
    command, env = [sys.executable, PROJECT / "scripts/demo.py"], os.environ | {"PYTHONUTF8": "1"}
    shown = subprocess.run(command, env=env, capture_output=True, check=True).stdout.decode()
    assert "resolves it as done\n  │ It is live." in shown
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
