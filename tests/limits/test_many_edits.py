"""Many edits to one file, or findings in it, are batched. The result is the same."""

import pytest

from tests.manifests.packages.support import checkout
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


def test_a_librarys_manifest_gets_an_entry_for_each_of_many_consumers(tree):
    names = [f"app{number:02}" for number in range(20)]
    for name in ("lib", *names):
        tree.repo(name)
        checkout(tree, name, {"package.json": {"name": name, "dependencies": {"lib": "1"}}})
    tree.json(".", "deps", "suggest", "--apply", "--mutual")
    used_by = tree.json("lib", "deps", "list")["used_by"]
    assert [(each["repo"], each["declared"]) for each in used_by] == [(n, True) for n in names]
    assert tree.json(".", "deps", "suggest", "--mutual")["suggestions"] == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '{"t": {"a": "1", /* x */ "b": "2",\r\n"c": "3"}, "list": ["4", "5"]}'),
        ("a.toml", 'list = ["4", "5"]\r\n\r\n[t]\r\na = "1" # x\r\nb = "2"\r\nc = "3"\r\n'),
    ],
)
def test_replaced_strings_mix_with_other_edits(tree, name, content):
    editor = Editor(str(tree.write(name, content.encode())))
    for keys, value in [
        (("t", "c"), "C"),
        (("list", 1), 'é"'),
        (("t", "a"), "A"),
        (("t", "a"), ""),
    ]:
        editor.set(keys, value)
    assert editor.get(("t",)) == {"a": "", "b": "2", "c": "C"}
    editor.remove(("list", 0))
    editor.set(("t", "b"), "B")
    expected = {'"4", ': "", '"5"': r'"é\""', '"1"': '""', '"2"': '"B"', '"3"': '"C"'}
    for old, new in expected.items():
        content = content.replace(old, new)
    assert editor.text == content


def test_many_paths_in_a_hubs_config_are_fixed_at_once(tree):
    names = [f"r{number}" for number in range(20)]
    for name in names:
        tree.repo(name)
    tree.repo("hub", peers={name: str(tree / name) for name in names})
    assert len(tree.json(".", "audit", "routing", "--fix")["fixed"]) == len(names)
    peers = Editor(str(tree / "hub/.prd_plugin/config.json")).get(("requests", "peers"))
    assert peers == {name: f"../{name}" for name in names}


def test_each_of_many_findings_in_a_toml_manifest_has_its_own_line(tree):
    entries = "".join(f'[[consumes]]\n# provider = 1\n"provider" = "r{n}"\n' for n in range(10))
    tree.write("a/.prd_plugin/services.toml", f'[repository]\nid = "a"\n{entries}')
    findings = tree.json(".", "audit", "--code", "target-unresolved", code=1)["findings"]
    assert [finding["line"] for finding in findings] == list(range(5, 33, 3))
