"""The traps of Go. In each, `go test` would pass with the release."""

import pytest

from tests.change.testing.support import assert_verdicts, plain_repo, run_test
from tests.change.testing.toolchains.go_projects import go_mod, passing_on

pytestmark = pytest.mark.ecosystems


def in_folder(folder, files):
    return {f"{folder}/{path}": content for path, content in files.items()}


def test_a_move_to_v2_leaves_the_dependant_untested(go, tree):
    go.change_lib()
    tree.write("lib/go.mod", go_mod("lib/v2"))
    go.app("app")
    results = run_test(tree)
    assert_verdicts(results, app="untested")
    assert "the working copy is example.com/lib/v2" in results["app"]["reason"]


def test_no_setting_of_the_dependant_keeps_the_release(go, tree):
    go.change_lib()
    go.app("vendors", expects=2)
    go.go("vendors", "vendor")
    replace = "replace example.com/lib v1.0.0 => example.com/lib v1.0.0\n"
    go.app("pins", expects=2, files={"go.mod": go_mod("pins", "lib") + replace})
    go.app("works", expects=2, files={"go.work": f"go 1.18\nuse .\n{replace}"})
    go.app("unworks", command="go test -run None . && GOWORK=off go test ./...")
    go.app("json", command="go test -json ./...")
    results = run_test(tree)
    assert_verdicts(
        results, vendors="passes", pins="passes", works="passes", unworks="broken", json="broken"
    )
    assert results["json"]["new_failures"] == ["example.com/json: TestValue"]


def test_the_vendor_folder_gets_the_working_copy(go, tree):
    go.change_lib()
    go.app("app", expects=2, command="go test -mod=vendor ./...")
    go.go("app", "vendor")
    assert_verdicts(run_test(tree), app="passes")


def test_no_other_copy_can_earn_a_pass(go, tree):
    go.change_lib()
    go.app("restores", command="go test -run None . && git checkout go.mod && go test ./...")
    copy = {"copy/lib.go": go.lib_files()["lib.go"]}
    test = go.app_files("copies", {"Value": "lib.Value() == 1"}, uses="copies/copy")["app_test.go"]
    go.app("copies", files=copy | {"app_test.go": test})
    assert_verdicts(run_test(tree), restores="untested", copies="not-exercised")


def test_a_new_requirement_is_fetched_and_a_removed_package_breaks(go, tree):
    before = go.lib_files() | {"gone/gone.go": go.lib_files(name="gone")["gone.go"]}
    before["gone/gone_test.go"] = "package gone\n"  # This stays, and does not keep it importable.
    go.release("extra", go.lib_files(2, name="extra"))
    go.change(
        "lib", before, {"go.mod": go_mod("lib", "extra"), "lib.go": passing_on("lib", "extra")}
    )
    (tree / "lib/gone/gone.go").unlink()
    go.app("app", expects=2)
    go.app("needs", expects=2, files={"needs.go": 'package needs\nimport _ "example.com/lib/gone"'})
    assert_verdicts(run_test(tree), app="passes", needs="broken")


def test_a_release_in_between_uses_the_working_copy(go, tree):
    go.change_lib()
    plain_repo(tree, "mid", {"go.mod": go_mod("mid", "lib"), "mid.go": passing_on("mid", "lib")})
    go.app("app", expects=2, uses="mid")
    assert_verdicts(run_test(tree), mid="untested", app="passes")


def test_a_package_without_tests_must_still_compile(go, tree):
    go.change_lib(function="renamed")
    files = {"extra/extra.go": passing_on("extra", "lib")}
    go.app("app", tests={"Other": "1 < 2"}, files=files)
    results = run_test(tree)
    assert_verdicts(results, app="broken")
    assert "undefined: lib.Value" in results["app"]["reason"]


def test_every_module_of_a_dependant_is_tested(go, tree):
    go.change_lib()
    for name, settings in ("guessed", {}), ("given", {"command": "go test && cd sub && go test"}):
        files = in_folder("sub", go.app_files("sub", {"Value": "lib.Value() == 1"}))
        go.app(name, tests={"Value": "lib.Value() > 0"}, files=files, **settings)
        go.go(f"{name}/sub", "download", "all", commit=name)
    assert_verdicts(run_test(tree), guessed="broken", given="broken")


def test_an_old_failure_that_stops_the_run_is_untested(go, tree):
    go.change_lib()
    tests = {"First": "lib.Value() > 0", "Panics": "[]int{}[0] == 0", "Value": "lib.Value() == 1"}
    go.app("panics", tests=tests)
    go.app("failfast", tests=tests | {"Panics": "1 > 2"}, command="go test -failfast")
    results = run_test(tree)
    assert_verdicts(results, panics="untested", failfast="untested")
    assert all("stops at an old failure" in each["reason"] for each in results.values())


def test_a_module_that_cannot_be_fetched_is_not_a_break(go, tree):
    go.change_lib()
    tree.write("lib/go.mod", go_mod("lib", "missing"))
    tree.write("lib/lib.go", passing_on("lib", "missing"))
    go.app("app")
    assert_verdicts(run_test(tree), app="untested")


def test_a_module_outside_the_dependants_workspace_is_tested(go, tree):
    go.change_lib()
    files = in_folder("sub", go.app_files("sub", {"Value": "lib.Value() == 1"}))
    go.app("ignores", tests={"Value": "lib.Value() > 0"}, files=files | {".gitignore": "go.work\n"})
    plain_repo(tree, "omits", files | {"go.mod": go_mod("omits"), "go.work": "go 1.18\nuse .\n"})
    tree.write("ignores/go.work", "go 1.18\nuse .\nuse ./sub\n")
    results = run_test(tree)
    assert_verdicts(results, ignores="broken", omits="broken")
    assert "./sub/..." not in results["ignores"]["command"]


def test_old_failures_do_not_hide_a_package_that_no_longer_compiles(go, tree):
    before = go.lib_files() | in_folder("old", {"old.go": go.lib_files(name="old")["old.go"]})
    go.change("lib", before, {"old/old.go": "package old\n"})
    files = {
        "red/red.go": "package red\n\nvar X = missing\n",
        "new/new.go": 'package new\n\nimport "example.com/lib/old"\n\nvar X = old.Value()\n',
    }
    go.app("app", tests={"Red": "1 > 2", "Value": "lib.Value() == 1"}, files=files)
    results = run_test(tree)
    assert_verdicts(results, app="broken")
    assert results["app"]["new_failures"] == ["example.com/app/new"]
