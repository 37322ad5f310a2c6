"""`wsctl change plan`: stages, versions and edits."""

import pytest

from tests.change.plan.support import NEW, OLD, edits, family, plan, project, released, stages
from tests.support import codes
from workspace_tool.api import Tree
from workspace_tool.change.checkouts import member_packages
from workspace_tool.change.shipped import shipped_id


@pytest.fixture
def repos(copy_of):
    return copy_of(family)


def test_an_edit_to_a_shipped_range_needs_a_release_in_its_turn(repos):
    before = repos.snapshot("mid")
    result = plan(repos)
    assert stages(result) == [
        [("lib", "1.4.2", "2.0.0", "major")],
        [("mid", "0.3.0", "0.3.1", "patch")],
        [("app", "5.0.0", "5.0.1", "patch")],
    ]
    assert edits(result) == [
        ("app", "pyproject.toml", "==0.3.0", "==0.3.1"),
        ("mid", "pyproject.toml", ">=1.2,<2", ">=1.2,<3"),
        ("tool", "pyproject.toml", "~=1.4", ">=1.4,<3"),
    ]
    assert (result["no_release"], codes(result)) == (["easy", "tool"], [])
    assert [each["file"] for each in result["lock_files"]] == [str(repos / "mid/uv.lock")]
    assert repos.snapshot("mid").keys() == before.keys()
    text = repos.run("lib", "change", "plan").out
    assert "lib since v1.4.2" in text
    assert "After the release of lib, refresh:\n  ../mid/uv.lock" in text


def test_a_dependant_that_was_fixed_raises_its_lower_bound(repos):
    repos.json("lib", "change", "start", "drop", "easy", "mid")
    repos.write(".wsctl/changes/drop/easy/easy.py", OLD + "def more(): ...\n")
    repos.write(".wsctl/changes/drop/mid/tests/test_mid.py", "")
    result = plan(repos)
    assert ("easy", "1.0.0", "1.1.0", "minor") in stages(result)[1]
    assert ("easy", "pyproject.toml", ">=1", ">=2") in edits(result)
    assert ("mid", "pyproject.toml", ">=1.2,<2", ">=1.2,<3") in edits(result)


def test_a_dependants_own_unreleased_work_counts_for_its_version(repos):
    released(repos, "mid", {"mid.py": NEW})
    assert stages(plan(repos))[1] == [("mid", "0.3.0", "0.4.0", "major")]


@pytest.mark.parametrize(
    ("stated", "expected"), [("1.4.3.dev0", "2.0.0"), ("2.0.0", "2.0.0"), ("3.0.0.dev0", "3.0.0")]
)
def test_a_version_that_was_raised_already_is_not_raised_twice(repos, stated, expected):
    repos.write("lib/pyproject.toml", project("lib", stated)["pyproject.toml"])
    assert stages(plan(repos))[0] == [("lib", "1.4.2", expected, "major")]


def test_a_version_can_be_given(repos):
    result = plan(repos, "--version", "lib=1.5.0", "--version", "easy=v1.0.1")
    assert [[row[2] for row in stage] for stage in stages(result)] == [["1.5.0"], ["1.0.1"]]
    assert (edits(result), codes(result)) == ([], ["version-too-low"])


@pytest.mark.parametrize(
    ("given", "code", "words"),
    [
        ("lib", 2, "REPO=VERSION"),
        ("lib=two", 2, "not a version"),
        ('lib=2.0"', 2, "not a version"),
        ("lib=1.4.2", 2, "already"),
        ("lob=2.0.0", 4, "not in this change"),
    ],
)
def test_a_bad_version_is_an_error(repos, given, code, words):
    assert words in plan(repos, "--version", given, code=code)["error"]["message"]


def test_a_dynamic_version_comes_from_the_newest_release_tag(tree):
    released(tree, "lib", project("lib", None))
    released(tree, "app", {"requirements.txt": "lib<1\n"})
    tree.write("lib/lib.py", NEW)
    result = plan(tree)
    assert (stages(result), codes(result)) == (
        [[("lib", None, None, "major")]],
        ["version-unknown"],
    )
    tree.git("lib", "tag", "0.9.1")
    assert stages(plan(tree)) == [[("lib", "0.9.1", "0.10.0", "major")]]


def test_no_version_is_guessed_from_source_that_cannot_be_read(repos):
    repos.write("lib/lib.py", OLD)
    repos.write("lib/speedups.c", "int f();\n")
    repos.git("lib", "switch", "-c", "drop")
    assert stages(plan(repos)) == [[("lib", "1.4.2", None, None)]]
    assert plan(repos, "--apply", code=2)["error"]["code"] == "version-unknown"


def test_the_repos_of_a_cycle_share_a_stage_and_dev_edges_make_none(tree):
    released(tree, "lib", project("lib", "1.0.0", "peer==1.0.0", dev=["app==1.0.0"]), "v1.0.0")
    released(tree, "peer", project("peer", "1.0.0", "lib<2"))
    released(tree, "app", project("app", "1.0.0", "peer==1.0.0"))
    tree.write("wsctl.toml", "")
    tree.write("lib/lib.py", NEW)
    tree.git("lib", "switch", "-c", "drop")
    members = member_packages(tree.context("lib").change_tree())
    answered_for = shipped_id(str(tree / "lib"), members)
    result = plan(tree, "--apply")
    assert shipped_id(str(tree / "lib"), members) == answered_for
    assert [[row[0] for row in stage] for stage in stages(result)] == [["lib", "peer"], ["app"]]
    assert (len(edits(result)), codes(result)) == (4, ["dependency-cycle"])
    again = plan(tree)
    assert (stages(again), edits(again)) == (stages(result), [])


def test_ranges_that_cannot_be_judged_or_rewritten_are_named(repos):
    lines = [
        "lib>=1,!=2.0.0",
        "lib==1.0; python_version < '3.8'",
        "lib==1.4.2; python_version >= '3.8'",
        "lib @ git+https://host.test/lib@v1.0",
    ]
    poetry = '[tool.poetry.dependencies]\nlib = "newest"\n'
    released(repos, "odd", {"requirements.txt": "\n".join(lines), "pyproject.toml": poetry})
    result = plan(repos)
    mine = [edit for edit in result["edits"] if edit["repo"] == "odd"]
    assert [(edit["to"], bool(edit["by_hand"])) for edit in mine] == [
        (None, True),
        (None, True),
        ("==2.0.0", False),
    ]
    assert sorted(codes(result)) == ["range-invalid", "range-unchecked"]


def test_a_pin_that_tests_an_old_version_is_left_to_the_owner(repos):
    released(repos, "easy", {"requirements/tests-min.in": "lib==1.0\n"})
    (edit,) = (edit for edit in plan(repos)["edits"] if edit["repo"] == "easy")
    assert "on purpose" in edit["by_hand"]


def npm_package(name, version, **needs):
    manifest = {"name": name, "version": version, "dependencies": needs}
    return {f"packages/{name}/package.json": manifest, f"packages/{name}/index.js": "exports.a = 1"}


def test_a_monorepo_releases_only_the_packages_that_need_it(tree):
    files = {"package.json": {"private": True, "name": "root", "workspaces": ["packages/*"]}}
    files |= npm_package("core", "1.2.0") | npm_package("other", "3.0.0")
    files |= npm_package("ui", "0.4.0", core="^1.0.0")
    released(tree, "lib", files, "core@1.2.0")
    needs = {"ui": "0.4.0", "other": "3.0.0"}
    released(tree, "app", {"package.json": {"private": True, "dependencies": needs}})
    tree.write("wsctl.toml", "")
    tree.write("lib/packages/core/index.js", "exports.b = 1")
    tree.git("lib", "switch", "-c", "drop")
    assert "PACKAGE=" in plan(tree, "--version", "lib=9.0.0", code=2)["error"]["hint"]
    assert stages(plan(tree, "--version", "core=9.0.0"))[0][0][2] == "9.0.0"
    result = plan(tree, "--apply")
    packages = [(each["name"], each["next_version"]) for each in result["stages"][0][0]["packages"]]
    assert packages == [("core", "2.0.0"), ("ui", "0.4.1")]
    assert edits(result) == [
        ("app", "package.json", "0.4.0", "0.4.1"),
        ("lib", "package.json", "^1.0.0", "^2.0.0"),
    ]
    again = plan(tree)
    assert (again["stages"], again["edits"]) == (result["stages"], [])


def test_crates_that_share_a_version_move_together(tree):
    crate = '[package]\nname = "%s"\nversion.workspace = true\n'
    files = {
        "Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n[workspace.package]\nversion = "0.4.1"\n',
        **{f"{name}/Cargo.toml": crate % name for name in "ab"},
        **{f"{name}/src/lib.rs": "pub fn f() {}" for name in "ab"},
    }
    released(tree, "lib", files, "v0.4.1")
    released(tree, "app", {"Cargo.toml": '[package]\nname = "app"\n[dependencies]\nb = "0.4"\n'})
    tree.write("lib/a/src/lib.rs", "")
    result = plan(tree)
    assert stages(result)[0] == [("lib", "0.4.1", "0.5.0", "major")]
    assert edits(result) == [("app", "Cargo.toml", "0.4", "0.5")]


def test_an_edit_in_another_ecosystem_is_printed_and_not_made(tree):
    source = "package lib\nfunc F() {}\n"
    released(tree, "lib", {"go.mod": "module host.test/a/lib\n", "a.go": source}, "v1.2.0")
    released(tree, "app", {"go.mod": "module host.test/a/app\nrequire host.test/a/lib v1.2.0\n"})
    tree.write("lib/a.go", "package lib\n")
    tree.git("lib", "switch", "-c", "drop")
    result = plan(tree, "--apply")
    assert edits(result) == [("app", "go.mod", "v1.2.0", "v2.0.0")]
    assert (result["written"], result["joined"]) == ([], [])
    assert "new module path" in tree.run("lib", "change", "plan").out


def test_the_python_api_gives_the_same_plan(repos):
    repos.repo("lib")
    change = Tree.open(repos.root).repo("lib").change
    assert change.plan(versions={"lib": "3.0.0"}).stages[0][0].next_version == "3.0.0"
    change.start("drop")
    assert change.plan(apply=True).written
    assert change.plan().edits == []
