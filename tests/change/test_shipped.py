"""Which files are shipped, whom a change spares, and what the shipped id leaves out."""

import pytest

from tests.support import symlink
from workspace_tool.change.shipped import commit_shipped_id, shipped_id
from workspace_tool.change.shipping.files import ShippedFiles, may_be_extra
from workspace_tool.change.shipping.snapshot import Snapshot

PROJECT = '[project]\nname = "lib"\nversion = "1.0"\n'
PYTHON = {"pyproject.toml": PROJECT, "lib/__init__.py": ""}
CRATE = '[package]\nname = "lib"\nversion = "1.0.0"\n'
GO = {"go.mod": "module example.test/lib"}


def npm(**keys):
    return {"package.json": {"name": "lib", **keys}}


def write(tree, at, files):
    for path, content in files.items():
        tree.write(f"{at}/{path}", content)


# Each case has the files that set the scene, those that are shipped, and those that are not.
CASES = [
    (
        PYTHON,
        "lib/tests/helper.py lib/README.md lib/docs/a.md data/a.csv Makefile LICENSE history.py",
        "README.md CHANGES.rst docs/a.rst tests/helper.py examples/a.py .github/workflows/a.yml",
    ),
    ({}, "README.md docs/a.md .github/workflows/a.yml", ""),
    ({"pyproject.toml": "["}, "tests/a.py", "README.md"),
    (PYTHON, "tests/__init__.py tests/a.py", "docs/a.md"),
    ({"pyproject.toml": PROJECT, "src/lib/a.py": ""}, "", "tests/__init__.py"),
    ({"pyproject.toml": PROJECT + "[tool.setuptools.packages.find]"}, "examples/a.py", ""),
    (
        {
            "pyproject.toml": PROJECT
            + '[tool.hatch.build]\nforce-include.docs = "lib/d"\nexclude = ["tests"]'
        },
        "docs/a.md",
        "tests/a.py",
    ),
    (
        {"setup.py": 'setup(open("README.md"), scripts=["docs/a"], test_suite="tests")'},
        "docs/a",
        "README.md tests/a.py",
    ),
    ({"setup.cfg": "[options]\npackages = tests\n[tool:pytest]\na = docs"}, "tests/a.py", "docs/a"),
    (PYTHON | {"lib/a.py": "from examples import a"}, "examples/a.py", "tests/a.py"),
    (PYTHON | {"lib/template/package.json": {}}, "lib/template/README.md lib/template/test/a", ""),
    (npm(files=["lib", "test/helper.js", "README.md"]), "test/helper.js", "README.md docs/a.md"),
    (npm(files=["lib"], scripts={"prepublishOnly": "npm test"}), "", "test/helper.js test/a.json"),
    (npm(files=["*.js"]), "examples/a.js", "docs/a.md"),
    (npm() | {"test/helper.js": "exports.a = 1"}, "test/helper.js", "examples/a.js"),
    (npm(), "src/a.test.js", "test/a.js test/a.test.js"),
    (npm(), "test/data.json", ""),
    (npm() | {".npmignore": "test/\n"}, "", "test/data.json"),
    (npm(files=["dist"]) | {"tsconfig.json": {"include": ["test"]}}, "test/data.json", ""),
    (npm(exports={"./demo": "./examples/a.js"}), "examples/a.js", "docs/a.md"),
    (npm(files=["dist"], scripts={"build": "cp docs/a.json dist"}), "docs/a.json", "test/a.js"),
    (
        npm()
        | {"a.js": "require('./examples/a')", "examples/a.js": "join(__dirname, '..', 'docs')"},
        "examples/a.js docs/a.json",
        "README.md",
    ),
    (npm(main=".eslintrc.js"), ".eslintrc.js", "jest.config.js README.md"),
    (npm(name="@acme/eslint-config"), "eslint.config.js .prettierrc", "README.md .travis.yml"),
    (npm() | {"index.js": "require('./.eslintrc')"}, ".eslintrc.js", ".prettierrc"),
    (npm(files=["dist"], exports={"./test": "./dist/test/a.js"}), "src/test/a.ts", "docs/a.md"),
    ({"Cargo.toml": CRATE}, "src/test/mod.rs", "tests/a.rs"),
    ({"spec/package.json": {}, "e2e/package.json": {"private": True}}, "spec/a.js", "e2e/a.js"),
    (npm(files=["starter"]) | {"starter/package.json": {}}, "starter/README.md", ""),
    (
        {"pk/a/package.json": {}, "pk/test/package.json": {}},
        "pk/test/a.js",
        "pk/a/README.md docs/a",
    ),
    (
        {"Cargo.toml": CRATE, "src/lib.rs": 'include_str!("../README.md");'},
        "README.md src/tests/a.rs build.rs",
        "tests/a.rs benches/a.rs CHANGELOG.md",
    ),
    ({"Cargo.toml": CRATE + '[dependencies]\na.path = "tests/a"'}, "tests/a/src/lib.rs", ""),
    (
        GO | {"doc/a.go": "package doc", "examples/a.go": "package main"},
        "doc/a.go doc/a.md testutil/a.go",
        "a_test.go doc/a_test.go examples/a.go README.md",
    ),
    ({"pk/a/package.json": {}, "pk/a/test/package.json": {}}, "pk/a/test/a.js", "pk/a/docs/a"),
    ({"a/Cargo.toml": 'lib.path = "../examples/a.rs"'}, "examples/a.rs", "docs/a"),
    (GO | {"a.go": "//go:embed *.md docs/a"}, "README.md docs/a", "test/a"),
    ({"pom.xml": "<scope>test</scope>"}, "src/main/resources/README.md", "src/test/java/A.java"),
    ({"pom.xml": "<goal>test-jar</goal>", "a/pom.xml": ""}, "a/src/test/java/A.java", ""),
    ({"composer.json": {"autoload": {"psr-4": {"A\\": "tests/"}}}}, "tests/A.php", "docs/a.md"),
    ({"lib.gemspec": "s.require_paths = ['lib', 'spec']"}, "spec/a.rb", "test/a.rb"),
    ({"src/A/A.csproj": ""}, "src/A/examples/A.cs", "README.md tests/A.cs"),
]


@pytest.mark.parametrize(("scene", "shipped", "extras"), CASES)
def test_a_file_counts_unless_it_is_an_extra_that_nothing_packs(tree, scene, shipped, extras):
    paths = shipped.split() + extras.split()
    write(tree, "lib", dict.fromkeys(paths, "") | scene)
    tree.git("lib", "init")
    files = ShippedFiles(Snapshot(str(tree / "lib")))
    assert [path for path in paths if files.has(path)] == shipped.split()
    assert all(map(may_be_extra, extras.split()))


def test_a_link_ships_its_target(tree):
    write(tree, "lib", PYTHON | {"docs/schema.json": ""})
    symlink(tree / "lib/lib/schema.json", "../docs/schema.json")
    tree.commit("lib")
    for commit in (None, "HEAD"):
        assert ShippedFiles(Snapshot(str(tree / "lib"), commit)).has("docs/schema.json")


def effect(tree, changed):
    write(tree, "lib", changed)
    result = tree.json("lib", "graph", "affected")
    tree.git("lib", "stash", "--include-untracked")
    return " ".join(r["id"] for r in result["affected"]), " ".join(
        r["id"] for r in result["spared"]
    )


def test_only_a_consumer_by_package_name_is_spared_also_after_setup(tree):
    consumers = {
        "lib": PYTHON,
        "name": {"pyproject.toml": '[project]\nname = "name"\ndependencies = ["lib"]'},
        "far": {"requirements.txt": "name"},
        "path": {"requirements.txt": "lib\n-e ../lib"},
        "url": {"requirements.txt": "lib @ git+https://example.test/acme/lib"},
        "image": {"Dockerfile": "FROM acme/lib"},
        "service": {"requirements.txt": "lib"},
    }
    tree.repo("service", consumes=["lib"])
    for name, files in consumers.items():
        write(tree, name, files)
        tree.commit(name)
    for _ in range(2):
        assert effect(tree, {"README.md": "a"}) == ("image path service url", "name far")
        assert effect(tree, {"README.md": "a", "lib/a.py": ""})[1] == ""
        tree.json(".", "init", "--all")
        tree.json(".", "deps", "suggest", "--apply", "--mutual")
        tree.commit("lib")
    tree.write("lib/docs/a.md", "")
    assert "name: no changed file of lib is shipped" in tree.run("lib", "graph", "affected").out


def test_a_deleted_file_counts_if_the_base_shipped_it(tree):
    write(tree, "lib", npm() | {"test/helper.js": "exports.a = 1"})
    write(tree, "app", {"package.json": {"dependencies": {"lib": "1"}}})
    for name in ("lib", "app"):
        tree.commit(name)
    (tree / "lib/test/helper.js").unlink()
    assert effect(tree, {}) == ("app", "")


def test_a_change_in_one_package_reaches_those_that_are_built_from_it(tree):
    members = {
        "a": {},
        "b": {"devDependencies": {"@x/a": "*"}},
        "c": {"dependencies": {"@x/b": "*"}},
        **{name: {} for name in "def"},
    }
    root = {"private": True, "workspaces": ["pk/*"], "devDependencies": {"tool": "*"}}
    write(
        tree,
        "lib",
        {"package.json": root, "pk/tool/package.json": {"name": "tool", "private": True}},
    )
    write(tree, "lib", {"pk/e/i.js": "import '../d/i.js'", "pk/f/i.js": "import '@x/e/i'"})
    for name, keys in members.items():
        tree.write(f"lib/pk/{name}/package.json", {"name": f"@x/{name}", **keys})
        tree.write(f"{name}/package.json", {"dependencies": {f"@x/{name}": "1"}})
        tree.commit(name)
    tree.commit("lib")
    assert effect(tree, {"pk/a/i.js": ""}) == ("a b c", "d e f")
    assert effect(tree, {"pk/c/i.js": "", "pk/a/README.md": ""}) == ("c", "a b d e f")
    assert effect(tree, {"pk/d/i.js": ""}) == ("d e f", "a b c")
    assert effect(tree, {"pk/a/package.json": {"name": "@x/renamed"}})[0].startswith("a")
    for shared in ("tsconfig.json", "scripts/build.js", "pk/tool/i.js"):
        assert effect(tree, {shared: ""}) == ("a b c d e f", "")


def test_a_package_is_built_from_what_it_imports_through_an_alias(tree):
    options = {"baseUrl": ".", "paths": {"@own/*": ["pk/a/src/*"]}}
    imports = {"pk/b/i.ts": "import '@own/i'", "pk/c/i.ts": "import 'other/i'"}
    write(tree, "lib", {"tsconfig.json": {"compilerOptions": options}, **imports})
    for name in "abc":
        tree.write(f"lib/pk/{name}/package.json", {"name": f"@x/{name}"})
        tree.write(f"{name}/package.json", {"dependencies": {f"@x/{name}": "1"}})
        tree.commit(name)
    tree.commit("lib")
    assert effect(tree, {"pk/a/src/i.ts": ""}) == ("a b", "c")


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (
            "pyproject.toml",
            '[project]\nversion = "OWN"\ndependencies = ["My_Core[a]>=CORE,<9", "b>=OTHER"]',
        ),
        ("setup.py", 'setup(version="OWN", install_requires=["my-core==CORE", "b==OTHER"])'),
        ("requirements.txt", "my-core~=CORE\nmy-core-b==OTHER"),
        ("lib/__init__.py", '__version__ = "OWN"\nAPI = "OTHER"'),
        ("package.json", '{"version": "OWN", "dependencies": {"my-core": "^CORE", "b": "OTHER"}}'),
        (
            "Cargo.toml",
            'package.version = "OWN"\n[dependencies]\nmy-core.version = "CORE"\nb = "OTHER"',
        ),
        (
            "Cargo.lock",
            '[[package]]\nname = "my-core"\nversion = "CORE"\n[[package]]\nversion = "OTHER"',
        ),
        ("go.mod", "module a\nrequire (\n\tmy-core vCORE\n\tb vOTHER\n)"),
        ("pom.xml", "<parent><version>OTHER</version></parent><version>OWN</version>"),
        ("pom.xml", "<dependencies><version>OTHER</version></dependencies>"),
    ],
)
def test_the_id_leaves_out_the_own_version_and_ranges_on_members(tree, path, content):
    def id_with(own, core, other, members=("my-core",)):
        tree.write(
            f"lib/{path}", content.replace("OWN", own).replace("CORE", core).replace("OTHER", other)
        )
        return shipped_id(str(tree / "lib"), members)

    tree.write("lib/a", "")
    tree.git("lib", "init")
    assert (
        id_with("1.0", "1.0", "1.0") == id_with("2.0", "2.0", "1.0") != id_with("1.0", "1.0", "2.0")
    )
    if "CORE" in content:
        assert id_with("1.0", "1.0", "1.0", ()) != id_with("1.0", "2.0", "1.0", ())


def test_the_id_follows_shipped_files_and_is_the_same_for_their_commit(tree):
    write(
        tree,
        "lib",
        PYTHON | {".gitattributes": "* text", "pyproject.toml": PROJECT.replace("\n", "\r\n")},
    )
    tree.commit("lib")
    folder = str(tree / "lib")
    first = commit_shipped_id(folder, "HEAD")
    write(tree, "lib", {"README.md": "a", "tests/a.py": "", ".github/workflows/a.yml": "on: push"})
    assert shipped_id(folder) == first
    tree.write("lib/.github/workflows/a.yml", "on: workflow_call")
    second = shipped_id(folder)
    tree.write("lib/lib/__init__.py", "a = 1")
    assert len({first, second, shipped_id(folder)}) == 3
