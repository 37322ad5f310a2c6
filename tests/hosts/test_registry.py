"""A host is one file and one row, and no other code depends on which hosts there are."""

import ast
import re

from tests.support import PROJECT
from workspace_tool.core.known_hosts import KNOWN_HOSTS
from workspace_tool.hosts.registry import HOSTS

SUPPORTED = PROJECT / "workspace_tool/hosts/supported"
# CLAUDE.md is a convention that several hosts follow.
# A cursor is also a place in a terminal or a list, so that host counts only as a whole string.
NAMES = re.compile(r"(?i:claude(?!\.md|_md)|codex|opencode|gemini)|^\.?cursor(/|$)")


def test_each_row_has_its_file_and_each_file_its_row():
    files = {path.stem.replace("_", "-") for path in SUPPORTED.glob("[a-z]*.py")}
    assert files == KNOWN_HOSTS.keys()
    assert [host.name for host in HOSTS.values()] == list(KNOWN_HOSTS)


def words_in_code(node):
    """Yield the names and strings of a module, without its docstrings and its examples for help."""
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if is_docstring or (isinstance(node, ast.keyword) and node.arg == "example"):
        return
    for _, value in ast.iter_fields(node):
        if isinstance(value, str) and (value != "cursor" or isinstance(node, ast.Constant)):
            yield value
    for child in ast.iter_child_nodes(node):
        yield from words_in_code(child)


def test_no_other_code_names_a_host():
    found = []
    for package in ("workspace_tool", "graph", "manifests"):
        for path in (PROJECT / package).rglob("*.py"):
            source = path.read_text(encoding="utf-8")
            is_own = path.parent == SUPPORTED or path.name == "known_hosts.py"
            if not is_own and re.search("(?i)claude|codex|opencode|gemini|cursor", source):
                found += [
                    (path.name, w) for w in words_in_code(ast.parse(source)) if NAMES.search(w)
                ]
    assert found == []
