"""`wsctl deps outdated`."""

from pathlib import Path

from tests.manifests.packages.support import checkout
from tests.support import codes
from workspace_tool.api import Tree

LIB = {"pyproject.toml": '[project]\nname = "lib"\nversion = "2.1.0"\n'}


def rows(tree, result):
    return [
        (Path(row["file"]).relative_to(tree.root).as_posix(), row["line"], row["constraint"])
        for row in result["outdated"]
    ]


def test_every_range_that_excludes_the_version_is_listed(tree):
    checkout(tree, "lib", LIB)
    project = """[project]
name = "app"
dependencies = ["lib>=1,<2"]
[project.optional-dependencies]
a = ["lib>=2"]
b = ["Lib~=1.4"]
[tool.poetry.dependencies]
lib = [
  {version = "^2", python = ">=3.9"},
  {version = "^1", python = "<3.9"},
]
"""
    files = {"pyproject.toml": project, "docs/requirements.txt": "lib==1.0\n"}
    checkout(tree, "app", {**files, "examples/requirements.txt": "lib==0.1\n"})
    result = tree.json("lib", "deps", "outdated")
    assert rows(tree, result) == [
        ("app/docs/requirements.txt", 1, "==1.0"),
        ("app/pyproject.toml", 3, ">=1,<2"),
        ("app/pyproject.toml", 6, "~=1.4"),
        ("app/pyproject.toml", 10, "^1"),
    ]
    row = result["outdated"][0]
    assert (row["repo"], row["provider"], row["version"]) == ("app", "lib", "2.1.0")
    assert len(Tree.open(tree.root).outdated().outdated) == 4
    assert "4 of 6 ranges exclude the current version." in tree.run(".", "deps", "outdated").out


def test_a_range_is_shown_where_it_is_written(tree):
    checkout(tree, "js", {"package.json": {"name": "js", "version": "2.0.0"}})
    checkout(tree, "rs", {"Cargo.toml": '[package]\nname = "rs"\nversion = "0.5.0"\n'})
    member = '[package]\nname = "%s"\n[dependencies]\nrs.workspace = true\n'
    files = {
        "pnpm-workspace.yaml": "packages: [a]\ncatalog:\n  js: ^1.0.0\n",
        "a/package.json": {"name": "a", "dependencies": {"js": "catalog:"}},
        "Cargo.toml": '[workspace]\nmembers = ["b", "c"]\n[workspace.dependencies.rs]\n'
        'version = "0.4"\n',
        "b/Cargo.toml": member % "b",
        "c/Cargo.toml": member % "c",
    }
    checkout(tree, "app", files)
    assert rows(tree, tree.json(".", "deps", "outdated")) == [
        ("app/pnpm-workspace.yaml", 3, "^1.0.0"),
        ("app/Cargo.toml", 4, "0.4"),
    ]


def test_a_dynamic_version_is_that_of_the_newest_release_tag(tree):
    tree.write("lib/pyproject.toml", '[project]\nname = "lib"\ndynamic = ["version"]\n')
    tree.commit("lib")
    checkout(tree, "app", {"requirements.txt": "lib<2\n"})
    result = tree.json(".", "deps", "outdated")
    assert (result["outdated"], result["unchecked"], codes(result)) == ([], 1, ["version-unknown"])
    tree.git("lib", "tag", "v2.3")
    assert [row["version"] for row in tree.json(".", "deps", "outdated")["outdated"]] == ["2.3"]


def test_what_cannot_be_compared_is_reported(tree):
    checkout(tree, "js", {"package.json": {"name": "js", "version": "2.0.0"}}, "git@host.test:a/js")
    checkout(tree, "a", {"package.json": {"dependencies": {"js": "^^1"}}})
    checkout(tree, "b", {"package.json": {"dependencies": {"js": "git@host.test:a/js#v1.0.0"}}})
    result = tree.json(".", "deps", "outdated")
    assert (result["checked"], result["unchecked"]) == (0, 2)
    assert codes(result) == ["range-invalid", "range-unchecked"]
