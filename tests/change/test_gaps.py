"""A repo that may hide a dependency is named, and keeps every gate from passing."""

import pytest

from tests.change.support import python
from tests.messages.support import answer, messages
from tests.support import codes

DEEP = "src/example.test/acme/shop/odd"
HIDING = {
    "manifest": ("manifest-invalid", {"odd/.prd_plugin/services.json": "<<<<<<< HEAD"}),
    "misspelled key": ("key-near-miss", {"odd/.prd_plugin/services.json": {"consumse": ["lib"]}}),
    "package file": ("package-file-invalid", {"odd/.git/config": "", "odd/package.json": "{"}),
    "deep repo": ("repo-unscanned", {f"{DEEP}/.git/config": ""}),
    "skipped folder": ("repo-unscanned", {"vendor/odd/.prd_plugin/services.json": {}}),
}
HARMLESS = {
    "fixture": {"app/tests/fixtures/bad/package.json": "{"},
    "example": {"app/examples/one/pyproject.toml": "["},
    "another key": {"app/.prd_plugin/services.json": {"repository": {"ownres": []}}},
    "no reader": {"app/CMakeLists.txt": ""},
    "clone in a project": {"app/vendor/copies/odd/.git/config": ""},
    "excluded": {f"{DEEP}/.git/config": "", "wsctl.toml": '[scan]\nexclude = ["src/"]\n'},
}


@pytest.fixture
def lib(tree):
    tree.repo("lib", provides=["app"])
    tree.repo("app")
    tree.commit("lib")
    tree.write("lib/parse.py", "")
    return tree


def gates(tree):
    """Return the exit codes of the gates, after the one known consumer has signed off."""
    sent = messages(tree, "lib", "announce", "-s", "It changed", "--body", "Check it.")
    answer(tree, "app", sent["recipients"][0]["id"], "--resolve", "done")
    commands = (
        ["exec", "--affected", "--", *python("")],
        ["messages", "tally", sent["id"], "--check"],
        ["graph", "cycles"],
    )
    return [tree.run("lib", *command).code for command in commands]


@pytest.mark.parametrize(("code", "files"), HIDING.values(), ids=HIDING)
def test_an_unread_repo_is_named_and_blocks_until_it_is_accepted(lib, code, files):
    for path, content in files.items():
        lib.write(path, content)
    announce = ["messages", "announce", "-s", "s", "--body", "x", "--dry-run"]
    for result in (lib.json("lib", "graph", "affected"), lib.json("lib", *announce)):
        assert "app" in str(result.get("affected") or result["recipients"])
        [cause, summary] = result["findings"]
        assert (cause["code"], cause["repo"]) == (code, "odd")
        assert (summary["severity"], "odd" in summary["message"]) == ("warning", True)
    assert gates(lib) == [1, 1, 1]
    lib.write("wsctl.toml", f'[[audit.ignore]]\ncode = "{code}"\nrepo = "odd"\nreason = "known"\n')
    assert gates(lib) == [0, 0, 0]
    assert "ignore-unused" not in codes(lib.run(".", "audit", "--json").json)


@pytest.mark.parametrize("files", HARMLESS.values(), ids=HARMLESS)
def test_what_cannot_hide_a_consumer_does_not_block(lib, files):
    for path, content in files.items():
        lib.write(path, content)
    assert gates(lib) == [0, 0, 0]


def test_a_build_file_with_no_reader_is_named(lib):
    lib.write("app/CMakeLists.txt", "")
    assert "CMakeLists.txt" in lib.run("lib", "graph", "affected").err


def test_a_declared_consumer_that_is_not_there_blocks(lib):
    lib.repo("lib", provides=["app", "away"])
    assert codes(lib.json("lib", "graph", "affected")) == ["target-unresolved", "answer-incomplete"]
    assert gates(lib)[:2] == [1, 1]


def test_the_hint_for_a_deep_repo_makes_the_scan_find_it(lib):
    lib.repo(DEEP, consumes=["lib"])
    assert "scan.max_depth 5" in lib.json("lib", "graph", "affected")["findings"][0]["hint"]
    lib.json(".", "config", "set", "scan.max_depth", "5")
    result = lib.json("lib", "graph", "affected")
    assert ([repo["id"] for repo in result["affected"]], codes(result)) == (["app", "odd"], [])
