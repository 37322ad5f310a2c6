"""The docs say what the product does."""

import re

import pytest

from scripts.references import PAGES
from tests.support import PROJECT

MARKDOWN = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.mark.parametrize("name", PAGES)
def test_the_references_are_current(name):
    assert (PROJECT / "docs" / name).read_text(encoding="utf-8") == PAGES[name](), "make docs"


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
