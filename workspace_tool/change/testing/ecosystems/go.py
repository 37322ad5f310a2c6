"""Go modules and workspaces."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from workspace_tool.change.testing.ecosystems.base import Artifact, Ecosystem, Site
from workspace_tool.change.testing.ecosystems.common import require_in_snapshot, write_in_snapshot
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.outcomes import UNNAMED, Outcomes, Status
from workspace_tool.change.testing.shell import Command, Finished
from wsctl_manifests.base.git import GitError, run_git
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.packages.ecosystems.go import Directive, module_names, read_directives

_PACKAGE_FORMAT = (
    "{{.ImportPath}}\t{{.Name}}\t{{.Dir}}\t"
    "{{with .Module}}{{.Path}}\t{{with .Replace}}{{.Path}}{{end}}{{else}}\t{{end}}\t"
    '{{with .Error}}{{printf "%q" .Err}}{{end}}'
)
_FETCH_ERROR = re.compile(r"module lookup disabled|https?://|git ls-remote|reading file:|go\.sum")
_SETUP_ERROR = re.compile(
    r"^go: (inconsistent vendoring|updates to go\.mod needed).*|missing go\.sum entry.*"
)
_COMPILER_ERROR = re.compile(r"\S+\.go:\d+:\d+: (?!warning:|note:)")
_PROBE_FILE = "wsctl_probe.go"
_PROBE = """package {name}

import wsctlOS "os"

func init() {{ wsctlOS.Mkdir({marker}, 0700) }}
"""
_STATUSES: dict[str, Status] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}


class _GoPackage(NamedTuple):
    path: str
    name: str
    folder: str
    module: str
    replacement: str
    error: str


class Go(Ecosystem):
    """Links with `replace` lines in the snapshot. Each linked package records that it was loaded.

    A `go.work` of wsctl's own would be simpler, but scripts turn it off with `GOWORK=off`, and it
    does not work with `-mod=vendor` or in a module that it does not list.
    """

    name = "go"
    project_files = ("go.mod", "go.work")
    lock_files = ("go.mod", "go.sum", "go.work")
    programs = ("go",)
    links_source = True

    def test_command(self, project: Path) -> Command | None:
        """Test every module of the project."""
        if not any(project.rglob("*_test.go")):
            return None
        # A `go.work` that git ignores is the user's own, and is not in the snapshot.
        return ["go", "test", *(["./..."] if _ignores_go_work(project) else _patterns(project))]

    def build_command(self, project: Path) -> Command | None:
        """`go test` does not name a package that fails to compile, unless that has tests."""
        return ["go", "build", "-o", os.devnull, *_patterns(project)]

    def install(self, site: Site, unreleased: Sequence[Artifact]) -> None:
        """Go downloads modules when it needs them, so this only notes the user's flags."""
        flags = site.shell.capture(["go", "env", "GOFLAGS"], site.scratch, {})
        (site.scratch / "flags").write_bytes(flags)
        if unreleased:
            self.link(site, unreleased)
        if site.settings.install:
            site.shell.check(site.settings.install, site.repo, self.variables(site, ()))

    def names_to_find(self, name: str) -> Sequence[str]:
        """The provider may have moved to another major version."""
        return module_names(name)

    def link(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Replace each module, and add a file that leaves a mark to each of its packages."""
        env, modules = self.variables(site, artifacts), _modules(site.project)
        is_workspace = (site.project / "go.work").exists()
        folders = {each.package.name: site.tree / each.package.place for each in artifacts}
        # Go refuses to replace a module of the workspace.
        replaced = {module: folder for module, folder in folders.items() if folder not in modules}
        files = [folder / "go.mod" for folder in modules if folder not in folders.values()]
        for file in files + [site.project / "go.work"] * is_workspace:
            _replace(site, file, replaced, env)

        mode = "-mod=readonly" if is_workspace else "-mod=mod"
        found = self._list(site, [mode, "-find", *(f"{module}/..." for module in folders)])
        for artifact in artifacts:
            marker = json.dumps(str(_marker(site, artifact)), ensure_ascii=False)
            for package in found:
                if _has_code(package) and _is_in_snapshot(site, artifact, package):
                    probe = _PROBE.format(name=package.name, marker=marker)
                    write_in_snapshot(site, Path(package.folder, _PROBE_FILE), probe.encode())
        # This adds what the working copy requires to go.mod and go.sum, as `go get` would.
        self._list(site, [mode, "-deps", "-test", *_patterns(site.project)])
        if (site.project / "vendor" / "modules.txt").exists():
            require_in_snapshot(site, site.project / "vendor")
            command = ["go", "work" if is_workspace else "mod", "vendor", "-e"]
            site.shell.check(command, site.project, env)

    def prove(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Ask Go for the folder of each package that the tests are built from."""
        packages = self._list(site, ["-deps", "-test", *_patterns(site.project)])
        linked = {artifact.package.name: artifact for artifact in artifacts}
        used = {package.module for package in packages}
        required = {words[0] for words in _lines(_modules(site.project), "require")}
        for module, artifact in linked.items():
            for package in packages:
                if package.folder and module in (package.module, package.replacement):
                    is_vendored_from_snapshot = Path(package.folder, _PROBE_FILE).exists()
                    if not (_is_in_snapshot(site, artifact, package) or is_vendored_from_snapshot):
                        raise Untested(f"Go takes {package.path} from {package.folder}")
            for other in sorted((used | required) - linked.keys()) if module not in used else ():
                if module_names(other)[1] == module_names(module)[1]:
                    raise Untested(
                        f"it uses {other}, but the working copy is {module}; change its imports"
                    )
        for package in packages:
            if _FETCH_ERROR.search(package.error):
                raise Untested(f"its install failed: {package.path}: {package.error}")

    def variables(self, site: Site, artifacts: Sequence[Artifact]) -> Mapping[str, str]:
        """Whatever starts `go test`, it then names its tests, and uses no cached result."""
        flags = (site.scratch / "flags").read_text(encoding="utf-8").split()
        programs = str(site.scratch / "bin")
        return {
            "GOFLAGS": " ".join([*flags, "-count=1", "-v"]),
            "GOBIN": programs,
            "PATH": os.pathsep.join([programs, site.shell.env["PATH"]]),
            # A workspace in a folder above does not list this module, or it would be the project.
            "GOWORK": "auto" if (site.project / "go.work").exists() else "off",
        }

    def read_outcomes(self, site: Site, run: Finished) -> Outcomes:
        """Read what `go test -v` or `go test -json` prints."""
        outcomes = _read_tests(run.lines())
        if run.exit_code:
            _add_packages_without_tests(outcomes, run.lines())
        for error in filter(None, map(_SETUP_ERROR.search, run.lines())):
            if run.exit_code and not outcomes.named("passed"):
                raise Untested(f"its install failed: {error[0]}")
        return outcomes

    def loaded(self, site: Site, artifacts: Sequence[Artifact]) -> list[Artifact]:
        """Look for the marks."""
        return [artifact for artifact in artifacts if _marker(site, artifact).exists()]

    def _list(self, site: Site, arguments: list[str]) -> list[_GoPackage]:
        command = ["go", "list", "-e", "-f", _PACKAGE_FORMAT, *arguments]
        output = site.shell.capture(command, site.project, self.variables(site, ()))
        rows = (line.split("\t") for line in output.decode(errors="replace").splitlines())
        return [_GoPackage(*row) for row in rows if len(row) == len(_GoPackage._fields)]


def _directives(file: Path) -> list[Directive]:
    try:
        return read_directives(str(file))
    except FileNotFoundError:
        return []
    except ParseError as error:
        raise Untested(f"{file.name} cannot be read: {error}") from None


def _lines(modules: Iterable[Path], verb: str) -> list[list[str]]:
    """Return the words of each line of one kind in some modules' `go.mod` files."""
    found = (each for folder in modules for each in _directives(folder / "go.mod"))
    return [each.words for each in found if each.verb == verb]


def _modules(project: Path) -> list[Path]:
    """Return the folders that a project's `go.work` uses, or else the project's own."""
    used = [each.words[0] for each in _directives(project / "go.work") if each.verb == "use"]
    return [Path(os.path.normpath(project / path)) for path in used] or [project]


def _patterns(project: Path) -> list[str]:
    """`./...` stops at a nested module, so each module needs a pattern of its own."""
    inside = [
        each.relative_to(project) for each in _modules(project) if each.is_relative_to(project)
    ]
    return [f"./{(path / '...').as_posix()}" for path in inside]


def _ignores_go_work(project: Path) -> bool:
    if (project / "go.work").exists():
        with suppress(GitError):  # Git exits with 1 if the file is not ignored.
            return bool(run_git(project, "check-ignore", "go.work"))
    return False


def _is_in_snapshot(site: Site, artifact: Artifact, package: _GoPackage) -> bool:
    folder = (site.tree / artifact.package.place).resolve()
    is_inside = Path(package.folder).resolve().is_relative_to(folder)
    return is_inside and package.module == artifact.package.name


def _has_code(package: _GoPackage) -> bool:
    """A folder with only tests cannot be imported, and the probe must not change that."""
    files = Path(package.folder).glob("*.go") if package.name else ()
    return any(not file.name.endswith("_test.go") for file in files)


def _marker(site: Site, artifact: Artifact) -> Path:
    return site.reports / artifact.package.name.replace("/", "+")


def _replace(site: Site, file: Path, folders: Mapping[str, Path], env: Mapping[str, str]) -> None:
    """Edit a `go.mod` or a `go.work`. Go drops the older replacements of the same modules."""
    require_in_snapshot(site, file)
    options = []
    for module, folder in folders.items():
        path = Path(os.path.relpath(folder, file.parent)).as_posix()
        options.append(f"-replace={module}={path if path.startswith('../') else f'./{path}'}")
    if options:
        command = ["go", file.suffix.removeprefix("."), "edit", *options, file.name]
        site.shell.check(command, file.parent, env)


class _JsonEvent(Struct, rename="pascal"):
    action: str
    package: str = ""
    output: str = ""


def _as_text(lines: Iterable[str]) -> Iterator[str]:
    """Undo `-json`, under which the lines of several packages are mixed."""
    waiting: dict[str, list[str]] = defaultdict(list)
    for line in lines:
        event = None
        if line.startswith("{"):
            with suppress(msgspec.DecodeError):
                event = msgspec.json.decode(line, type=_JsonEvent)
        if event is None:
            yield line
        elif event.output:
            waiting[event.package].append(event.output.rstrip("\n"))
    for texts in waiting.values():
        yield from texts


def _read_tests(lines: Iterable[str]) -> Outcomes:
    """A package's name follows its tests. A test's message comes before its result."""
    outcomes, has_packages = Outcomes(), False
    tests: list[tuple[str, Status]] = []
    messages: dict[str, str] = {}
    running = ""  # a test, or a package that is being compiled
    for line in _as_text(lines):
        start = re.match(r"(?:=== (?:RUN|CONT|NAME) +|# )(\S+)", line)
        result = re.search(r"--- (PASS|FAIL|SKIP): (\S+) \(", line)
        end = re.match(r"(ok  |FAIL|\?   )\t(\S+)", line)
        if start:
            running = start[1]
        elif result:
            tests.append((result[2], _STATUSES[result[1]]))
        elif end:
            package, has_packages = end[2], True
            for name, status in tests:
                outcomes.add(f"{package}: {name}", status, messages.pop(name, ""))
            if end[1] == "FAIL" and all(status != "failed" for _, status in tests):
                cause = messages.get(package) or messages.get(running, "")
                outcomes.add(package, "failed", cause)
            # A test binary that is not cut short, by a panic or an exit, closes with one word.
            outcomes.stopped_early |= end[1] == "FAIL" and running != "" and "[" not in line
            tests, running = [], ""
        elif line in ("PASS", "FAIL"):
            running = ""
        elif line.startswith("panic: ") or re.match(r"\s*\S+\.go:\d+:", line):
            messages[running] = messages.get(running) or line.strip()
    if has_packages and not outcomes.statuses:
        outcomes.add(UNNAMED, "skipped")
    return outcomes


def _add_packages_without_tests(outcomes: Outcomes, lines: Iterable[str]) -> None:
    """Name each, so that an old failure cannot hide one that no longer compiles."""
    for previous, line in pairwise(chain([""], _as_text(lines))):
        compiled = re.fullmatch(r"\?   \t(\S+)\t\[no test files\]", line)
        heading = re.fullmatch(r"# (\S+)", previous)
        if compiled and compiled[1] not in outcomes.statuses:
            outcomes.add(compiled[1], "skipped")
        elif heading and heading[1] not in outcomes.messages and _COMPILER_ERROR.match(line):
            outcomes.statuses.pop(heading[1], None)
            outcomes.add(heading[1], "failed", line)
