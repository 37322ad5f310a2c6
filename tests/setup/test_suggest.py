import json

import pytest

from tests.support import codes
from workspace_tool.setup.suggest import suggest_dependencies
from wsctl_graph.model import Inference
from wsctl_manifests.packages.scopes import SCOPES

LIB = {
    "lib/pyproject.toml": '[project]\nname = "Acme_Lib"',
    "lib/package.json": {"name": "@acme/lib"},
    "lib/Cargo.toml": '[package]\nname = "acme-crate"',
    "lib/go.mod": "module example.com/lib/v2 // comment\n",
}
RUNTIME, DEV, NONE = [("lib", False)], [("lib", True)], []
PYTHON = [
    ("[project]\ndependencies = [\"ACME.lib[x] >=1 ; os_name == 'nt'\"]", RUNTIME),
    ('[project]\ndependencies = ["acme-lib @ git+https://example.com/lib"]', RUNTIME),
    ('[project]\ndependencies = ["acme-lib-extra", "acmelib", "acme-crate"]', NONE),
    ('[project.optional-dependencies]\nfast = ["acme-lib"]', RUNTIME),
    ('[project.optional-dependencies]\nTests = ["acme-lib"]', DEV),
    ('[project.optional-dependencies]\ndev = ["acme-lib"]\nz = ["acme-lib"]', RUNTIME),
    ('[dependency-groups]\nall = [{include-group = "x"}]\nx = ["acme-lib"]', DEV),
    ('[build-system]\nrequires = ["acme-lib"]', DEV),
    ('[tool.pdm.dev-dependencies]\nx = ["-e ./here", "acme-lib"]', DEV),
    ('[tool.poetry.dependencies]\npython = "^3"\nacme_lib = [{version = "1"}]', RUNTIME),
    ('[tool.poetry.dependencies]\nother = {path = "../lib"}', RUNTIME),
    ('[tool.poetry.group.x.dependencies]\nacme-lib = "^1"', DEV),
    ('[tool.poetry]\nextras.docs = ["acme-lib"]\ndependencies.acme-lib.optional = true', DEV),
    ('project.dependencies = ["other"]\ntool.uv.sources.Other.path = "../lib"', RUNTIME),
]
NPM = [
    ({"dependencies": {"@acme/lib": "^1", "//": ["comment"]}}, RUNTIME),
    ({"dependencies": {"lib": "1", "@other/lib": "1", "@Acme/lib": "1", "acme-lib": "1"}}, NONE),
    ({"peerDependencies": {"@acme/lib": "*"}, "devDependencies": {"@acme/lib": "1"}}, RUNTIME),
    ({"devDependencies": {"@acme/lib": "workspace:^"}, "dependencies": []}, DEV),
    ({"dependencies": {"old": "npm:@acme/lib@^1"}}, RUNTIME),
    ({"dependencies": {"old": "npm:@acme/lib"}}, RUNTIME),
    ({"dependencies": {"old": "workspace:@acme/lib@*"}}, RUNTIME),
    ({"dependencies": {"@acme/lib": "npm:fork@1"}}, NONE),
    ({"optionalDependencies": {"x": "file:../lib"}}, RUNTIME),
    ({"dependencies": {"@acme/lib": "file:./vendored"}}, NONE),
]
CARGO = [
    ('[dependencies]\nacme-crate = "1"', RUNTIME),
    ('[dependencies]\nshort = {package = "acme-crate", version = "1"}', RUNTIME),
    ('[dependencies]\nacme-crate = {package = "fork"}\nacme-lib = "1"', NONE),
    ("[target.'cfg(unix)'.dependencies.acme-crate]\nversion = '1'", RUNTIME),
    ("[target.'cfg(unix)'.dev-dependencies]\nacme-crate = '1'", DEV),
    ('[build-dependencies]\nx = {path = "../lib"}', RUNTIME),
    ('workspace.dependencies.x.package = "acme-crate"\ndependencies.x.workspace = true', RUNTIME),
    ('[workspace.dependencies]\nacme-crate = "1"', NONE),
    ('dependencies.x = "1"\npatch.crates-io.x.path = "../lib"', RUNTIME),
]
GO = [
    ("require example.com/lib/v2 v2.0.0", RUNTIME),
    ('require (\n\t// comment\n\t"example.com/lib/v2" v2.0.0 // not indirect\n)', RUNTIME),
    ("require example.com/lib v1.0.0", RUNTIME),
    ("require example.com/lib/v2 v2.0.0 // indirect", NONE),
    ("require (\nexample.com/Lib/v2 v2.0.0\nexample.com/lib/sub v1.0.0\n)", NONE),
    ("require a.b/c v1.0.0\nreplace a.b/c => ../lib", RUNTIME),
    ("require a.b/c v1.0.0\nreplace (\na.b/c v1.0.0 => example.com/lib/v2 v2.0.0\n)", RUNTIME),
    ("require a.b/c v1.0.0\nreplace a.b/c v0.9.0 => ../lib", NONE),
    ("require example.com/lib/v2 v2.0.0\nreplace example.com/lib/v2 => a.b/c v1.0.0", NONE),
    ("exclude example.com/lib/v2 v2.0.0\nreplace a.b/c => ../lib\nrequire ()", NONE),
]
CASES = [
    *(("pyproject.toml", *case) for case in PYTHON),
    *(("package.json", *case) for case in NPM),
    *(("Cargo.toml", *case) for case in CARGO),
    *(("go.mod", f"module example.com/app\ngo 1.22\n{text}\n", found) for text, found in GO),
]


def write_projects(tree, files, marker=".prd_plugin/inbox"):
    for path, content in files.items():
        tree.write(path, content)
        (tree / path.partition("/")[0] / marker).mkdir(parents=True, exist_ok=True)


def providers(tree):
    result = suggest_dependencies(tree.context(), infer=Inference(frozenset(SCOPES)))
    assert [f for f in result.findings if f.severity != "info"] == []
    return [(found.provider, found.scope == "dev") for found in result.suggestions]


@pytest.mark.parametrize(("file", "content", "expected"), CASES)
def test_each_ecosystem_is_read_by_its_own_rules(tree, file, content, expected):
    write_projects(tree, LIB | {f"app/{file}": content})
    assert providers(tree) == expected


@pytest.mark.parametrize(
    "files",
    [
        {
            "app/package.json": {"workspaces": ["packages/**", "!packages/old"]},
            "app/packages/a/b/package.json": {"dependencies": {"@acme/lib": "1"}},
            "app/packages/old/package.json": {"dependencies": {"@acme/lib": "1"}},
            "app/packages/node_modules/x/package.json": "broken",
        },
        {
            "app/package.json": {},
            "app/pnpm-workspace.yaml": "packages:\n  # ours\n  - 'apps/*'\nother:\n  - bad\n",
            "app/apps/a/package.json": {"dependencies": {"@acme/lib": "catalog:"}},
        },
        {
            "app/Cargo.toml": '[workspace]\nmembers = ["crates/*"]\ndependencies.x.path = "../lib"',
            "app/crates/a/Cargo.toml": "[dependencies]\nx.workspace = true",
        },
        {
            "app/pyproject.toml": '[tool.uv.workspace]\nmembers = ["a", "."]',
            "app/a/pyproject.toml": '[project]\ndependencies = ["acme-lib"]',
        },
        {
            "app/pyproject.toml": '[tool.setuptools.dynamic]\ndependencies.file = "needs.txt"',
            "app/needs.txt": "# ours\nacme-lib==1  # pinned\n",
        },
        {
            "app/go.work": "go 1.22\nuse (\n./a\n./gone\n)\n",
            "app/a/go.mod": "module a\nrequire example.com/lib/v2 v2.0.0\n",
        },
    ],
)
def test_the_members_of_a_workspace_count_for_its_repo(tree, files):
    write_projects(tree, LIB | files)
    assert providers(tree) == RUNTIME


def test_a_member_that_is_a_repo_has_its_own_dependencies(tree):
    tree.repo("mono/a")
    files = {
        "mono/package.json": {"workspaces": {"packages": ["*"]}},
        "mono/a/package.json": {"name": "a", "dependencies": {"b": "*"}},
        "mono/b/package.json": {"name": "b"},
    }
    write_projects(tree, files)
    [found] = suggest_dependencies(tree.context()).suggestions
    assert (found.repo, found.provider, found.package) == ("a", "mono", "b")


def test_a_name_that_two_repos_publish_is_not_guessed(tree):
    needs = {"dependencies": {"@acme/lib": "1"}}
    write_projects(
        tree, LIB | {"fork/package.json": {"name": "@acme/lib"}, "app/package.json": needs}
    )
    result = tree.json(".", "deps", "suggest", "--apply")
    assert (result["suggestions"], codes(result)) == ([], ["dependency-ambiguous"])


def test_the_exact_major_version_of_a_go_module_wins(tree):
    needs = "module app\nrequire example.com/lib v1.0.0\n"
    write_projects(tree, LIB | {"old/go.mod": "module example.com/lib\n", "app/go.mod": needs})
    assert providers(tree) == [("old", False)]


@pytest.mark.parametrize(
    ("file", "content", "line"),
    [
        ("pyproject.toml", "[project\n", 1),
        ("pyproject.toml", '[project]\ndependencies = "acme-lib"', 2),
        ("pyproject.toml", '[project]\ndependencies = ["a b", "c d"]', 2),
        ("package.json", '{\n"dependencies": ["a"]}', 2),
        ("package.json", b"\xff\x01\x02", 1),
        ("Cargo.toml", "dependencies = 1", 1),
        ("go.mod", "module a\nrequire (\na v1\n", 2),
        ("go.mod", "module a\n\nreplace a b\n", 3),
        ("go.mod", "", 1),
    ],
)
def test_a_broken_package_file_is_one_finding(tree, file, content, line):
    needs = {"dependencies": {"@acme/lib": "1"}}
    write_projects(tree, LIB | {f"bad/{file}": content, "app/package.json": needs})
    result = suggest_dependencies(tree.context())
    [finding] = result.findings
    assert (finding.code, finding.repo, finding.line) == ("package-file-invalid", "bad", line)
    assert len(result.suggestions) == 1


def test_nothing_is_declared_until_apply_and_the_other_end_only_with_mutual(tree):
    needs = '[project]\ndependencies = ["acme-lib"]'
    dev_only = {"devDependencies": {"@acme/lib": "1"}}
    write_projects(tree, LIB | {"app/pyproject.toml": needs, "tool/package.json": dev_only})
    files = tree.snapshot()
    [found] = tree.json("tool", "deps", "suggest")["suggestions"]
    assert (found["repo"], found["provider"], found["requirement"]) == ("app", "lib", "acme-lib")
    assert "+++ b/app/" in tree.run(".", "deps", "suggest", "--apply", "--dry-run").out
    assert codes(tree.json(".", "audit", "routing")) == ["dependency-undeclared"]
    assert tree.snapshot() == files

    tree.json(".", "deps", "suggest", "--apply")
    manifest = json.loads((tree / "app/.prd_plugin/services.json").read_text())
    assert manifest == {"consumes": [{"service": "Acme_Lib", "provider": "lib"}]}
    assert tree.json(".", "deps", "suggest")["suggestions"] == []
    assert codes(tree.json(".", "audit", "routing")) == ["declaration-one-sided"]

    assert len(tree.json(".", "deps", "suggest", "--apply", "--mutual")["changes"]) == 1
    assert codes(tree.json(".", "audit", "routing")) == []


def test_a_duplicated_id_is_not_declared(tree):
    write_projects(tree, LIB | {"app/package.json": {"dependencies": {"@acme/lib": "1"}}})
    tree.repo("other/lib")
    result = tree.json(".", "deps", "suggest", "--apply", code=1)
    assert (result["changes"], codes(result)) == ([], ["edit-skipped"])


def test_infer_finds_unadopted_git_repos_once_each_and_writes_nothing(tree):
    needs = {"dependencies": {"@acme/lib": "1"}}
    write_projects(
        tree, LIB | {"app/package.json": needs, "t/package.json": {"devDependencies": {}}}, "src"
    )
    for name in ("lib", "app"):
        tree.commit(name)
        tree.git(name, "worktree", "add", "-q", f"../{name}-wt")
    tree.repo("app")
    files = tree.snapshot()
    inferred = tree.context().packages
    assert [(repo.id, repo.path) for repo in inferred.unadopted] == [("lib", str(tree / "lib"))]
    assert [(d.source, d.provider) for d in inferred.found] == [
        (str(tree / "app"), str(tree / "lib"))
    ]
    assert codes(tree.json(".", "deps", "suggest")) == ["repo-unadopted"]
    assert tree.snapshot() == files
