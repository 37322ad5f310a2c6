"""What was not read, and whether it may hide a dependency."""

import os

import pytest

from tests.manifests.packages.support import checkout, read_all

WORKSPACE = {"package.json": {"workspaces": ["pk/*"]}}


def standing(tree):
    found = read_all(tree)
    [finding] = [*found.findings, *found.sample_findings]
    if finding in found.sample_findings:
        assert not found.blocking
        return finding.code, "sample"
    return finding.code, "blocks" if finding in found.blocking else "named"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"package.json": "{"}, "blocks"),
        ({"server/pom.xml": "<a>"}, "blocks"),
        ({"requirements-dev.txt": "six\nnot a requirement"}, "blocks"),
        ({".github/workflows/ci.yml": "a: ["}, "blocks"),
        ({**WORKSPACE, "pk/test-utils/package.json": "{"}, "blocks"),
        ({**WORKSPACE, "old/package.json": "{"}, "named"),
        ({"tests/broken/package.json": "{"}, "sample"),
        ({"src/fixtures/package.json": "{"}, "sample"),
        ({"docs/requirements.txt": "not a requirement"}, "sample"),
    ],
)
def test_an_invalid_file_blocks_if_it_is_part_of_the_build(tree, files, expected):
    checkout(tree, "app", files)
    assert standing(tree) == ("package-file-invalid", expected)


@pytest.mark.parametrize(("folder", "expected"), [("src", "named"), ("examples", "sample")])
def test_a_file_with_no_reader_never_blocks(tree, folder, expected):
    checkout(tree, "app", {f"{folder}/CMakeLists.txt": "", f"{folder}/a/CMakeLists.txt": ""})
    assert standing(tree) == ("package-file-unsupported", expected)


@pytest.mark.parametrize("path", ["package.yaml", "package.json5", "recipe/meta.yaml"])
def test_other_forms_of_package_files_are_named(tree, path):
    checkout(tree, "app", {path: "", "data/meta.yaml": ""})
    assert standing(tree) == ("package-file-unsupported", "named")


@pytest.mark.parametrize(("folder", "expected"), [(".", "blocks"), ("examples/a", "sample")])
def test_a_name_that_two_repos_publish_blocks_in_any_scope(tree, folder, expected):
    for name in ("one", "two"):
        checkout(tree, name, {"package.json": {"name": "lib"}})
    checkout(tree, "app", {f"{folder}/package.json": {"devDependencies": {"lib": "1"}}})
    assert standing(tree) == ("dependency-ambiguous", expected)


def test_a_folder_that_cannot_be_listed_blocks(tree, monkeypatch):
    checkout(tree, "app", {"server/package.json": {}})
    scandir = os.scandir

    def refuse(folder):  # Permissions do not stop root, as which CI may run.
        if os.path.basename(folder) == "server":
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        assert standing(tree) == ("folder-unreadable", "blocks")
