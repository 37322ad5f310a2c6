"""What cannot be read gives `unknown` where it matters, and never a clean bill."""

import pytest

from tests.change.symbols.support import changed_library, kinds, uses_in, write
from tests.support import Sandbox
from workspace_tool.change.symbols import cache as outline_cache
from workspace_tool.change.symbols import project, reader
from workspace_tool.change.symbols.languages import LANGUAGES
from workspace_tool.change.symbols.library import diff_symbols

BEFORE = {"shop.py": "def total(): ...\ndef tax(): ...\n"}
AFTER = {"shop.py": "def tax(): ...\n"}
USE = "import shop\nshop.total()\n"

UNREADABLE = {
    "syntax": ("a.py", "import shop\ndef f(:\n", "syntax error"),
    "huge": ("a.py", USE + "#\n" * project.MAX_SOURCE_BYTES, "larger than the limit of 2 MiB"),
    "minified": ("a.py", "import shop;" + "a=1;" * 10_000, "minified"),
    "indented": ("a.py", USE + "".join(" " * n + "if a:\n" for n in range(900)), "indented"),
    "scopes": ("a.py", USE + "a = (\n" + "lambda:\n" * 300 + "1)", "200 blocks"),
    "brackets": ("a.py", USE + "a = " + "[\n" * 21_000 + "]\n" * 21_000, "20,000 levels"),
    "binary": ("a.py", b"shop " + bytes(range(256)) * 4, "syntax error"),
    "notebook": ("a.ipynb", {"cells": [{"source": [USE]}]}, "no reader"),
}


@pytest.fixture(scope="module")
def diff(tmp_path_factory):
    return changed_library(tmp_path_factory.mktemp("bad"), BEFORE, AFTER)


@pytest.mark.parametrize("case", UNREADABLE)
def test_an_unreadable_file_that_mentions_the_library_is_unknown(diff, tmp_path, case):
    path, content, cause = UNREADABLE[case]
    found = uses_in(diff, tmp_path, {"fine.py": "", path: content})
    [finding] = found.findings
    assert (found.reach, finding.file) == ("unknown", str(tmp_path / "app" / path))
    assert cause in finding.message


def test_an_unreadable_file_about_something_else_does_not_matter(diff, tmp_path):
    found = uses_in(diff, tmp_path, {"a.py": "def f(:\n"})
    assert (found.reach, found.findings) == ("no-use-found", [])


def test_uses_are_still_found_around_a_syntax_error(diff, tmp_path):
    found = uses_in(diff, tmp_path, {"a.py": USE + "def f(:\n"})
    assert (found.reach, found.uses[0].line, found.findings[0].line) == ("uses-removed", 2, 3)


def test_a_file_that_takes_too_long_is_unknown(diff, tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MAX_PARSE_SECONDS", -1)
    assert uses_in(diff, tmp_path, {"a.py": USE}).reach == "unknown"


def test_a_consumer_in_another_language_is_unknown(diff, tmp_path):
    assert uses_in(diff, tmp_path, {"a.rb": "Shop.total"}).reach == "unknown"


@pytest.mark.parametrize("tail", ["+ 1\n", ".a()\n"])
def test_a_very_long_expression_is_read(diff, tmp_path, tail):
    found = uses_in(diff, tmp_path, {"a.py": "import shop\n(shop.total()\n" + tail * 5000 + ")"})
    assert (found.reach, found.findings) == ("uses-removed", [])


def test_a_very_long_chain_of_variables_is_not_a_crash(diff, tmp_path):
    chain = "".join(f"a{n} = a{n + 1}.b()\n" for n in range(3000))
    assert uses_in(diff, tmp_path, {"a.py": chain + USE}).reach in ("unknown", "uses-removed")


def test_circular_definitions_end(diff, tmp_path):
    files = {"a.py": "from b import *\nclass A(B): ...\nx = y\n", "b.py": "from a import *\n"}
    files["b.py"] += "class B(A): ...\ny = x\nB().f(), y.g, z\n"
    assert uses_in(diff, tmp_path, files).reach == "no-use-found"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_file_as_people_save_it_gives_the_same_lines(diff, tmp_path, encoding):
    content = f"# é\n{USE}".replace("\n", "\r\n").encode(encoding)
    found = uses_in(diff, tmp_path, {"a.py": content})
    assert ([use.line for use in found.uses], found.findings) == ([3], [])


@pytest.mark.parametrize("broken", ["def total(:\ndef tax(): ...", "#\n" * 2**21], ids=len)
def test_a_library_file_that_cannot_be_read_removes_nothing(tmp_path, broken):
    diff = changed_library(tmp_path, BEFORE, {"shop.py": broken})
    assert "removed" not in kinds(diff).values()
    assert (diff.bump, diff.findings[0].file) == (None, str(tmp_path / "lib/shop.py"))
    assert uses_in(diff, tmp_path, {"a.py": "import shop"}).reach == "unknown"


def test_a_change_in_a_language_without_a_reader_is_unknown(tmp_path):
    diff = changed_library(tmp_path, {**BEFORE, "fast.c": "int a;"}, {"fast.c": ""})
    assert (diff.bump, uses_in(diff, tmp_path, {"a.py": USE}).reach) == (None, "unknown")


@pytest.mark.parametrize("manifest", ["{", "[]", '{"name": 1, "exports": [1], "main": {}}'])
def test_a_package_without_a_usable_name_is_unknown(tmp_path, manifest):
    before = {"package.json": manifest, "index.js": "exports.a = 1"}
    diff = changed_library(tmp_path, before, {"index.js": ""})
    assert (diff.bump, uses_in(diff, tmp_path, {"a.js": "require('m').a"}).reach) == (
        None,
        "unknown",
    )


def test_the_cache_is_used_follows_edits_and_is_rebuilt_when_damaged(tmp_path):
    cache = tmp_path / "cache"
    expected = kinds(changed_library(tmp_path, BEFORE, AFTER, cache))
    [file] = (cache / "symbols").iterdir()
    intact, written = file.read_bytes(), file.stat().st_ino
    assert kinds(diff_symbols(tmp_path / "lib", "HEAD", cache)) == expected
    assert file.stat().st_ino == written
    for damaged in (b"", intact[:-9], intact.replace(b"total", b"other")):
        file.write_bytes(damaged)
        assert kinds(diff_symbols(tmp_path / "lib", "HEAD", cache)) == expected
        assert file.read_bytes() == intact
    edited = write(Sandbox(tmp_path), "lib", {"shop.py": "def total(): ...\n"})
    assert kinds(diff_symbols(edited, "HEAD", cache)) == {"shop.tax": "removed"}


def test_a_cache_that_cannot_be_written_or_is_full_only_costs_time(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert changed_library(tmp_path, BEFORE, AFTER, tmp_path / "file").bump == "major"
    monkeypatch.setattr(outline_cache, "_MAX_FOLDER_BYTES", 1)
    assert diff_symbols(tmp_path / "lib", "HEAD", tmp_path / "cache").bump == "major"
    assert list((tmp_path / "cache/symbols").iterdir()) == []


def test_a_syntax_error_hides_only_the_names_that_its_file_may_define(tmp_path):
    before = {"a.py": "def gone(): ...\ndef moved(): ...\nfrom b import *", "b.py": "x.gone\n"}
    after = {"a.py": "from b import *", "b.py": "x.gone\ny = 1\ndef moved(:\n"}
    removed = kinds(changed_library(tmp_path, before, after))
    assert (removed["a.gone"], removed.get("a.moved") == "removed") == ("removed", False)


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("a.js", "import a from './a.json' assert { type: 'json' }"),
        ("a.js", "// @flow\nimport type { A } from 'a'\nfunction f(a: ?A): {| b: A |} {}"),
        ("a.ts", "import defer * as a from 'a'"),
        ("a.ts", "spy<<T>(value: T) => T>()"),
        ("a.ts", "await load<typeof import('a')>()"),
        ("a.ts", "let a: import('a').Box<string>, b: import('a').Item[]"),
        ("a.go", "package a\nvar b = new(1 + 2)"),
        ("A.java", "class A { void f() { switch (a) { case final B b -> {} } } }"),
        ("a.rs", 'unsafe extern "C" { pub safe fn f(); }'),
        ("a.rs", "struct A\nwhere B: Send;"),
        ("a.rs", "fn f(a: Option<raw>) { let A { #[cfg(unix)] b } = c; }"),
    ],
)
def test_syntax_that_a_grammar_lacks_is_read(file, source):
    [language] = [each for each in LANGUAGES if file.endswith(each.suffixes)]
    assert language.read(f"{source}\n".encode(), file).problem is None
