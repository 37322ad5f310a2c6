"""What a dependency records, and the dependencies on packages that are gone."""

import pytest

from tests.manifests.packages.spellings import LIB, REMOTE, URL
from tests.manifests.packages.support import checkout, read_all
from wsctl_manifests.packages import is_package_file


def npm(spec, name="@acme/lib"):
    return {"package.json": {"dependencies": {name: spec}}}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (npm("^1.2 || 2"), ("npm", "^1.2 || 2", "name")),
        (npm("npm:@acme/lib@~1", "x"), ("npm", "~1", "name")),
        (npm("workspace:^"), ("npm", "workspace:^", "path")),
        (npm("link:../lib"), ("npm", "", "path")),
        (npm(f"git+{URL}#semver:^1"), ("npm", "^1", "url")),
        ({"requirements.txt": "acme-lib[a]>=1,<2"}, ("python", ">=1,<2", "name")),
        ({"requirements.txt": "acme-lib (>=1, <2); os_name=='a'"}, ("python", ">=1, <2", "name")),
        ({"requirements.txt": "acme-lib; os_name=='a'"}, ("python", "", "name")),
        ({"requirements.txt": f"x @ {URL}/archive/v1.zip"}, ("python", "", "url")),
        ({"Pipfile": '[packages]\nacme-lib = "~=1.0"'}, ("python", "~=1.0", "name")),
        ({"Cargo.toml": 'dependencies.acme-lib = "0.3"'}, ("cargo", "0.3", "name")),
        ({"go.mod": "module a\nrequire example.test/lib v1.2.0"}, ("go", "v1.2.0", "name")),
        (
            {"go.mod": "module a\nrequire example.test/lib v1.2.0", "go.work": "use .\nuse ../lib"},
            ("go", "v1.2.0", "path"),
        ),
        ({".gitmodules": '[submodule "x"]\nurl = ../lib.git'}, ("git", "", "url")),
    ],
)
def test_a_dependency_has_its_ecosystem_its_range_and_how_it_is_taken(tree, files, expected):
    checkout(tree, "lib", LIB, REMOTE)
    checkout(tree, "app", files)
    [found] = read_all(tree).found
    assert (found.ecosystem, found.constraint, found.taken_by) == expected


def former(tree, old_files):
    for path, content in old_files.items():
        assert is_package_file(path)
        tree.write(f".old/{path}", content)
    found = read_all(tree).on_former_packages(str(tree / "lib"), str(tree / ".old"))
    assert all(one.provider == str(tree / "lib") for one in found)
    return [(one.source, one.package) for one in found]


PACKAGE = {"name": "@acme/lib", "repository": URL}


@pytest.mark.parametrize(
    ("now", "spec", "is_gone"),
    [
        ({}, "1", True),
        ({"js/package.json": {"name": "@acme/other"}}, "1", True),
        ({"js/package.json": {**PACKAGE, "private": True}}, "1", True),
        ({"examples/js/package.json": PACKAGE}, "1", True),
        ({"moved/package.json": PACKAGE}, "link:../lib/js", True),
        ({"moved/package.json": PACKAGE}, "1", False),
        ({"js/package.json": PACKAGE}, "link:../lib/js", False),
    ],
)
def test_a_package_that_is_gone_still_has_its_consumers(tree, now, spec, is_gone):
    checkout(tree, "lib", now, REMOTE)
    checkout(tree, "app", npm(spec))
    expected = [(str(tree / "app"), "@acme/lib")] * is_gone
    assert former(tree, {"js/package.json": PACKAGE}) == expected


def test_a_former_gradle_build_is_named_for_the_projects_folder(tree):
    checkout(tree, "lib")
    checkout(tree, "app", {"build.gradle": "dependencies { api 'io.acme:lib:1' }"})
    old = {"build.gradle": "", "gradle.properties": "group=io.acme"}
    assert former(tree, old) == [(str(tree / "app"), "io.acme:lib")]


def test_a_path_into_a_folder_that_a_sibling_lost_still_names_the_sibling(tree):
    checkout(tree, "lib")
    checkout(tree, "app", {"requirements.txt": "-e ../lib/gone\n-e ../not-cloned"})
    assert [found.provider for found in read_all(tree).found] == [str(tree / "lib")]
