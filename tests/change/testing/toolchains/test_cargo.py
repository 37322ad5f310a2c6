"""The traps of Cargo. In each, a plain patch would go unused, and Cargo would only warn."""

import re

import pytest

from tests.change.testing.support import assert_verdicts, plain_repo, run_test
from tests.change.testing.toolchains.cargo_projects import manifest
from tests.support import symlink

pytestmark = pytest.mark.ecosystems


def test_a_version_outside_the_range_is_linked_and_reported(cargo, tree):
    cargo.change_lib(version="2.0.0")
    cargo.app("locked", expects=2, command="cargo test --locked")
    cargo.app("unlocked", expects=2, is_locked=False)
    results = run_test(tree)
    assert_verdicts(results, locked="passes", unlocked="passes")
    assert [each["constraint"] for each in results["locked"]["excluded_by"]] == ["1.0"]


def test_a_git_dependency_is_patched_by_its_url(cargo, tree):
    url, commit = "https://example.com/acme/lib.git", "1" * 40
    cargo.change_lib()
    tree.git("lib", "remote", "add", "origin", url)
    with (cargo.home / "config.toml").open("a") as config:
        config.write(f'[source.git]\ngit = "{url}"\ntag = "v1"\nreplace-with = "releases"\n')
    files = {
        "Cargo.toml": manifest("app", f'lib = {{ git = "{url}", tag = "v1" }}'),
        "Cargo.lock": 'version = 3\n[[package]]\nname = "app"\nversion = "1.0.0"\n'
        'dependencies = ["lib"]\n[[package]]\nname = "lib"\nversion = "1.0.0"\n'
        f'source = "git+{url}?tag=v1#{commit}"\n',
    }
    cargo.app("app", expects=2, files=files, is_locked=False)
    assert_verdicts(run_test(tree), app="passes")


def test_two_major_versions_are_both_replaced(cargo, tree):
    cargo.release("lib-2", cargo.lib_files(version="2.0.0"))
    cargo.change_lib(version="2.1.0")
    files = {"Cargo.toml": manifest("app", 'lib = "2"', 'old = { package = "lib", version = "1" }')}
    cargo.app("app", tests={"Both": "lib::value() + old::value() == 4"}, files=files)
    assert_verdicts(run_test(tree), app="passes")


def test_a_release_in_between_uses_the_working_copy(cargo, tree):
    cargo.change_lib(version="2.0.0")
    mid = {"Cargo.toml": manifest("mid", 'lib = "1"'), "src/lib.rs": "pub use lib::value;\n"}
    plain_repo(tree, "mid", mid)
    cargo.app("locked", expects=2, uses="mid")
    cargo.app("unlocked", expects=2, uses="mid", is_locked=False)
    assert_verdicts(run_test(tree), mid="untested", locked="passes", unlocked="passes")


def test_a_path_and_a_version_that_is_not_released_are_linked(cargo, tree):
    cargo.change_lib(version="2.0.0")
    wanted = {"ahead": '"2"', "path": '{ path = "../lib", version = "1" }'}
    for name, dependency in wanted.items():
        files = {"Cargo.toml": manifest(name, f"lib = {dependency}")}
        cargo.app(name, expects=2, files=files, is_locked=False)
    assert_verdicts(run_test(tree), ahead="passes", path="passes")


def test_no_other_copy_can_earn_a_pass(cargo, tree):
    cargo.change_lib()
    copy = {f"vendor/lib/{path}": content for path, content in cargo.lib_files().items()}
    both = manifest("vendors", 'lib = "1"', 'copy = { package = "lib", path = "vendor/lib" }')
    tests = {"Value": "lib::value() > 0 && copy::value() == 1"}
    cargo.app("vendors", tests=tests, files=copy | {"Cargo.toml": both})
    cargo.app("unpatches", command="cargo check --tests && rm -r .cargo && cargo test")
    outside = 'cargo check --tests && cd .. && cargo test --manifest-path "$OLDPWD/Cargo.toml"'
    cargo.app("outside", command=outside)
    optional = {
        "Cargo.toml": manifest("optional", 'lib = { version = "1", optional = true }'),
        "src/lib.rs": '#[cfg(feature = "lib")]\npub use lib::value;\n#[test]\nfn other() {}\n',
    }
    cargo.app("optional", files=optional)
    assert_verdicts(
        run_test(tree),
        vendors="untested",
        unpatches="untested",
        outside="untested",
        optional="not-exercised",
    )


def test_an_old_failure_does_not_hide_a_later_test_program(cargo, tree):
    cargo.change_lib()
    tests = {"Red": "1 > 2", "Used": "lib::value() > 0"}
    files = {"tests/later.rs": "#[test]\nfn value() { assert_eq!(lib::value(), 1); }\n"}
    cargo.app("guessed", tests=tests, files=files)
    cargo.app("stops", tests=tests, files=files, command="cargo test")
    results = run_test(tree)
    assert_verdicts(results, guessed="broken", stops="untested")
    assert results["guessed"]["new_failures"] == ["tests/later.rs: value"]


def test_the_patch_is_not_written_through_a_link_to_the_users_config(cargo, tree):
    cargo.change_lib()
    symlink(cargo.app("app", expects=2) / ".cargo", cargo.home)
    before = (cargo.home / "config.toml").read_bytes()
    assert_verdicts(run_test(tree), app="untested")
    assert (cargo.home / "config.toml").read_bytes() == before


def test_a_removed_feature_breaks_those_that_ask_for_it(cargo, tree):
    before = cargo.lib_files() | {"Cargo.toml": manifest("lib", "[features]", "extra = []")}
    cargo.release("lib-1", before)
    cargo.change("lib", before, cargo.lib_files())
    for name, source in ("app", 'version = "1"'), ("path", 'path = "../lib"'):
        files = {"Cargo.toml": manifest(name, f'lib = {{ {source}, features = ["extra"] }}')}
        cargo.app(name, files=files, is_locked=name == "app")
    results = run_test(tree)
    assert_verdicts(results, app="broken", path="broken")
    assert re.match("it no longer builds: .*`extra`", results["app"]["reason"])


def test_a_later_requirement_breaks_only_those_that_exclude_it(cargo, tree):
    def release_helper(version):
        cargo.release(
            version, {"Cargo.toml": manifest("helper", version=version), "src/lib.rs": ""}
        )

    release_helper("1.0.0")
    cargo.change("lib", cargo.lib_files(), {"Cargo.toml": manifest("lib", 'helper = "1.1"')})
    for name, wanted in ("locks", "1"), ("pins", "=1.0.0"):
        cargo.app(name, files={"Cargo.toml": manifest(name, 'lib = "1"', f'helper = "{wanted}"')})
    release_helper("1.1.0")
    results = run_test(tree)
    assert_verdicts(results, locks="passes", pins="broken")
    assert "no version of helper" in results["pins"]["reason"]


def test_a_warning_neither_breaks_a_dependant_nor_shows_that_it_uses_the_crate(cargo, tree):
    code = f"#![deny(dead_code)]\n{cargo.lib_files()['src/lib.rs']}fn unused() {{}}\n"
    cargo.change("lib", cargo.lib_files(), {"src/lib.rs": code})
    strict = {".cargo/config.toml": '[build]\nrustflags = ["-Dwarnings"]\n'}
    cargo.app("app", files=strict)
    cargo.app("idle", tests={"Other": "1 < 2"}, files=strict)
    assert_verdicts(run_test(tree), app="passes", idle="not-exercised")


def test_an_old_failure_does_not_hide_a_test_without_the_harness(cargo, tree):
    cargo.change_lib()
    files = {
        "Cargo.toml": manifest("app", 'lib = "1"', "[[test]]", 'name = "own"', "harness = false"),
        "tests/own.rs": "fn main() { assert_eq!(lib::value(), 1); }\n",
    }
    cargo.app("app", tests={"Red": "1 > 2", "Used": "lib::value() > 0"}, files=files)
    results = run_test(tree)
    assert_verdicts(results, app="broken")
    assert results["app"]["new_failures"] == ["tests/own.rs"]


def test_the_dependants_own_patch_is_overridden_and_its_target_folder_is_left_alone(cargo, tree):
    cargo.change_lib()
    patch = "[patch.crates-io]", 'mine = { package = "lib", path = "../lib" }'
    cargo.app("app", expects=2, files={"Cargo.toml": manifest("app", 'lib = "1"', *patch)})
    (cargo.home / "target").mkdir()
    assert_verdicts(run_test(tree), app="passes")
    assert list((cargo.home / "target").iterdir()) == []
