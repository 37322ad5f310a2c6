"""The symbols in `graph affected` and `graph uses`, and in MCP and the Python API."""

import json
import threading

import msgspec
import pytest

from tests.change.symbols.support import write
from tests.project.test_docs import blocks
from tests.support import PROJECT
from workspace_tool import Tree
from workspace_tool.core.context import Context
from workspace_tool.mcp_server.registry import ToolRegistry

URLS = "def quote(text): ...\n\n\ndef join(a, b): ...\n\n\ndef split(url): ...\n"


def project(name, *requirements):
    return f'[project]\nname = "{name}"\nversion = "1.0"\ndependencies = {list(requirements)}\n'


def build_family(tree):
    repos = {
        "lib": {"pyproject.toml": project("lib"), "lib/__init__.py": "", "lib/urls.py": URLS},
        "web": {
            "pyproject.toml": project("web", "lib"),
            "web.py": "from lib.urls import quote\n\nquote('a')\n",
        },
        "cli": {
            "pyproject.toml": project("cli", "lib"),
            "cli.py": "from lib import urls\n\nurls.join(1, 2)\n",
        },
        "idle": {"pyproject.toml": project("idle", "lib"), "idle.py": "def quote(): ...\n"},
        "site": {
            "pyproject.toml": project("site", "web"),
            "pages.py": "import lib.urls\n\nlib.urls.quote('b')\n",
        },
    }
    for name, files in repos.items():
        write(tree, name, files)
        tree.commit(name)
    tree.write("lib/lib/urls.py", "def join(a, b, c): ...\n\n\ndef split(url): ...\n")


@pytest.fixture
def family(copy_of):
    return copy_of(build_family)


def reaches(result):
    return {repo["id"]: repo["reach"] for repo in result["affected"]}


def test_affected_gives_the_symbols_the_bump_and_each_repos_lines(family):
    result = family.json("lib", "graph", "affected")
    [change] = result["changed"]
    assert change["bump"] == "major"
    assert change["symbols"] == [
        {"name": "lib.urls.quote", "kind": "removed", "file": "lib/urls.py", "line": 1},
        {"name": "lib.urls.join", "kind": "signature", "file": "lib/urls.py", "line": 1},
    ]
    assert reaches(result) == {
        "cli": "uses-changed",
        "idle": "no-use-found",
        "web": "uses-removed",
        "site": "uses-removed",
    }
    use = {"file": "cli.py", "line": 3, "symbol": "lib.urls.join", "kind": "signature"}
    assert result["affected"][0]["uses"] == [use]


def test_the_text_puts_the_most_pressing_repo_first(family):
    lines = [
        " ".join(line.split()) for line in family.run("lib", "graph", "affected").out.split("\n")
    ]
    assert lines[0] == "lib: 1 symbol removed, 1 signature changed. That needs a major version."
    start = lines.index("web uses quote (removed) web.py:1, and 1 more")
    assert lines[start + 1 : start + 4] == [
        "site uses quote (removed) pages.py:3; through web",
        "cli check join (signature) cli.py:3",
        "idle no use found",
    ]


def test_a_consumers_file_that_does_not_parse_is_a_finding_on_that_repo(family):
    family.write("idle/more.py", "import lib\ndef broken(:\n")
    result = family.json("lib", "graph", "affected")
    [finding] = result["findings"]
    assert reaches(result)["idle"] == "unknown"
    assert (finding["code"], finding["repo"]) == ("source-unreadable", "idle")
    assert finding["file"] == str(family / "idle/more.py")


def places(result):
    return [(use["repo"], use["file"], use["line"]) for use in result["uses"]]


@pytest.mark.parametrize("name", ["quote", "urls.quote", "lib::urls::quote", "quote()"])
def test_uses_finds_a_symbol_that_only_the_base_has(family, name):
    family.write("lib/lib/text.py", "def quote(): ...\n")
    result = family.json("lib", "graph", "uses", name)
    assert places(result) == [("web", "web.py", 1), ("web", "web.py", 3), ("site", "pages.py", 3)]
    assert {use["symbol"] for use in result["uses"]} == {"lib.urls.quote"}
    assert result["searched"] == ["cli", "idle", "web", "site"]


def test_uses_lists_a_line_once_although_both_sides_have_the_symbol(family):
    assert places(family.json("lib", "graph", "uses", "join")) == [("cli", "cli.py", 3)]


def test_uses_finds_what_an_earlier_commit_removed_only_with_since(family):
    family.commit("lib")
    assert "--since" in family.json("lib", "graph", "uses", "quote", code=4)["error"]["hint"]
    assert len(family.json("lib", "graph", "uses", "quote", "--since", "HEAD~1")["uses"]) == 3


@pytest.mark.parametrize(
    ("at", "arguments", "code", "words"),
    [
        ("lib", ["splitt"], "symbol-unknown", "Did you mean 'split'?"),
        ("lib", ["other.split"], "symbol-unknown", "no symbol 'other.split'"),
        ("lib", ["."], "symbol-unknown", "no symbol '.'"),
        ("lib", [" "], "usage", "empty"),
        ("lib", ["split", "--since", "nowhere"], "change-unknown", "nowhere"),
        (".", ["split"], "not-in-repo", "the repo that defines"),
    ],
)
def test_uses_refuses_bad_input(family, at, arguments, code, words):
    error = json.loads(family.run(at, "graph", "uses", *arguments, "--json").out)["error"]
    assert (error["code"], words in error["message"] + error["hint"]) == (code, True)


def test_no_use_is_not_a_clean_bill_if_a_file_was_not_read(family):
    assert "no use was found in 4 dependants." in family.run("lib", "graph", "uses", "split").out
    family.write("idle/more.py", "from lib.urls import split(\n")
    family.write("cli/.git/index", "broken")
    outcome = family.run("lib", "graph", "uses", "split")
    assert "not everything was read" in " ".join(outcome.out.split())
    assert outcome.err.count("source-unreadable") == 2


def test_the_page_shows_real_output(family):
    page = (PROJECT / "docs/affected.md").read_text(encoding="utf-8")
    base = family.git("lib", "rev-parse", "HEAD")[:10]
    for session in blocks(page, "console"):
        command, _, expected = session.replace("4f1c09a2be", base).partition("\n")
        assert family.run("lib", *command.split()[2:]).out == expected


def test_mcp_and_the_api_give_the_commands_answers(family):
    family.json(".", "init", "--all")
    tools, lib = ToolRegistry(Context(str(family / "lib"))), Tree.open(family.root).repo("lib")
    for name, arguments in [("affected", {}), ("uses", {"symbol": "quote"})]:
        expected = family.json("lib", "graph", name, *arguments.values())
        result = tools.call(name, arguments, threading.Event())
        assert result.items() >= (expected | {"omitted": {}}).items()
        assert msgspec.to_builtins(getattr(lib, name)(**arguments)) == expected


def test_mcp_cuts_long_lists_and_keeps_the_removed_symbols(family):
    family.json(".", "init", "--all")
    family.write("cli/many.py", "from lib import urls\n" + "urls.join()\n" * 300 + "urls.quote()\n")
    tools = ToolRegistry(Context(str(family / "lib")))
    result = tools.call("affected", {}, threading.Event())
    [uses] = [repo["uses"] for repo in result["affected"] if repo["id"] == "cli"]
    assert (uses[0]["kind"], len(uses) + result["omitted"]["uses"]) == ("removed", 302)
    assert tools.call("uses", {"symbol": "join"}, threading.Event())["omitted"] == {"uses": 101}
