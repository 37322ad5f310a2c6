"""Declaring a library's consumers does not parse its manifest again for each of them."""

from unittest import mock

import pytest

from tests.adopt.support import checkout
from wsctl_manifests.documents import json_edit
from wsctl_manifests.documents.editor import Editor

FILES = [
    ("a.json", "{}\n"),
    ("a.json", '{"list": [{"a": 0}]}'),
    ("a.json", '{\r\n\t"List": [\r\n\t\t{"a": 0}, // first\r\n\t]\r\n}\r\n'),
    ("a.json", '{\n  "list": [\n    {\n      "a": 0\n    } // first\n  ]\n}\n'),
    ("a.json", '{\n  "list": {"a": 0}\n}\n'),
    ("a.toml", "[other]\nb = 1\n"),
    ("a.toml", "list = [{a = 0}]  # first\n"),
    ("a.toml", "[[list]]\na = 0\n\n[other]\nb = 1\n"),
]


@pytest.mark.parametrize(("name", "content"), FILES)
def test_several_items_are_written_as_they_would_be_one_by_one(tree, name, content):
    path, values = str(tree.write(name, content.encode())), [{"a": 1}, {"a": 2}, {"a": 3}]
    together, apart = Editor(path), Editor(path)
    together.extend(("list",), values)
    for value in values:
        apart.append(("list",), value)
    assert together.get(("list",))[-3:] == values
    assert together.text.replace("\n\n[[", "\n[[") == apart.text.replace("\n\n[[", "\n[[")


def test_a_librarys_manifest_is_parsed_twice_for_any_number_of_consumers(tree):
    names = [f"app{number:02}" for number in range(20)]
    for name in ("lib", *names):
        tree.repo(name)
        checkout(tree, name, {"package.json": {"name": name, "dependencies": {"lib": "1"}}})
    with mock.patch.object(json_edit, "parse", wraps=json_edit.parse) as parse:
        tree.json(".", "deps", "suggest", "--apply", "--mutual")
    assert parse.call_count == len(names) + 2
    used_by = tree.json("lib", "deps", "list")["used_by"]
    assert [(each["repo"], each["declared"]) for each in used_by] == [(n, True) for n in names]
    assert tree.json(".", "deps", "suggest", "--mutual")["suggestions"] == []
