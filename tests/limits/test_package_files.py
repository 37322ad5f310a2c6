"""Below its size limit, a package file cannot make its reader repeat work or multiply results."""

import pytest

from tests.manifests.packages.support import checkout, edges
from wsctl_manifests.packages.ecosystems import reader_for
from wsctl_manifests.packages.ecosystems.base import FileCache

COUNT = 50
NAMES = [f"a{number}" for number in range(COUNT)]
LISTED = {"r.txt": "\n".join(NAMES)}
REPEATED = {
    "pyproject.toml": [
        {"": f"[tool.setuptools.dynamic]\ndependencies.file = {['r.txt'] * COUNT}", **LISTED},
        {
            "": f"project.dependencies = {['a'] * COUNT}\n"
            + "".join(f"[[tool.uv.sources.a]]\npath = '{name}'\n" for name in NAMES)
        },
    ],
    "setup.cfg": [{"": "[options]\ninstall_requires = file: r.txt" + ", r.txt" * COUNT, **LISTED}],
    "setup.py": [
        {"": f"x = {NAMES}\nsetup(extras_require=dict({', '.join(f'{n}=x' for n in NAMES)}))"}
    ],
}
TRICKY_HCL = """
# module "comment" { source = "../no" }
/*
module "comment" {
  source = "../no"
}
*/
resource "a" "b" {
  source = "../no"
  text = <<-END
module "heredoc" {
  source = "../no" ${ "}" }
  END
  other = "a \\" } $${ %%{ # ${join("}", ["{", "${1}"])} %{ if true }{%{ endif }"
}
module "first" { source = "../one" }
module "second" { // }
  nested {
    source = "../no"
  }
  map = {
    source = "../no"
  }
  source_arn = "../no"
  /* why */ source = "../two" # {
  list = [
    1,
  ]
}
"""


def read(tree, name):
    return reader_for("", name).read(str(tree / name), FileCache())


@pytest.mark.parametrize(
    ("name", "files"), [(name, files) for name, cases in REPEATED.items() for files in cases]
)
def test_a_list_that_is_named_many_times_is_read_once(tree, name, files):
    for path, content in files.items():
        tree.write(path or name, content)
    assert len(read(tree, name).requirements) == COUNT


def test_a_gradle_bundle_is_expanded_once_for_each_scope(tree):
    libraries = "".join(f"{name} = 'g:{name}'\n" for name in NAMES)
    tree.write("gradle/libs.versions.toml", f"[libraries]\n{libraries}[bundles]\nb = {NAMES}")
    uses = "api libs.bundles.b\ntestApi libs.bundles.b\n" * COUNT
    tree.write("build.gradle", f"dependencies {{\n{uses}}}")
    package = read(tree, "build.gradle")
    assert len({(found.text, found.scope) for found in package.requirements}) == 2 * COUNT
    assert (len(package.requirements), package.problems) == (4 * COUNT - 2, [])


def test_only_the_module_sources_of_a_large_hcl_file_are_parsed(tree):
    not_hcl = 'resource "a" "b" {\n  x = = "${var.x}"\n}\n'
    tree.write("main.tf", TRICKY_HCL + not_hcl * 20_000)
    found = [(each.text, each.line) for each in read(tree, "main.tf").requirements]
    assert found == [("../one", 16), ("../two", 25)]


def test_members_without_wildcards_have_no_limit(tree):
    members = [f"p/{number}" for number in range(300)]
    tree.write("package.json", {"workspaces": [*members, "!p/1"]})
    for member in members[:3]:
        tree.write(f"{member}/package.json", {})
    expected = [str(tree / member / "package.json") for member in ("p/0", "p/2")]
    assert read(tree, "package.json").members == expected


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("requirements.txt", f"-r {'a/' * 500_000}b\n-e ./a{'/' * 500_000}b\nlib"),
        ("setup.cfg", f"[options]\na{' ' * 500_000}b = 1\ninstall_requires = lib"),
        (".gitmodules", f"[submodule]\n{' ' * 10**6}a=" + "\\\n" * 10**6 + "\nurl=../lib"),
    ],
    ids=lambda value: value[:16],
)
def test_a_very_long_line_does_not_stall_a_reader(tree, name, content):
    checkout(tree, "lib", {"pyproject.toml": "project.name = 'lib'"})
    checkout(tree, "app", {name: content})
    assert edges(tree) == [("app", "lib")]
