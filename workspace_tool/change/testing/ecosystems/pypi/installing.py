"""Guess the command that installs a project, with what its tests require."""

from pathlib import Path
from typing import Any

import uv

from workspace_tool.change.testing.ecosystems.base import Site
from workspace_tool.change.testing.ecosystems.common import read_table
from workspace_tool.change.testing.ecosystems.pypi.requirements import (
    TEST_GROUPS,
    choose_group,
    listed_by_tools,
    tox_extras,
)
from workspace_tool.change.testing.errors import CommandFailed

_REQUIREMENT_FILES = (
    "requirements/{}.txt",
    "requirements-{}.txt",
    "requirements_{}.txt",
    "{}-requirements.txt",
    "{}_requirements.txt",
    "{}/requirements.txt",
)


def install_command(site: Site, python: Path, *, is_locked: bool) -> list[str]:
    """Use the project's lock file, if it has one and `is_locked` is set, and otherwise uv."""
    project = site.project
    pyproject = read_table(project / "pyproject.toml")
    poetry = pyproject.get("tool", {}).get("poetry", {})
    groups = choose_group(pyproject.get("dependency-groups", {}))
    declared = pyproject.get("project", {}).get("optional-dependencies") or poetry.get("extras", {})
    for_tests, for_tox = choose_group(declared), tox_extras(project)
    extras = sorted({*for_tests, *(name for name in for_tox if name in declared)})
    if is_locked and (project / "uv.lock").exists():
        chosen = [f"--group={name}" for name in groups] + [f"--extra={name}" for name in extras]
        return [uv.find_uv_bin(), "sync", "--frozen", "--all-packages", *chosen]
    uses_poetry = (project / "poetry.lock").exists() or (poetry and site.shell.has("poetry"))
    if is_locked and uses_poetry:
        groups += choose_group(poetry.get("group", {}))
        chosen = [f"--with={name}" for name in groups] + [f"--extras={name}" for name in extras]
        return ["poetry", "install", "--no-interaction", *chosen]
    arguments = [f"--group={name}" for name in groups]
    arguments += [f"--requirements={file}" for file in requirement_files(project)]
    if not (groups or for_tests or _files_for_tests(project)):
        arguments += listed_by_tools(project, pyproject)
    if _is_package(project, pyproject):
        if "project" not in pyproject:  # Only the build knows its extras. uv skips unknown ones.
            extras = sorted({*TEST_GROUPS} - {"dev"} | {*for_tox})
        arguments.append(f"--editable=.[{','.join(extras)}]" if extras else "--editable=.")
    elif "project" in pyproject:
        arguments += ["--requirements=pyproject.toml", *(f"--extra={name}" for name in extras)]
    elif not (groups or requirement_files(project)):
        raise CommandFailed("wsctl cannot tell how to install it; set test.install")
    return [uv.find_uv_bin(), "pip", "install", "--python", str(python), *arguments]


def requirement_files(project: Path) -> list[str]:
    """Return the requirements files that are installed."""
    names = ("requirements.txt", *_files_for_tests(project))
    return [name for name in names if (project / name).is_file()]


def _files_for_tests(project: Path) -> list[str]:
    names = (form.format(group) for group in TEST_GROUPS for form in _REQUIREMENT_FILES)
    return [name for name in names if (project / name).is_file()][:1]


def _is_package(project: Path, pyproject: dict[str, Any]) -> bool:
    tool = pyproject.get("tool", {})
    if False in (tool.get("uv", {}).get("package"), tool.get("poetry", {}).get("package-mode")):
        return False
    if "build-system" in pyproject or (project / "setup.py").exists():
        return True
    # Without a build system, setuptools is the default. It can find one package by itself.
    has_name = bool(pyproject.get("project", {}).get("name"))
    return has_name and ((project / "src").is_dir() or "setuptools" in tool)
