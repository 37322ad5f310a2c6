"""The traps of uv, pip and Poetry. In each, an obvious way to link would test the release."""

import os
import subprocess
import sys

import pytest
import uv

from tests.change.testing.backend import write_wheel
from tests.change.testing.support import (
    BACKEND,
    PY_LIB,
    PY_LIB_WITHOUT_OLD,
    PY_MID,
    PY_USES_GREET,
    PY_USES_MID,
    PY_USES_OLD,
    assert_verdicts,
    plain_repo,
    python_app,
    python_lib,
    python_repo,
    run_test,
)
from tests.support import require_program

PINS_HELPER = "\n\ndef test_helper():\n    assert __import__('helper').VERSION == '1.0.0'\n"
APP = {"src/app/__init__.py": "", "test_app.py": PY_USES_OLD + PINS_HELPER}


def lock(tree, name, *command):
    """Lock `helper` at 1.0.0, and then widen its range, so that only the lock file pins it."""
    pyproject = tree / name / "pyproject.toml"
    subprocess.run([*command, "lock"], cwd=tree / name, check=True)
    pyproject.write_text(pyproject.read_text().replace("helper==1.0.0", "helper"))
    subprocess.run([*command, "lock"], cwd=tree / name, check=True)
    tree.commit(name)


@pytest.mark.ecosystems
def test_neither_an_override_nor_uv_run_restores_the_release_in_a_uv_project(without_old):
    tree = without_old
    toml = '[tool.uv]\noverride-dependencies = ["lib==1.0.0"]\n'
    python_repo(tree, "app", APP, ["lib", "helper==1.0.0"], toml=toml, command="uv run pytest")
    lock(tree, "app", uv.find_uv_bin())
    before = tree.snapshot()
    results = run_test(tree)
    assert_verdicts(results, app="broken")
    assert results["app"]["new_failures"] == ["test_app.py::test_old"]
    assert tree.snapshot() == before
    tree.write("lib/src/lib/__init__.py", PY_LIB + "# mended\n")
    assert_verdicts(run_test(tree), app="passes")


@pytest.mark.ecosystems
def test_a_poetry_project_keeps_its_lock(without_old, registry):
    tree, poetry = without_old, require_program("poetry")
    toml = (
        '[tool.poetry]\npackage-mode = false\n[tool.poetry.group.test.dependencies]\npytest = "*"\n'
        f'[[tool.poetry.source]]\nname = "own"\nurl = "{registry.url}/simple"\n'
        '[project]\nrequires-python = ">=3.9"\nname = "app"\nversion = "1"\n'
        'dependencies = ["lib", "helper==1.0.0"]\n'
    )
    plain_repo(tree, "app", {**APP, "pyproject.toml": toml})
    lock(tree, "app", poetry)
    assert_verdicts(run_test(tree), app="broken")
    assert_verdicts(run_test(tree, "--", "poetry", "run", "pytest"), app="broken")
    tree.write("lib/src/lib/__init__.py", PY_LIB + "# mended\n")
    assert_verdicts(run_test(tree), app="passes")


@pytest.mark.ecosystems
def test_an_install_with_pip_is_replaced_though_the_version_is_the_same(without_old, registry):
    registry.publish_pip()
    python_app(without_old, install="python -m pip install -r requirements.txt")
    assert_verdicts(run_test(without_old), app="broken")


@pytest.mark.ecosystems
def test_an_extra_index_of_pip_does_not_hide_the_versions_on_the_main_one(
    without_old, tmp_path, monkeypatch
):
    (tmp_path / "extra/helper").mkdir(parents=True)
    wheel = write_wheel(tmp_path / "extra/helper", "helper", "3.0.0", {"helper.py": ""})
    (tmp_path / "extra/helper/index.html").write_text(f'<a href="{wheel}">{wheel}</a>')
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", (tmp_path / "extra").as_uri())
    python_app(without_old, "main", PY_USES_GREET, requires=["lib", "helper==1.0.0"])
    python_app(without_old, "extra", PY_USES_GREET, requires=["lib", "helper==3.0.0"])
    assert_verdicts(run_test(without_old), main="passes", extra="passes")


@pytest.mark.ecosystems
def test_no_other_copy_can_earn_a_pass(without_old):
    tree = without_old
    python_app(tree, "shadows", files={"lib/__init__.py": PY_LIB})
    renamed = {"vendored/lib.py": PY_LIB}
    python_app(tree, "vendors", "from vendored " + PY_USES_OLD, files=renamed)
    python_app(tree, "reinstalls", command="uv pip install --reinstall lib && python -m pytest")
    python_app(tree, "overlays", command="uv run --isolated --with lib --with pytest pytest")
    python_app(tree, "version", "import importlib.metadata as m\ndef test_it(): m.version('lib')\n")
    python_repo(
        tree,
        "syncs",
        {"test_it.py": PY_USES_OLD},
        ["lib"],
        command="uv sync --all-groups && pytest",
    )
    subprocess.run([uv.find_uv_bin(), "lock"], cwd=tree / "syncs", check=True)
    results = run_test(tree)
    assert results.pop("overlays")["verdict"] in ("untested", "not-exercised")
    assert_verdicts(
        results,
        shadows="untested",
        vendors="not-exercised",
        reinstalls="untested",
        version="not-exercised",
        syncs="untested",
    )
    assert results["shadows"]["reason"].startswith("the tests load lib from lib")


@pytest.mark.ecosystems
def test_a_reinstalled_release_is_noticed_if_the_change_only_deletes_a_file(tree, registry):
    files = {"parts/__init__.py": "", "parts/gone.py": ""}
    registry.publish_wheel("parts", "1.0.0", files)
    python_repo(tree, "parts", {f"src/{name}": content for name, content in files.items()})
    (tree / "parts/src/parts/gone.py").unlink()
    command = "uv pip install --reinstall parts && python -m pytest"
    python_app(tree, test="def test_it(): import parts.gone\n", requires=["parts"], command=command)
    assert_verdicts(run_test(tree, at="parts"), app="untested")


@pytest.mark.ecosystems
def test_tox_tests_the_release_and_cannot_pass(without_old, tmp_path):
    require_program("tox")
    tox = "[testenv]\nskip_install = true\ndeps = -r requirements.txt\ncommands = pytest\n"
    python_app(without_old, "inside", files={"tox.ini": tox}, command="tox")
    script = tox.replace("pytest", "python test_app.py")
    python_app(without_old, "script", files={"tox.ini": script}, command="tox")
    elsewhere = f"python -c 'import lib' && tox --workdir {tmp_path / 'tox'}"
    python_app(without_old, "outside", files={"tox.ini": tox}, command=elsewhere)
    results = run_test(without_old)
    assert_verdicts(results, inside="untested", outside="untested", script="untested")
    assert "pytest ran in another environment" in results["outside"]["reason"]
    assert "installed their own lib in .tox" in results["script"]["reason"]


@pytest.mark.ecosystems
def test_a_build_folder_that_git_does_not_ignore_is_not_shipped(tree):
    """This backend, like setuptools, ships what an earlier build left in `build/lib`."""
    python_lib(tree)
    tree.write("lib/backend.py", BACKEND.replace('Path("src")', "TOP").replace('"src"', "TOP"))
    with (tree / "lib/backend.py").open("a") as backend:
        backend.write("TOP = Path('build/lib' if Path('build/lib').exists() else 'src')\n")
    tree.commit("lib")
    tree.write("lib/build/lib/lib/__init__.py", PY_LIB)
    tree.write("lib/src/lib/__init__.py", PY_LIB_WITHOUT_OLD)
    python_app(tree)
    assert_verdicts(run_test(tree), app="broken")


@pytest.mark.ecosystems
def test_a_path_an_unreleased_version_and_a_stale_build_folder(without_old):
    tree = without_old
    tree.write("lib/.gitignore", "build\ndist\n")
    tree.write("lib/build/lib/lib/__init__.py", PY_LIB)
    toml = '[tool.uv.sources]\nlib = { path = "../lib", editable = true }\n'
    python_repo(tree, "path", {"test_it.py": PY_USES_OLD}, ["lib"], toml=toml)
    python_app(tree, "absolute", requires=[f"lib @ {(tree / 'lib').as_uri()}"])
    python_app(tree, "ahead", PY_USES_GREET, requires=["lib>=9"])
    before = tree.snapshot()
    assert_verdicts(run_test(tree), path="broken", absolute="broken", ahead="passes")
    assert tree.snapshot() == before


@pytest.mark.ecosystems
def test_a_provider_may_be_one_package_of_a_monorepo(tree):
    files = {}
    for name, requires, code in (("lib", [], PY_LIB), ("mid", ["lib"], PY_MID)):
        files[f"packages/{name}/backend.py"] = BACKEND
        files[f"packages/{name}/src/{name}/__init__.py"] = code
        files[f"packages/{name}/pyproject.toml"] = (
            f'[project]\nname = "{name}"\nversion = "1.0.0"\ndependencies = {requires}\n'
            '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        )
    workspace = '[tool.uv.workspace]\nmembers = ["packages/*"]\n'
    workspace += "[tool.uv.sources]\nlib = { workspace = true }\n"
    plain_repo(tree, "libs", {"pyproject.toml": workspace, **files})
    tree.write("libs/packages/lib/src/lib/__init__.py", "")
    python_app(tree, test=PY_USES_MID, requires=["mid"])
    assert_verdicts(run_test(tree, at="libs"), app="broken")


@pytest.mark.ecosystems
def test_the_working_copy_reaches_no_environment_or_cache_of_the_users(tree, tmp_path):
    python_lib(tree)
    tree.write("lib/src/lib/__init__.py", PY_LIB + "IS_WORKING_COPY = True\n")
    python_app(tree, install="uv pip install -r requirements.txt")
    own = tmp_path / "own"
    subprocess.run([uv.find_uv_bin(), "venv", "--python", sys.executable, own], check=True)
    tree.write("elsewhere/lib.py", "raise SystemExit('PYTHONPATH was passed on')\n")
    before = sorted(own.rglob("*"))
    env = dict.fromkeys(("VIRTUAL_ENV", "UV_PYTHON", "UV_PROJECT_ENVIRONMENT"), str(own))
    env["PYTHONPATH"] = str(tree / "elsewhere")
    env["PATH"] = f"{own / 'bin'}{os.pathsep}{os.environ['PATH']}"
    assert_verdicts(run_test(tree, env=env), app="passes")
    assert sorted(own.rglob("*")) == before

    subprocess.run([uv.find_uv_bin(), "pip", "install", "--python", own, "lib"], check=True)
    [installed] = own.rglob("site-packages/lib/__init__.py")
    assert installed.read_text() == PY_LIB
