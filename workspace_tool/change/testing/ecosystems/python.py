"""Python projects that use uv, pip or Poetry. Every environment is a new one, made by uv."""

import os
import re
import shutil
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from importlib import metadata
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import uv

from workspace_tool.change.testing.cache import remove
from workspace_tool.change.testing.ecosystems.base import Artifact, Ecosystem, Package, Site
from workspace_tool.change.testing.ecosystems.common import (
    PROBES,
    SABOTAGE_MESSAGE,
    overwrite,
    read_table,
    require_in_snapshot,
)
from workspace_tool.change.testing.ecosystems.pypi.indexes import index_variables
from workspace_tool.change.testing.ecosystems.pypi.installing import (
    install_command,
    requirement_files,
)
from workspace_tool.change.testing.ecosystems.pypi.suites import pytest_command
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.outcomes import (
    UNNAMED,
    Outcomes,
    read_lines,
    read_probe_report,
)
from workspace_tool.change.testing.shell import Command, Finished
from wsctl_manifests.base import shell
from wsctl_manifests.base.text import one_line

_MODULE_SUFFIXES = (".py", ".so", ".pyd")
_PYTEST_SUMMARY = re.compile(r"[= ]*(\d+ \w+, )*\d+ passed(, \d+ \w+)* in [\d.]+s[ ():=\d]*")
_USE_THIS_ENVIRONMENT = (
    "set test.command to one that makes no environment, such as `python -m pytest`"
)


class Python(Ecosystem):
    """Links a wheel. The proof is that the installed files equal the wheel's."""

    name = "python"
    project_files = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements*.txt")
    lock_files = (
        *("pyproject.toml", "setup.py", "setup.cfg", ".python-version", "uv.toml", "*.lock"),
        *("*requirements*.txt", "*constraints*.txt", "requirements/*", "*/requirements.txt"),
        "tox.ini",
    )
    programs = ("python3", "python", "poetry")
    kept_folders = ("__pycache__",)

    def test_command(self, project: Path) -> Command | None:
        """Use pytest, which also runs tests that were written for unittest."""
        return pytest_command(project)

    def build_variant(self, dependant: Site) -> str:
        """A C extension must be built for the dependant's interpreter."""
        _create_environment(dependant)
        python = _python(dependant)
        return str(python.resolve()) if python.is_symlink() else _base_python(dependant)

    def build(
        self,
        site: Site,
        packages: Sequence[Package],
        output: Path,
        *,
        variant: str,
        providers: Sequence[Artifact],
    ) -> list[Artifact]:
        """Build a wheel of each package."""
        for package in packages:
            _remove_old_build(site, site.tree / package.place)
        if site.settings.build:
            _create_environment(site)
            site.shell.check(site.settings.build, site.repo, self.variables(site, ()))
        artifacts = []
        for number, package in enumerate(packages):
            folder = output / str(number)
            options = ["--wheel", "--python", variant, "--out-dir", str(folder)]
            site.shell.check(
                [_uv(), "build", *options], site.tree / package.place, index_variables(site)
            )
            [wheel] = folder.glob("*.whl")
            with zipfile.ZipFile(wheel) as archive:
                if not _shipped_files(archive):
                    raise Untested(f"{wheel.name} holds no files")
            name, version, *_ = wheel.name.split("-")  # A setup.py may compute its name.
            artifacts.append(
                Artifact(Package(package.repo, name, package.place), version, str(wheel))
            )
        return artifacts

    def install(self, site: Site, unreleased: Sequence[Artifact]) -> None:
        """Install the project with the group, extra or requirements file for its tests."""
        _create_environment(site)
        env = dict(self.variables(site, ()))
        del env["UV_NO_SYNC"]
        if unreleased:
            env["UV_OVERRIDE"] = _write_overrides(site, unreleased).as_uri()
            env["PIP_FIND_LINKS"] = " ".join(Path(each.file).parent.as_uri() for each in unreleased)
        own_commands = f"{site.settings.install} {site.settings.command}"
        if re.search(r"(?<!uv )\bpip3?\b", own_commands):
            _pip_install(site, ["pip"])
        if site.settings.install:
            site.shell.check(site.settings.install, site.repo, env)
        else:
            command = install_command(site, _python(site), is_locked=not unreleased)
            site.shell.check(command, site.project, env)
        needs_pytest = "pytest" in (site.settings.command or "pytest")
        if needs_pytest and "pytest" not in _distributions(site):
            _pip_install(site, ["pytest"])
        folder = _site_packages(site)
        shutil.copyfile(PROBES / "python_loads.py", folder / "_wsctl_loads.py")
        shutil.copyfile(PROBES / "pytest_report.py", folder / "_wsctl_pytest.py")
        (folder / "_wsctl_loads.pth").write_text("import _wsctl_loads\n", encoding="ascii")

    def inventory(self, site: Site) -> dict[str, str]:
        """The name of a `.dist-info` folder has the version in it."""
        return {name: folder.name for name, folder in _distributions(site).items()}

    def normalize(self, name: str) -> str:
        """Apply the rule of PEP 503."""
        return _normalize(name)

    def link(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Install what the wheels newly require, and then the wheels, whatever the ranges say."""
        if not all(_has_same_requirements(site, artifact) for artifact in artifacts):
            overrides = _write_overrides(site, artifacts).as_uri()
            _pip_install(site, ["--overrides", overrides, "--requirements", overrides])
        # The project's `override-dependencies` would win without --no-config.
        options = ["--no-config", "--no-cache", "--no-deps", "--no-index", "--reinstall"]
        _pip_install(site, [*options, *(artifact.file for artifact in artifacts)])
        # uv leaves the bytecode of top-level modules, and Python dates it only to the second.
        remove(_site_packages(site) / "__pycache__")

    def prove(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Compare the files, and refuse a second environment or a copy that shadows them."""
        folder = _site_packages(site)
        for artifact in artifacts:
            with zipfile.ZipFile(artifact.file) as archive:
                for name, member in _shipped_files(archive).items():
                    file = folder / name
                    if not file.is_file() or file.read_bytes() != archive.read(member):
                        raise Untested(f"the installed {name} is not the working copy's")
            # If the change only deletes files, the release has all the wheel's files too.
            if not _is_installed_from_wheel(site, artifact):
                raise Untested(f"the installed {artifact.package.name} is not the working copy")
        modules = {name: path for each in artifacts for name, path in _modules(each).items()}
        for module, path in _loads(site):
            if module in modules and not Path(path).is_relative_to(folder.resolve()):
                shown = path.removeprefix(f"{site.repo}{os.sep}")
                raise Untested(f"the tests load {module} from {shown}, not from the working copy")
        names = {_normalize(artifact.package.name) for artifact in artifacts}
        for marker in _environment_markers(site.repo):
            for name in sorted(names.intersection(_distributions_in(marker.parent))):
                place = marker.parent.relative_to(site.repo).as_posix()
                raise Untested(
                    f"the tests installed their own {name} in {place}; {_USE_THIS_ENVIRONMENT}"
                )

    def variables(self, site: Site, artifacts: Sequence[Artifact]) -> Mapping[str, str]:
        """Activate the environment, and keep `uv run` from restoring the release."""
        path = [str(_python(site).parent), str(site.scratch / "bin"), site.shell.env["PATH"]]
        return index_variables(site) | {
            "PATH": os.pathsep.join(path),
            "VIRTUAL_ENV": str(_environment(site)),
            "UV_PROJECT_ENVIRONMENT": str(_environment(site)),
            "UV_NO_SYNC": "1",
            "POETRY_VIRTUALENVS_PATH": str(site.scratch / "poetry"),
            "WSCTL_PROBE_MODULES": " ".join(name for each in artifacts for name in _modules(each)),
        }

    def probe_variables(self, site: Site) -> Mapping[str, str]:
        """Turn on the pytest plugin, and the record of loaded modules."""
        return {
            "PYTEST_PLUGINS": "_wsctl_pytest",
            "WSCTL_PROBE_TESTS": str(site.reports / "pytest.jsonl"),
            "WSCTL_PROBE_LOADS": str(site.reports / "python-loads.txt"),
        }

    def read_outcomes(self, site: Site, run: Finished) -> Outcomes:
        """Read the plugin's report, or else the text that unittest prints."""
        report = site.reports / "pytest.jsonl"
        # One command may test several projects, and then reports to only one of them.
        has_any_report = any(site.scratch.parent.glob(f"*/{site.reports.name}/{report.name}"))
        if not has_any_report and any(map(_PYTEST_SUMMARY.fullmatch, run.lines())):
            raise Untested(f"pytest ran in another environment; {_USE_THIS_ENVIRONMENT}")
        if not report.exists():
            return _read_unittest(run.lines())
        outcomes = read_probe_report(report)
        if not outcomes.statuses and not run.exit_code:  # as with --collect-only
            outcomes.add(UNNAMED, "skipped")
        return outcomes

    def loaded(self, site: Site, artifacts: Sequence[Artifact]) -> list[Artifact]:
        """Ask the probe that every process of the environment has."""
        seen = {module for module, _ in _loads(site)}
        return [artifact for artifact in artifacts if seen.intersection(_modules(artifact))]

    def sabotage(self, site: Site, artifacts: Sequence[Artifact]) -> bool:
        """The probe misses a process that ends with `os._exit`, or that has no variables."""
        for artifact in artifacts:
            for name in _modules(artifact).values():
                if name.endswith(".py"):
                    source = f"raise SystemError({SABOTAGE_MESSAGE!r})\n"
                    overwrite(_site_packages(site) / name, source.encode())
        return True


def _uv() -> str:
    return uv.find_uv_bin()


def _normalize(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _environment(site: Site) -> Path:
    return site.scratch / "env"


def _python(site: Site) -> Path:
    return _environment(site) / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def _base_python(site: Site) -> str:
    code = "import sys; print(sys._base_executable)"
    return next(site.shell.check([str(_python(site)), "-c", code], site.scratch).lines())


def _site_packages(site: Site) -> Path:
    for folder in _library_folders(_environment(site)):
        return folder
    raise Untested("the tests deleted their environment")


def _library_folders(environment: Path) -> list[Path]:
    return [*environment.glob("lib/*/site-packages"), *environment.glob("Lib/site-packages")]


def _distributions(site: Site) -> dict[str, Path]:
    return _distributions_in(_environment(site))


def _distributions_in(environment: Path) -> dict[str, Path]:
    return {
        _normalize(info.name.partition("-")[0]): info
        for folder in _library_folders(environment)
        for info in folder.glob("*.dist-info")
    }


def _environment_markers(repo: Path) -> list[Path]:
    """Return the `pyvenv.cfg` of each environment that tox, nox or a script has made."""
    return [*repo.glob("*/pyvenv.cfg"), *repo.glob("*/*/pyvenv.cfg")]


def _remove_old_build(site: Site, package: Path) -> None:
    """setuptools ships all that is in `build/lib`, and keeps a file there that looks newer."""
    if (package / "build/__init__.py").exists():
        return
    for pattern in ("lib", "lib.*-*", "temp.*-*", "bdist.*"):
        for folder in filter(Path.is_dir, (package / "build").glob(pattern)):
            require_in_snapshot(site, folder.parent)
            remove(folder)


def _create_environment(site: Site) -> None:
    if _python(site).exists():
        return
    site.shell.check([_uv(), "venv", "--quiet", "--clear", str(_environment(site))], site.project)
    # The environment has no pip, so a script that calls `pip` would reach the user's own.
    folder = site.scratch / "bin"
    folder.mkdir(exist_ok=True)
    for name, words in {"uv": [_uv()], "pip": [_uv(), "pip"], "pip3": [_uv(), "pip"]}.items():
        if os.name == "nt":
            (folder / f"{name}.cmd").write_text(f"@{shell.join(words)} %*\n", encoding="utf-8")
        else:
            script = f'#!/bin/sh\nexec {shell.join(words)} "$@"\n'
            (folder / name).write_text(script, encoding="utf-8")
            (folder / name).chmod(0o700)


def _pip_install(site: Site, arguments: list[str]) -> None:
    command = [_uv(), "pip", "install", "--python", str(_python(site)), *arguments]
    site.shell.check(command, site.scratch, index_variables(site))


def _write_overrides(site: Site, artifacts: Sequence[Artifact]) -> Path:
    """Write a requirement for each wheel, with the extras that anything installed asks of it."""
    wanted = [
        line
        for folder in _distributions(site).values()
        for line in metadata.PathDistribution(folder).requires or ()
    ]
    for name in ("pyproject.toml", *requirement_files(site.project)):
        wanted += read_lines(site.project / name)
    extras: dict[str, set[str]] = {}
    for name, listed in re.findall(r"([\w.-]+) ?\[([\w, .-]+)\]", "\n".join(wanted)):
        extras.setdefault(_normalize(name), set()).update(listed.replace(",", " ").split())
    lines = []
    for artifact in artifacts:
        name = _normalize(artifact.package.name)
        chosen = ",".join(sorted(extras.get(name, ())))
        lines.append(f"{name}[{chosen}] @ {Path(artifact.file).as_uri()}\n")
    file = site.scratch / "overrides.txt"
    file.write_text("".join(lines), encoding="utf-8")
    return file


def _has_same_requirements(site: Site, artifact: Artifact) -> bool:
    installed = _distributions(site).get(_normalize(artifact.package.name))
    if installed is None:
        return False
    with zipfile.ZipFile(artifact.file) as archive:
        info = next(path for path in zipfile.Path(archive).iterdir() if path.suffix == ".dist-info")
        required = metadata.PathDistribution(info).requires or []
    return required == (metadata.PathDistribution(installed).requires or [])


def _is_installed_from_wheel(site: Site, artifact: Artifact) -> bool:
    """Read where the installer says that it got the package, as PEP 610 specifies."""
    installed = _distributions(site).get(_normalize(artifact.package.name))
    origin = read_table(installed / "direct_url.json") if installed else {}
    return unquote(str(origin.get("url"))).endswith(Path(artifact.file).as_posix())


def _shipped_files(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return each member of a wheel that goes to site-packages, by its path there."""
    files = {}
    for member in archive.namelist():
        name = re.sub(r"^[^/]+\.data/(purelib|platlib)/", "", member)
        is_metadata = name.partition("/")[0].endswith((".dist-info", ".data"))
        if not is_metadata and not name.endswith(("/", ".pyc")):
            files[name] = member
    return files


def _modules(artifact: Artifact) -> dict[str, str]:
    """Return the outermost modules of a wheel, with their files. A namespace is not one."""
    with zipfile.ZipFile(artifact.file) as archive:
        names = [name for name in _shipped_files(archive) if name.endswith(_MODULE_SUFFIXES)]
    paths = list(map(PurePosixPath, names))
    packages = {path.parent for path in paths if path.name == "__init__.py"}
    modules = {}
    for path in paths:
        module = path.parent if path.name == "__init__.py" else path
        if packages.isdisjoint(module.parents):
            modules[".".join([*module.parent.parts, module.name.partition(".")[0]])] = str(path)
    # Some wheels ship these by mistake. The dependant's own are not copies of the library.
    strays = ("tests", "test", "docs", "examples", "conftest")
    return {name: file for name, file in modules.items() if name.split(".")[0] not in strays}


def _loads(site: Site) -> set[tuple[str, str]]:
    lines = set(read_lines(site.reports / "python-loads.txt"))
    return {(module, path) for module, _, path in (line.partition(" ") for line in lines)}


def _read_unittest(lines: Iterable[str]) -> Outcomes:
    """unittest names the tests that fail, and only counts the others."""
    outcomes, ran, skipped, has_count = Outcomes(), 0, 0, False
    failing = None
    for line in lines:
        failure = re.match(r"(?:FAIL|ERROR): (\S+ \(.*)", line)
        count = re.match(r"Ran (\d{1,7}) tests? in ", line)
        skips = re.match(r"(?:OK|FAILED) \(.*skipped=(\d{1,7})", line)
        if failure:
            outcomes.add(failure[1], "failed")
            failing = next(reversed(outcomes.messages))
        elif failing and re.match(r"[\w.]+(Error|Exception)(: |$)", line):
            outcomes.messages[failing] = one_line(line, 200)  # The last exception is the cause.
        elif count:
            ran, has_count, failing = ran + int(count[1]), True, None
        elif skips:
            skipped += int(skips[1])
    if not has_count:
        return Outcomes()
    for _ in range(ran - skipped - len(outcomes.statuses)):
        outcomes.add(UNNAMED, "passed")
    for _ in range(skipped if ran else 1):
        outcomes.add(UNNAMED, "skipped")
    return outcomes
