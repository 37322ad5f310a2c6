"""The symbols in `graph affected` and `graph uses`, and in MCP and the Python API."""

import pytest

from tests.change.symbols.support import write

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
