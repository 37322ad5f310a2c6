"""Build a small library with one change, and check consumers of it line by line."""

import re
from textwrap import dedent

from tests.support import Sandbox
from workspace_tool.change.symbols.library import diff_symbols

# A consumer's line that ends with `USES name`, in a comment, must be reported, and no other.
_MARK = re.compile(r"USES ([\w ]+)$")


def write(sandbox, at, files):
    """Write files below a folder. None deletes one."""
    for path, content in files.items():
        if content is None:
            (sandbox / at / path).unlink()
        else:
            sandbox.write(f"{at}/{path}", dedent(content) if isinstance(content, str) else content)
    return sandbox / at


def changed_library(folder, before, after, cache=None):
    """Commit `before`, write `after` over it, and compare the two."""
    sandbox = Sandbox(folder)
    write(sandbox, "lib", before)
    sandbox.commit("lib")
    return diff_symbols(write(sandbox, "lib", after), "HEAD", cache)


def kinds(diff):
    return {symbol.name: symbol.kind for symbol in diff.symbols}


def uses_in(diff, folder, files):
    return diff.find_uses(write(Sandbox(folder), "app", files))


def check_uses(diff, folder, files):
    """Check that exactly the marked lines are found, each with its symbols' short names."""
    expected = {
        (path, number, name)
        for path, content in files.items()
        if isinstance(content, str)
        for number, line in enumerate(content.split("\n"), 1)
        for mark in _MARK.findall(line)
        for name in mark.split()
    }
    found = uses_in(diff, folder, files)
    assert found.findings == []
    assert {(u.file, u.line, re.split("[./]", u.symbol)[-1]) for u in found.uses} == expected
    assert (found.reach == "no-use-found") == (not expected)
