"""The traps of npm, pnpm and Yarn. In each, an obvious way to link would test the release."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.change.testing.support import (
    JS_LIB,
    JS_LIB_WITHOUT_OLD,
    JS_MID,
    assert_verdicts,
    npm_app,
    npm_repo,
    plain_repo,
    run_test,
)
from tests.support import require_program

MANAGERS = [pytest.param(name, marks=pytest.mark.ecosystems) for name in ("npm", "pnpm", "yarn")]
COPIES_SOURCE = "node -e \"fs.cpSync('src', 'dist', {recursive: true})\""
USES_EVERY_COPY = """
for (const found of [require('lib'), require('alias'), require('wrapper/index.js')])
  require('assert')(found.isWorkingCopy || found.value() === 'working copy')
"""


@pytest.fixture(autouse=True)
def npm():
    require_program("npm")


@pytest.fixture
def without_old(tree):
    npm_repo(tree, "lib", {"index.js": JS_LIB})
    tree.write("lib/index.js", JS_LIB_WITHOUT_OLD)
    return tree


def lock(tree, name, manager):
    """Install as the user would, and commit the lock file."""
    subprocess.run([require_program(manager), "install"], cwd=tree / name, check=True)
    tree.commit(name)


@pytest.mark.parametrize("manager", ["npm", *MANAGERS[1:]])
def test_an_alias_and_a_nested_copy_are_replaced_too(tree, manager):
    npm_repo(tree, "lib", {"index.js": JS_LIB}, version="2.0.0")
    tree.write("lib/index.js", "exports.isWorkingCopy = true; exports.old = () => 'working copy'")
    dependencies = {"lib": "^1.0.0", "alias": "npm:lib@1.0.0", "wrapper": "1.0.0"}
    npm_app(tree, call=USES_EVERY_COPY, dependencies=dependencies)
    lock(tree, "app", manager)
    before = tree.snapshot()
    results = run_test(tree)
    assert_verdicts(results, app="passes")
    assert results["app"]["command"] == f"{manager} test"
    assert "^1.0.0" in [each["constraint"] for each in results["app"]["excluded_by"]]
    assert tree.snapshot() == before


def test_a_stale_build_is_not_shipped(tree):
    fields = {"main": "dist/index.js", "scripts": {"build": COPIES_SOURCE}}
    npm_repo(
        tree, "lib", {"src/index.js": JS_LIB, "dist/index.js": JS_LIB, ".gitignore": ""}, **fields
    )
    tree.write("lib/src/index.js", JS_LIB_WITHOUT_OLD)
    npm_app(tree)
    results = run_test(tree)
    assert_verdicts(results, app="broken")
    assert results["app"]["new_failures"] == ["calls it"]
    assert "old is not a function" in results["app"]["reason"]


@pytest.mark.parametrize(
    "fields",
    [
        {},
        pytest.param({"scripts": {"prepare": "echo hooks"}}, marks=pytest.mark.ecosystems),
        pytest.param({"scripts": {"build": "false || echo"}}, marks=pytest.mark.ecosystems),
    ],
)
def test_a_committed_build_that_no_script_makes_earns_no_pass(tree, fields):
    npm_repo(tree, "lib", {"src/index.js": JS_LIB, "index.js": JS_LIB}, **fields)
    tree.write("lib/src/index.js", JS_LIB_WITHOUT_OLD)
    npm_app(tree)
    results = run_test(tree)
    assert_verdicts(results, app="untested")
    assert "no script builds index.js from src/index.js" in results["app"]["reason"]


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_break_is_found_and_no_shared_cache_keeps_the_working_copy(without_old, manager):
    tree = without_old
    npm_app(tree)
    lock(tree, "app", manager)
    assert_verdicts(run_test(tree), app="broken")
    tree.write("lib/index.js", JS_LIB + "exports.isWorkingCopy = true\n")
    assert_verdicts(run_test(tree), app="passes")
    npm_app(tree, "later")
    lock(tree, "later", manager)
    assert (tree / "later/node_modules/lib/index.js").read_text() == JS_LIB


@pytest.mark.ecosystems
def test_a_tarball_without_its_code_is_not_linked(tree):
    npm_repo(tree, "lib", {"src/index.js": JS_LIB}, main="dist/index.js")
    tree.write("lib/src/index.js", JS_LIB_WITHOUT_OLD)
    npm_app(tree)
    results = run_test(tree)
    assert_verdicts(results, app="untested")
    assert "lacks its entry point, dist/index.js" in results["app"]["reason"]


@pytest.mark.ecosystems
def test_no_other_copy_can_earn_a_pass(without_old):
    tree = without_old
    copy = {"index.js": JS_LIB, "package.json": {"name": "lib", "version": "1.0.0"}}
    vendored = {f"vendor/lib/{name}": content for name, content in copy.items()}
    npm_app(tree, "vendors", "require('lib'); require('./vendor/lib').old()", vendored)
    imports = "require('lib'); (await import('./vendor/lib/index.js')).old()"
    module = {
        "vendor/lib/index.js": "export const old = () => 1",
        "vendor/lib/package.json": {"name": "lib", "type": "module"},
    }
    npm_app(tree, "imports", imports, module)
    fixture = {f"test/fixtures/{name}": content for name, content in copy.items()}
    fixture |= {"vendor/types/package.json": {"name": "lib"}, "vendor/types/index.d.ts": ""}
    npm_app(tree, "fixture", "require('lib').greet()", fixture)
    npm_app(tree, "inlines", "require('./copy').old()", {"copy.js": JS_LIB})
    npm_app(tree, "version", "require('lib/package.json')")
    reinstall = "npm pkg delete overrides && npm install lib@1.0.0 && node test.js"
    npm_app(tree, "reinstalls", scripts={"test": reinstall})
    build = "node -e \"fs.cpSync('node_modules/lib/index.js', 'dist/lib.js')\""
    scripts = {"prepare": build, "test": "node test.js"}
    npm_app(tree, "bundles", "require('lib'); require('./dist/lib').old()", scripts=scripts)
    scripts = {"compile": build, "test": "node test.js"}
    stale = {"dist/lib.js": JS_LIB, ".gitignore": "node_modules\n"}
    npm_app(tree, "compiles", "require('lib'); require('./dist/lib').old()", stale, scripts=scripts)
    assert_verdicts(
        run_test(tree),
        vendors="untested",
        imports="untested",
        fixture="passes",
        compiles="broken",
        inlines="not-exercised",
        version="not-exercised",
        reinstalls="untested",
        bundles="broken",
    )


@pytest.mark.ecosystems
def test_a_working_copy_inside_its_dependant_is_not_a_vendored_copy(tree):
    ignored = {".gitignore": "node_modules\n/lib\n"}
    npm_app(tree, files=ignored, dependencies={"lib": "file:lib"})
    files = {"index.js": JS_LIB, "check.js": "", ".npmignore": "check.js\n"}
    plain_repo(tree, "app/lib", {"package.json": {"name": "lib", "version": "1.0.0"}, **files})
    tree.write("app/lib/index.js", JS_LIB + "// edited\n")
    [result] = run_test(tree, at="app/lib").values()
    assert result["verdict"] == "passes", result


@pytest.mark.ecosystems
def test_an_es_module_is_seen_to_be_loaded(tree):
    npm_repo(tree, "lib", {"index.js": "export const old = () => 1\n"}, type="module")
    tree.write("lib/index.js", "export const old = () => 2\n")
    npm_app(tree, call="(await import('lib')).old()")
    assert_verdicts(run_test(tree), app="passes")
    assert_verdicts(run_test(tree, "--", "node", "test.js"), app="passes")


@pytest.mark.ecosystems
@pytest.mark.parametrize(
    ("script", "head"),
    [
        ("jest", "const lib = require('lib')"),
        ("mocha '*.test.js'", "const lib = require('lib')"),
        ("vitest --globals", "import lib from 'lib'"),
        ("node --test", "const lib = require('lib'), it = require('node:test')"),
    ],
)
def test_each_runner_names_its_tests(without_old, script, head):
    require_program(script.split()[0])
    greets = f"{head}\nit('greets', () => {{ lib.greet() }})\n"
    red, old = "it('is red', () => { throw Error() })\n", "it('is old', () => { lib.old() })\n"
    tests = {"red": greets + red, "redder": greets + red + old, "idle": "it('idles', () => {})"}
    if script.startswith("node"):
        tests["idle"] = "require('node:test')('idles', () => {})"
    for name, test in tests.items():
        fields = {"dependencies": {"lib": "1.0.0"}, "scripts": {"test": script}}
        npm_repo(without_old, name, {"a.test.js": test}, **fields)
    results = run_test(without_old)
    assert_verdicts(results, red="already-failing", redder="broken", idle="not-exercised")
    [failure] = results["redder"]["new_failures"]
    assert failure.endswith("is old")


@pytest.mark.parametrize("manager", MANAGERS[:2])
def test_a_provider_and_a_dependant_may_be_monorepos(tree, manager):
    def workspace(name, members):
        files = {"package.json": {"private": True, "workspaces": ["packages/*"]}}
        if manager == "pnpm":
            files = {
                "package.json": {"private": True},
                "pnpm-workspace.yaml": "packages: [packages/*]",
            }
        files |= {f"packages/{path}": content for path, content in members.items()}
        plain_repo(tree, name, files | {".gitignore": "node_modules\n"})
        lock(tree, name, manager)

    inner = {"lib": "workspace:^" if manager == "pnpm" else "^1.0.0"}
    workspace(
        "libs",
        {
            "lib/package.json": {"name": "lib", "version": "1.0.0"},
            "lib/index.js": JS_LIB,
            "mid/package.json": {"name": "mid", "version": "1.0.0", "dependencies": inner},
            "mid/index.js": JS_MID,
        },
    )
    web = {"name": "web", "dependencies": {"mid": "^1.0.0"}, "scripts": {"test": "node test.js"}}
    workspace("apps", {"web/package.json": web, "web/test.js": "require('mid').value()"})
    tree.write("libs/packages/lib/index.js", JS_LIB_WITHOUT_OLD)
    assert_verdicts(run_test(tree, at="libs"), apps="broken")


@pytest.mark.ecosystems
def test_a_path_an_unreleased_version_and_a_failing_build(without_old):
    npm_app(without_old, "path", dependencies={"lib": "file:../lib"})
    npm_app(without_old, "ahead", "require('lib').greet()", dependencies={"lib": "^9.0.0"})
    scripts = {"build": "node -e \"require('lib').old()\"", "test": "node test.js"}
    npm_app(without_old, "builds", "require('lib').greet()", scripts=scripts)
    results = run_test(without_old)
    assert_verdicts(results, path="broken", ahead="passes", builds="broken")
    assert results["builds"]["reason"].startswith("it no longer builds: TypeError")


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_build_that_the_install_runs_can_be_broken(without_old, manager):
    scripts = {"prepare": "node -e \"require('lib').old()\"", "test": "node test.js"}
    npm_app(without_old, call="require('lib').greet()", scripts=scripts)
    lock(without_old, "app", manager)
    results = run_test(without_old)
    assert_verdicts(results, app="broken")
    assert results["app"]["reason"].startswith("it no longer builds: TypeError")
    assert results["app"]["new_failures"] == []
    without_old.write("lib/index.js", JS_LIB + "// mended\n")
    assert_verdicts(run_test(without_old), app="passes")


@pytest.mark.ecosystems
def test_a_reinstalled_release_is_noticed_if_the_change_only_deletes_a_file(tree, registry):
    files = {"index.js": "", "gone.js": ""}
    registry.publish_tarball("parts", "1.0.0", files)
    npm_repo(tree, "parts", {})
    tree.write("parts/package.json", json.dumps({"name": "parts", "version": "1.0.0"}))
    tree.write("parts/index.js", "")
    reinstall = "npm pkg delete overrides && npm install parts@1.0.0 && node test.js"
    fields = {"dependencies": {"parts": "1.0.0"}, "scripts": {"test": reinstall}}
    npm_app(tree, call="require('parts/gone')", **fields)
    results = run_test(tree, at="parts")
    assert_verdicts(results, app="untested")
    assert results["app"]["reason"].endswith("gone.js differs")


@pytest.mark.parametrize("manager", MANAGERS[:2])
def test_a_library_that_ignores_scripts_is_still_built(tree, manager):
    files = {"src/index.js": JS_LIB, "dist/index.js": JS_LIB, ".npmrc": "ignore-scripts=true\n"}
    scripts = {"build": COPIES_SOURCE, "prepack": "npm run build"}
    files[".gitignore"] = "node_modules\n"
    npm_repo(tree, "lib", files, main="dist/index.js", scripts=scripts)
    lock(tree, "lib", manager)
    tree.write("lib/src/index.js", JS_LIB_WITHOUT_OLD)
    npm_app(tree)
    assert_verdicts(run_test(tree), app="broken")


@pytest.mark.ecosystems
def test_an_old_failure_that_stops_the_run_does_not_hide_a_break(without_old):
    greets = "it('greets', () => { lib.greet() }); it('is red', () => { throw Error() })\n"
    old = "it('is old', () => { lib.old() })\n"
    head = "const lib = require('lib')\n"
    node = f"{head}const it = require('node:test')\n"
    chain = {"test": "npm run all", "all": "node a.test.js && node b.test.js"}
    for name, scripts, start in (
        ("chain", chain, node),
        ("mocha", {"test": "mocha --bail '*.test.js'"}, head),
        ("jest", {"test": "jest --bail --runInBand"}, head),
        ("vitest", {"test": "vitest --globals --bail 1 --no-file-parallelism"}, head),
    ):
        require_program("node" if name == "chain" else name)
        files = {"a.test.js": start + greets + old * (name != "chain"), "b.test.js": start + old}
        npm_repo(without_old, name, files, dependencies={"lib": "1.0.0"}, scripts=scripts)
    results = run_test(without_old)
    assert_verdicts(results, chain="untested", mocha="broken", jest="broken", vitest="broken")


@pytest.mark.ecosystems
def test_jest_cannot_pass_with_a_copy_that_it_maps_in(without_old):
    require_program("jest")
    fields = {"dependencies": {"lib": "1.0.0"}, "scripts": {"test": "jest"}}
    test = {"a.test.js": "it('is old', () => { require('lib').old() })\n"}
    mapper = {"moduleNameMapper": {"^lib$": "<rootDir>/copy.js"}}
    npm_repo(without_old, "maps", test | {"copy.js": JS_LIB}, jest=mapper, **fields)
    npm_repo(without_old, "mocks", test | {"__mocks__/lib.js": JS_LIB}, **fields)
    assert_verdicts(run_test(without_old), maps="not-exercised", mocks="not-exercised")


@pytest.mark.ecosystems
def test_a_global_install_stays_in_the_cache_and_global_settings_count(
    without_old, tmp_path, monkeypatch
):
    prefix = tmp_path / "prefix"
    (prefix / "etc").mkdir(parents=True)
    (prefix / "etc/npmrc").write_text("init-license=From the global settings\n")
    monkeypatch.setenv("NPM_CONFIG_PREFIX", str(prefix))
    scripts = {"postinstall": "npm install --global wrapper", "test": "node test.js"}
    call = "require('lib'); require('assert').match(process.env.npm_config_init_license, /global/)"
    npm_app(without_old, call=call, scripts=scripts)
    assert_verdicts(run_test(without_old), app="passes")
    assert [path.name for path in prefix.iterdir()] == ["etc"]


@pytest.mark.ecosystems
def test_a_project_of_modern_yarn(without_old, monkeypatch):
    """Yarn 2 and later run from a file in the repo, and use Plug'n'Play by default."""
    tree, yarn = without_old, Path(require_program("yarn-modern")).resolve()
    monkeypatch.setenv("YARN_ENABLE_IMMUTABLE_INSTALLS", "false")
    files = {".yarnrc.yml": f"yarnPath: {yarn}\n", "yarn.lock": "", ".gitignore": ".yarn\n.pnp.*\n"}
    npm_app(tree, files=files)
    lock(tree, "app", "yarn")
    assert_verdicts(run_test(tree), app="broken")
    tree.write("lib/index.js", JS_LIB + "// mended\n")
    assert_verdicts(run_test(tree), app="passes")
