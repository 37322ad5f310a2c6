import ast
from typing import get_args

from tests.support import PROJECT
from workspace_tool.audit.explain import findings_page
from workspace_tool.audit.rules import RULES, SECTIONS
from wsctl_graph.router import Status

CODE_POSITIONS = {
    "Finding": 0,
    "finding": 0,
    "ParseContext": 0,
    "_at_declaration": 0,
    "failure_as_warning": 1,
}


def codes_in_source():
    """The codes written into a call that makes a finding."""
    for package in ("workspace_tool", "graph", "manifests"):
        for file in (PROJECT / package).rglob("*.py"):
            for node in ast.walk(ast.parse(file.read_bytes())):
                called = getattr(node, "func", None)
                maker = getattr(called, "id", None) or getattr(called, "attr", None)
                if maker in CODE_POSITIONS:
                    named = [keyword.value for keyword in node.keywords if keyword.arg == "code"]
                    first = [*node.args, *named][CODE_POSITIONS[maker]]
                    choices = (
                        [first.body, first.orelse] if isinstance(first, ast.IfExp) else [first]
                    )
                    yield from (code.value for code in choices if isinstance(code, ast.Constant))


def test_every_finding_code_in_the_source_can_be_explained():
    found = {*codes_in_source(), *get_args(Status)} - {"ok"}
    found -= {"plan-invalid", "contract-invalid"}  # These are raised as errors.
    assert {"key-near-miss", "tree-empty", "manifest-invalid"} <= found
    assert found - set(RULES) == set()


def test_no_code_has_two_rules():
    assert len(RULES) == sum(map(len, SECTIONS.values()))


def test_a_code_is_explained_anywhere_and_as_a_report_shows_it(tree):
    tree.write("wsctl.toml", "broken = [")
    result = tree.json(".", "explain", "[Identity-Auto]")
    assert (result["code"], result["group"]) == ("identity-auto", "identity")
    assert result["fix"]
    assert "How to fix it" in tree.run(".", "explain", "settings-invalid").out


def test_a_typo_suggests_the_closest_code(tree):
    assert "'no-hub'" in tree.json(".", "explain", "nohub", code=4)["error"]["hint"]


def test_the_list_and_the_page_have_every_code(tree):
    assert set(RULES) <= set(tree.run(".", "explain").out.split())
    page = findings_page().splitlines()
    assert [line[4:] for line in page if line.startswith("### ")] == list(RULES)
