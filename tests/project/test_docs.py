"""The docs say what the product does."""

import re
import shlex
import subprocess

import pytest

from scripts.references import PAGES
from tests.support import PROJECT, WSCTL, require_program

MARKDOWN = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def read_page(name):
    return (PROJECT / "docs" / name).read_text(encoding="utf-8")


def run_script(script, folder):
    """Run shell lines from a page, and return their output. Each line must succeed."""
    define = f'wsctl() {{ {shlex.join(WSCTL)} "$@"; }}'
    command = [require_program("bash"), "-ec", f"{define}\n{script}"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def anchors_of(page):
    """Return the anchor that GitHub gives each heading."""
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    links = re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8"))
    targets = [(page.parent / (path or page.name), anchor) for path, anchor in links]
    return [
        f"{target.name}#{anchor}"
        for target, anchor in targets
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]


@pytest.mark.parametrize("name", PAGES)
def test_the_references_are_current(name):
    assert read_page(name) == PAGES[name](), "make docs"


def test_the_python_example_runs(company, monkeypatch):
    monkeypatch.chdir(company.root)
    [example] = blocks(read_page("api.md"), "python")
    exec(example, {})
    assert (
        company.json("shop/storefront", "messages", "sent")["requests"][0]["resolution"] == "done"
    )


def test_the_example_request_is_answered(company):
    script = blocks(read_page("messages.md"), "sh")[0]
    assert "Re (done): Add VAT to invoices" in run_script(script, company.root)


@pytest.mark.parametrize("page", MARKDOWN, ids=lambda page: page.name)
def test_no_link_is_broken(page):
    assert broken_links(page) == []


def test_a_missing_page_or_heading_is_a_broken_link(tmp_path):
    page = tmp_path / "a.md"
    links = "[a](#whats-new) [b](a.md#old) [c](b.md) [d](#comment) [e](https://example.com/#x)"
    page.write_text(f"## What's `new`?\n```sh\n# comment\n```\n{links}", encoding="utf-8")
    assert broken_links(page) == ["a.md#old", "b.md#", "a.md#comment"]


def test_the_readme_lists_every_page():
    listed = re.findall(r"\(docs/(\w+\.md)", (PROJECT / "README.md").read_text(encoding="utf-8"))
    assert set(listed) == {page.name for page in PROJECT.glob("docs/*.md")}
