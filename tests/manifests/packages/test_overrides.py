"""Overrides, patches, workspaces and parents apply where their tools apply them."""

from pathlib import Path

import pytest

from tests.manifests.packages.support import checkout, read_all


def providers(tree, files):
    checkout(tree, "app", files)
    result = read_all(tree)
    assert not result.findings
    mine = (found for found in result.found if found.source == str(tree / "app"))
    return " ".join(f"{Path(found.provider).name}:{found.taken_by}" for found in mine)


LIB, FORK = "lib:name", "fork:path"
LINK = "link:../fork"
TO_FORK = {"lib": LINK}
NEEDS = {"name": "app", "dependencies": {"lib": "^1.2"}}
MEMBER = {"pk/app/package.json": NEEDS}
WORKSPACES = {"workspaces": ["pk/*"]}


def alone(**keys):
    return {"package.json": NEEDS | keys}


def pnpm(overrides):
    return alone(pnpm={"overrides": overrides})


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (pnpm(TO_FORK), FORK),
        (pnpm({"lib": "npm:fork@2"}), "fork:name"),
        (pnpm({"lib": "1.3.0"}), LIB),
        (pnpm({"lib": "-"}), ""),
        (pnpm({"indirect": LINK}), f"{FORK} {LIB}"),
        (pnpm({"fork": "2.0.0"}), LIB),
        (MEMBER | {"package.json": WORKSPACES | {"overrides": {"qs": LINK}}}, f"{FORK} {LIB}"),
        (pnpm({"app>lib": LINK, "lib": "-"}), FORK),
        (pnpm({"other@1>lib": LINK}), LIB),
        (pnpm({"lib@1": LINK}), FORK),
        (pnpm({"lib@^2": LINK}), LIB),
        (pnpm({"lib@>1.5": LINK}), f"{FORK} {LIB}"),
        (pnpm(TO_FORK) | {"package-lock.json": ""}, LIB),
        (alone() | {"pnpm-workspace.yaml": f"overrides:\n  lib: {LINK}"}, FORK),
        (MEMBER | {"pnpm-workspace.yaml": f"packages: [pk/*]\noverrides:\n  lib: {LINK}"}, FORK),
        (alone(overrides=TO_FORK, packageManager="pnpm@9.0.0"), LIB),
        (alone(overrides={"other": TO_FORK}), LIB),
        (alone(resolutions={"**/lib": LINK}, packageManager="yarn@4.0.0"), FORK),
        (alone(resolutions={"@acme/other/lib": LINK}), LIB),
        (alone(resolutions=TO_FORK) | {"yarn.lock": "# yarn lockfile v1"}, LIB),
        (alone(resolutions=TO_FORK) | {"package-lock.json": ""}, LIB),
        (MEMBER | {"package.json": WORKSPACES | {"overrides": {"lib": {".": LINK}}}}, FORK),
        (MEMBER | {"package.json": WORKSPACES | {"overrides": {"app": TO_FORK}}}, FORK),
        (MEMBER | {"package.json": {"overrides": TO_FORK}}, LIB),
        ({"package.json": WORKSPACES, "pk/a/package.json": NEEDS | {"overrides": TO_FORK}}, LIB),
    ],
)
def test_javascript(tree, files, expected):
    for name in ("lib", "fork"):
        checkout(tree, name, {"package.json": {"name": name}})
    assert providers(tree, files) == expected


GIT = "https://example.test/acme/lib"
CRATE = '[dependencies]\nlib = "1"\n'
FROM_GIT = f'[dependencies]\nlib.git = "{GIT}"\n'
PATCH = '[patch.crates-io]\nlib.path = "../fork"\n'
GIT_PATCH = f'[patch."{GIT}.git"]\nlib.path = "../fork"\n'
IN_A_FOLDER = {"a/Cargo.toml": CRATE}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Cargo.toml": CRATE + PATCH}, FORK),
        ({"Cargo.toml": CRATE.replace("1", "2") + PATCH}, LIB),
        ({"Cargo.toml": CRATE + GIT_PATCH}, LIB),
        ({"Cargo.toml": CRATE.replace("lib", "uses-lib") + PATCH}, FORK),
        ({"Cargo.toml": CRATE.replace("lib", "uses-lib"), ".cargo/config.toml": PATCH}, ""),
        ({"Cargo.toml": FROM_GIT + PATCH}, "lib:url"),
        ({"Cargo.toml": FROM_GIT + GIT_PATCH}, FORK),
        ({"Cargo.toml": '[dependencies]\nlib = {version = "1", registry = "own"}\n' + PATCH}, LIB),
        ({"Cargo.toml": CRATE + '[replace]\n"lib:1.0.0".path = "../fork"'}, FORK),
        ({"Cargo.toml": CRATE, ".cargo/config.toml": PATCH}, FORK),
        (IN_A_FOLDER | {"Cargo.toml": '[workspace]\nmembers = ["a"]\n' + PATCH}, FORK),
        (IN_A_FOLDER | {"Cargo.toml": '[workspace]\nexclude = ["a"]\n' + PATCH}, LIB),
        ({"Cargo.toml": '[workspace]\nmembers = ["a"]', "a/Cargo.toml": CRATE + PATCH}, LIB),
    ],
)
def test_cargo(tree, files, expected):
    crate = '[package]\nname = "lib"\nversion = "1.0.0"\n'
    checkout(tree, "lib", {"Cargo.toml": crate}, GIT)
    checkout(tree, "fork", {"Cargo.toml": crate + "publish = false"})
    assert providers(tree, files) == expected


MODULE = "module app\nrequire example.test/lib v1.0.0\n"
REPLACE = "replace example.test/lib => ../fork\n"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"go.work": "use .\n" + REPLACE}, FORK),
        ({"go.work": "use ./other\n" + REPLACE}, LIB),
        ({"../go.work": "use ./app\nuse ./lib"}, "lib:path"),
        ({"../go.work": "use ./lib"}, LIB),
        ({"go.work": "use .\nuse ../lib", ".gitignore": "go.work"}, "lib:path"),
        ({"go.work": "use .\nuse ../lib", "go.mod": MODULE + REPLACE}, "lib:path"),
        ({"go.work": "use .\nuse ../b", "../b/go.mod": "module b\n" + REPLACE}, FORK),
        (
            {
                "go.work": "use .\n" + REPLACE,
                "go.mod": MODULE + "replace example.test/lib v1.0.0 => ../lib",
            },
            FORK,
        ),
    ],
)
def test_go(tree, files, expected):
    checkout(tree, "lib", {"go.mod": "module example.test/lib"})
    checkout(tree, "fork", {"go.mod": "module example.test/fork"})
    assert providers(tree, {"go.mod": MODULE} | files) == expected


def pom(name, inner="", group="acme"):
    group = f"<groupId>{group}</groupId>" if group else ""
    return f"<project>{group}<artifactId>{name}</artifactId>{inner}</project>"


def parent(name, group="acme"):
    return f"<parent><groupId>{group}</groupId><artifactId>{name}</artifactId></parent>"


USES = (
    "<dependencies><dependency><groupId>${g}</groupId><artifactId>lib</artifactId></dependency>"
    "</dependencies>"
)
DEFINES = "<properties><g>acme</g></properties>"
OTHER_GROUP = "<properties><g>other</g></properties>"


def profile(activation):
    return f"<profiles><profile><activation>{activation}</activation>{DEFINES}</profile></profiles>"


BY_DEFAULT = profile("<activeByDefault>true</activeByDefault>")
FROM_SIBLING = f"base:name {LIB}"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pom.xml": pom("app", USES + OTHER_GROUP + BY_DEFAULT)}, LIB),
        ({"pom.xml": pom("app", USES + OTHER_GROUP + profile("<jdk>8</jdk>"))}, ""),
        ({"pom.xml": pom("app", DEFINES), "a/pom.xml": pom("a", "<parent/>" + USES, "")}, LIB),
        ({"pom.xml": pom("app", parent("base") + USES)}, FROM_SIBLING),
        (
            {"pom.xml": pom("app", parent("base")), "a/pom.xml": pom("a", parent("app") + USES)},
            FROM_SIBLING,
        ),
        (
            {
                "pom.xml": pom("base", OTHER_GROUP, "mine"),
                "a/pom.xml": pom("a", parent("base") + USES),
            },
            FROM_SIBLING,
        ),
        (
            {"pom.xml": pom("app", "<parent><relativePath>../base</relativePath></parent>" + USES)},
            f"base:path {LIB}",
        ),
    ],
)
def test_maven(tree, files, expected):
    checkout(tree, "base", {"pom.xml": pom("base", DEFINES)})
    modules = {"a/pom.xml": pom("a", "<parent/>", ""), "a/b/pom.xml": pom("lib", "<parent/>", "")}
    checkout(tree, "lib", {"pom.xml": pom("top"), **modules})
    assert providers(tree, files) == expected
