"""Which repo a requirement leads to, across several files."""

import pytest

from tests.manifests.packages.support import checkout, edges, read_all
from tests.support import codes, require_program

LIB, PRIVATE = {"name": "lib"}, {"name": "lib", "private": True}
NEEDS = {
    "package.json": {"dependencies": {"lib": "1"}},
    "Cargo.toml": '[dependencies]\nlib = "1"',
    "build.gradle": "dependencies { api 'io.acme:lib:1' }",
    "App.csproj": '<Project><ItemGroup><PackageReference Include="lib"/></ItemGroup></Project>',
}
CRATE = '[package]\nname = "lib"\n'
PUBLISHED = [
    {"package.json": {"workspaces": ["pk/{lib,app}"]}, "pk/lib/package.json": LIB},
    {"package.json": {"workspaces": ["./pk/**"]}, "pk/a/b/c/d/package.json": LIB},
    {"package.json": {"workspaces": ["pk/*", "!pk/*", "pk/lib/"]}, "pk/lib/package.json": LIB},
    {"package.json": {"workspaces": ["pk/*"]}, "pk/test/package.json": LIB},
    {"pnpm-workspace.yaml": "packages: ['pk/*']", "pk/lib/package.json": LIB},
    {"js/package.json": LIB},
    {
        "Cargo.toml": '[workspace]\nmembers = ["a"]',
        "a/Cargo.toml": 'dependencies.lib.path = "../b"',
        "b/Cargo.toml": CRATE,
    },
    {
        "settings.gradle": "include ':a'\nproject(':a').name = 'lib'",
        "gradle.properties": "GROUP=io.acme",
        "a/build.gradle": "",
    },
    {
        "settings.gradle.kts": 'include("lib")',
        "build.gradle.kts": 'allprojects { group = "io.acme" }',
        "lib/build.gradle.kts": "",
    },
    {
        "settings.gradle": "include 'lib'",
        "buildSrc/src/main/groovy/base.gradle": "group 'io.acme'",
        "lib/build.gradle": "",
    },
    {
        "core/pom.xml": "<project><parent><groupId>io.acme</groupId></parent>"
        "<artifactId>lib</artifactId></project>"
    },
    {"A.csproj": "<Project><PropertyGroup><PackageId>Lib</PackageId></PropertyGroup></Project>"},
]
NOT_PUBLISHED = [
    {"package.json": PRIVATE},
    {"examples/lib/package.json": LIB},
    {"package.json": {"workspaces": ["examples/*"]}, "examples/lib/package.json": LIB},
    {"tests/lib/package.json": LIB},
    {"package.json": {"workspaces": ["pk/*"]}, "old/package.json": LIB},
    {"pnpm-workspace.yaml": "packages: ['!**/x/**', 'pk/**']", "pk/a/x/lib/package.json": LIB},
    {"static/lib/package.json": {"name": "lib", "repository": "other/lib"}},
    {".gitignore": "/out\n", "out/package.json": LIB},
    {"Cargo.toml": CRATE + "publish = false"},
    {"Cargo.toml": '[workspace]\nmembers = ["*"]\nexclude = ["a"]', "a/Cargo.toml": CRATE},
    {
        "lib.csproj": "<Project><PropertyGroup>"
        "<IsPackable>false</IsPackable></PropertyGroup></Project>"
    },
]


@pytest.mark.parametrize("files", PUBLISHED + NOT_PUBLISHED)
def test_only_a_published_package_matches_by_name(tree, files):
    if ".gitignore" in files:
        require_program("git")
    checkout(tree, "mono", files)
    checkout(tree, "app", NEEDS)
    assert edges(tree, "--dev") == [("app", "mono")] * (files in PUBLISHED)


@pytest.mark.parametrize(
    "files",
    [
        {"app/package.json": {"dependencies": {"lib": "workspace:*"}}},
        {"app/package.json": NEEDS["package.json"], "package.json": {"workspaces": ["*"]}},
        {
            "app/package.json": {"dependencies": {"x": "catalog:"}},
            "app/pnpm-workspace.yaml": "catalog: {x: 'link:../lib'}",
        },
        {
            "app/go.work": "use ./a\nreplace a.b/c => ../lib",
            "app/a/go.mod": "module a\nrequire a.b/c v1",
        },
        {
            "app/build.gradle": "dependencies { api libs.bundles.all }",
            "app/gradle/libs.versions.toml": 'libraries.a-b = {module = "g:lib"}\n'
            'bundles.all = ["a-b"]',
            "lib/build.gradle": "group = 'g'",
        },
        {
            "app/Chart.yaml": "name: app",
            "app/requirements.yaml": "dependencies: [{name: x, repository: 'file://../lib'}]",
        },
    ],
)
def test_a_reference_through_a_workspace_or_a_second_file(tree, files):
    checkout(tree, "lib", {"package.json": PRIVATE})
    checkout(tree, "app")
    for path, content in files.items():
        tree.write(path, content)
    assert edges(tree) == [("app", "lib")]


@pytest.mark.parametrize(
    ("files", "has_edge"),
    [
        ({**NEEDS, "types/lib/package.json": LIB}, True),
        ({**NEEDS, "copies/lib/package.json": PRIVATE}, True),
        ({**NEEDS, "copies/lib/Cargo.toml": CRATE}, True),
        (
            {"package.json": {**NEEDS["package.json"], "workspaces": ["*"]}, "a/package.json": LIB},
            False,
        ),
    ],
)
def test_a_copy_in_the_consumer_hides_a_sibling_only_if_it_is_installed(tree, files, has_edge):
    [name] = {path.rpartition("/")[2] for path in files if "/" in path}
    checkout(tree, "lib", {name: {"package.json": LIB, "Cargo.toml": CRATE}[name]})
    checkout(tree, "app", files)
    assert edges(tree) == [("app", "lib")] * has_edge


@pytest.mark.parametrize(
    ("source", "matches"),
    [
        ("acme/vpc/aws//modules/a", True),
        ("other/vpc/aws", False),
        ("tf.example.test/ops/vpc/aws", True),
    ],
)
def test_a_registry_module_matches_the_repo_that_publishes_it(tree, source, matches):
    checkout(tree, "vpc", remote="https://github.com/acme/terraform-aws-vpc")
    checkout(tree, "live", {"main.tf": f'module "a" {{ source = "{source}" }}'})
    assert edges(tree) == [("live", "vpc")] * matches


def test_a_checked_out_submodule_is_the_sibling_that_it_copies(tree):
    for name in ("lib", "app"):
        tree.write(f"{name}/README.md", name)
        tree.commit(name)
    tree.git("app", "submodule", "add", tree / "lib", "deps/lib")
    assert edges(tree) == [("app", "lib")]


def test_an_excluded_folder_is_not_read(tree):
    checkout(tree, "lib", {"package.json": LIB})
    checkout(tree, "app", {"old/package.json": NEEDS["package.json"]})
    tree.write("wsctl.toml", '[scan]\nexclude = ["app/old/"]')
    assert edges(tree) == []


@pytest.fixture
def monorepo(tree):
    ui = {"name": "@acme/ui", "description": "Buttons\nand forms", "dependencies": {"core": "*"}}
    files = {
        "package.json": {"workspaces": ["pk/*", "examples/*"]},
        "pk/ui/package.json": ui,
        "pk/core/package.json": {"name": "core", "private": True},
        "examples/demo/package.json": {"name": "demo"},
    }
    checkout(tree, "mono", files)
    checkout(tree, "app", {"package.json": {"dependencies": {"@acme/ui": "1"}}})
    return tree


def test_packages_are_nodes_on_request(monorepo):
    assert edges(monorepo) == [("app", "mono")]
    assert codes(monorepo.json(".", "graph", "export", "--infer")) == ["packages-not-shown"]
    assert edges(monorepo, "--packages") == [("@acme/ui", "core"), ("app", "@acme/ui")]
    impact = monorepo.json(".", "graph", "impact", "core", "--packages")
    assert [found["id"] for found in impact["impacted"]] == ["@acme/ui", "app"]


def test_packages_are_adopted_with_their_descriptions(monorepo):
    result = monorepo.json(".", "init", "--all", "--packages")
    assert [repo["id"] for repo in result["repos"]] == ["acme-ui", "app", "core", "mono"]
    monorepo.json(".", "deps", "suggest", "--apply")
    [found] = monorepo.json("app", "destinations")["destinations"]
    assert (found["description"], found["services"]) == ("Buttons and forms", ["@acme/ui"])
    assert "acme-ui: Buttons and forms [@acme/ui]" in monorepo.run("app", "destinations").out


def test_an_empty_answer_says_what_was_not_read(tree):
    for name in ("lib", "app", "native"):
        tree.repo(name)
    tree.write("lib/package.json", LIB)
    tree.write("app/package.json", {"devDependencies": {"lib": "1"}})
    tree.write("native/CMakeLists.txt", "")
    assert codes(tree.json(".", "graph", "impact", "app")) == ["package-file-unsupported"]
    assert "not everything was read" in tree.run(".", "graph", "impact", "app").out
    routes, drawing = (
        tree.json(".", "graph", "export", "--view", view) for view in ("routes", "dependencies")
    )
    assert codes(routes) == ["dependencies-not-inferred"]
    assert "--infer" in routes["findings"][0]["hint"]
    assert codes(drawing) == ["dependencies-not-inferred", "package-file-unsupported"]
    assert "--dev" in drawing["findings"][0]["hint"]


@pytest.mark.parametrize(
    ("dependencies", "requirements", "scope"),
    [
        ('["six"]', "-e .[cli]\nlib==1", "dev"),
        ('["six"]', "-e .\n-e ../lib", "runtime"),
        ('["six"]', "lib==1", "runtime"),
        ("[]", "-e .\nlib==1", "runtime"),
    ],
)
def test_requirements_that_set_up_a_checkout_are_dev(tree, dependencies, requirements, scope):
    checkout(tree, "lib", {"pyproject.toml": 'project.name = "lib"'})
    project = f'[project]\nname = "app"\ndependencies = {dependencies}'
    checkout(tree, "app", {"pyproject.toml": project, "requirements.txt": requirements})
    assert [found.scope for found in read_all(tree).found] == [scope]


@pytest.mark.parametrize(
    "include", ["ci/jobs/a.yml", "[{local: /ci/jobs/a.yml}]", "ci/jobs/*.yml", "ci/**.yml"]
)
def test_gitlab_includes_are_followed_through_local_files(tree, include):
    checkout(tree, "lib", remote="git@code.example.test:acme/lib.git")
    files = {
        ".gitlab-ci.yml": f"include: {include}",
        "ci/jobs/a.yml": "include: [ci/jobs/a.yml, gone.yml, bad.yml, deploy.yml]",
        "bad.yml": "a: [",
        "deploy.yml": "include:\n- project: acme/lib\n  file: a.yml",
    }
    checkout(tree, "app", files)
    result = read_all(tree)
    assert [(one.file, one.line) for one in result.found] == [(str(tree / "app/deploy.yml"), 2)]
    assert [one.file for one in result.findings] == [str(tree / "app/bad.yml")]


def test_a_pattern_with_many_wildcards_cannot_stall_the_scan(tree):
    pattern, folder = "*a" * 30 + "b", "a" * 60
    checkout(tree, "lib", {".gitignore": pattern, f"{folder}/package.json": LIB})
    checkout(tree, "app", NEEDS)
    checkout(tree, "web", {"package.json": {"workspaces": [pattern]}, f"{folder}/x": ""})
    result = read_all(tree)
    assert len(result.found) == 1
    assert [(one.repo, "too complex" in one.message) for one in result.findings] == [("web", True)]


def test_a_large_terraform_file_is_parsed_only_if_it_names_a_module(tree):
    broken = "# A generated line.\n" * 1000 + "resource {{"
    checkout(tree, "plain", {"main.tf": broken})
    checkout(tree, "uses", {"main.tf": 'module "a" {}\n' + broken})
    assert [finding.repo for finding in read_all(tree).findings] == ["uses"]
