"""JavaScript and TypeScript projects that use npm, pnpm or Yarn."""

import json
import os
import re
import tarfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct

from workspace_tool.change.testing.cache import remove
from workspace_tool.change.testing.ecosystems.base import Artifact, Ecosystem, Package, Site
from workspace_tool.change.testing.ecosystems.common import (
    PROBES,
    SABOTAGE_MESSAGE,
    overwrite,
    read_table,
)
from workspace_tool.change.testing.ecosystems.npm_reports import read_reports
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.outcomes import Outcomes, read_lines
from workspace_tool.change.testing.shell import Command, Finished, hides_later_tests

Manager = Literal["npm", "pnpm", "yarn"]

_LOCK_FILES: dict[str, Manager] = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "pnpm-workspace.yaml": "pnpm",
}
_DEPENDENCY_TABLES = ("dependencies", "devDependencies", "optionalDependencies")
_INSTALL_RECORDS = (
    *(".package-lock.json", ".yarn-integrity", ".yarn-state.yml", ".pnpm/lock.yaml"),
    *(".pnpm-workspace-state.json", ".pnpm-workspace-state-v1.json"),
    *(".cache", ".vite"),  # Bundlers keep copies of packages here.
)
_SCRIPT_CALL = re.compile(
    r"\b(?:npm|pnpm|yarn)(?: +run(?:-script)?)? +(?!run\b|lint|build)([\w:.-]+)"
)
_BUILD_SCRIPTS = ("build", "compile", "prepublishOnly", "prepublish")
_BUILD_FOLDERS = ("dist", "build", "lib", "out", "cjs", "esm")
_CODE_SUFFIXES = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")


class Npm(Ecosystem):
    """Links a tarball. The proof is that every installed copy, under any name, equals it."""

    name = "npm"
    project_files = ("package.json",)
    lock_files = ("package.json", "*/package.json", "*/*/package.json", ".*rc", *_LOCK_FILES)
    programs = ("node", "npm", "pnpm", "yarn")
    kept_folders = ("node_modules",)

    def test_command(self, project: Path) -> Command | None:
        """Use the `test` script, unless it is the one that `npm init` writes."""
        manager, script = _manager(project), _scripts(project).get("test", "")
        if script and "no test specified" not in script:
            return [manager, "test"]
        if not any(_scripts(member).get("test") for member in _members(project)):
            return None
        if manager == "pnpm":
            return ["pnpm", "--recursive", "--no-bail", "test"]
        return ["npm", "test", "--workspaces", "--if-present"]

    def build_command(self, project: Path) -> Command | None:
        """The build may check types, or bundle the library into what the tests load."""
        return [_manager(project), "run", "build"] if "build" in _scripts(project) else None

    def build(
        self,
        site: Site,
        packages: Sequence[Package],
        output: Path,
        *,
        variant: str,
        providers: Sequence[Artifact],
    ) -> list[Artifact]:
        """Run each package's build script, since packing alone would ship a stale `dist/`."""
        folders = [site.tree / package.place for package in packages]
        if site.settings.build or any(_needs_tools(site, folder) for folder in folders):
            # Linking also brings kept `node_modules` up to date, and is an install in itself.
            if providers:
                self.link(site, providers)
            else:
                self.install(site, ())
        if site.settings.build:
            site.shell.check(site.settings.build, site.repo, self.variables(site, ()))
        else:
            _run_build_scripts(site, folders)
        artifacts = []
        for number, (package, folder) in enumerate(zip(packages, folders, strict=True)):
            tarball = _pack(site, folder, output / str(number))
            files = dict(_tarball_files(tarball))
            manifest = json.loads(files["package.json"])
            _require_entry_points(manifest, files)
            if not _is_built_here(site, folder):
                _refuse_committed_build(manifest, folder)
            artifacts.append(Artifact(package, str(manifest.get("version", "")), str(tarball)))
        return artifacts

    def install(self, site: Site, unreleased: Sequence[Artifact]) -> None:
        """Install from the lock file. One that is out of date is updated, in the snapshot."""
        if unreleased:
            _point_at_tarballs(site, unreleased)
        if site.settings.install:
            _move_global_folder(site)
            site.shell.check(site.settings.install, site.repo, self.variables(site, ()))
        else:
            _install(site)

    def inventory(self, site: Site) -> dict[str, str]:
        """List the versions of each package. There may be several."""
        versions: dict[str, set[str]] = {}
        for _, name, version in _installed(site):
            versions.setdefault(name, set()).add(version)
        return {name: " ".join(sorted(found)) for name, found in versions.items()}

    def link(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Set both the direct dependency and the override, since each alone leaves copies."""
        _point_at_tarballs(site, artifacts)
        # A manager trusts its records, and would keep a copy that a test has changed.
        for artifact in artifacts:
            for copy in _copies(site, artifact):
                if "node_modules" in copy.parts[len(site.repo.parts) :]:
                    remove(copy)
        for record in _INSTALL_RECORDS:
            remove(site.project / "node_modules" / record)
        if _manager(site.project) == "npm":
            _forget_locked_copies(site, artifacts)
        _install(site, ignores_ranges=True)

    def prove(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Compare every installed copy, and every other copy that was loaded, with the tarball."""
        installed, loaded = list(_installed(site)), _loaded_packages(site)
        for artifact in artifacts:
            name = artifact.package.name
            copies = {folder for folder, found, _ in installed if found == name}
            copies.update(folder for folder, found in loaded.items() if found == name)
            for copy, path in _differences(site, Path(artifact.file), sorted(copies)):
                place = Path(os.path.relpath(copy, site.repo)).as_posix()
                raise Untested(f"{place} is not the working copy of {name}: {path} differs")

    def variables(self, site: Site, artifacts: Sequence[Artifact]) -> Mapping[str, str]:
        """Put the project's programs on PATH."""
        path = os.pathsep.join([str(site.project / "node_modules/.bin"), site.shell.env["PATH"]])
        return _manager_variables(site) | {"PATH": path}

    def probe_variables(self, site: Site) -> Mapping[str, str]:
        """Load the probe into every process."""
        return {
            "NODE_OPTIONS": f"--require {json.dumps(str(PROBES / 'node.cjs'), ensure_ascii=False)}",
            "WSCTL_PROBE_REPORTS": str(site.reports),
            "WSCTL_PROBE_TREE": str(site.tree),
            "WSCTL_PROBE_RUNNER": "",
        }

    def read_outcomes(self, site: Site, run: Finished) -> Outcomes:
        """Read the runner's report. A failure may have kept a second runner from starting."""
        outcomes = read_reports(site, run)
        if run.exit_code:
            folders = (site.project, *_members(site.project))
            lines = (_expand_script(_scripts(folder), "test") for folder in folders)
            outcomes.stopped_early |= any(map(hides_later_tests, lines))
        return outcomes

    def loaded(self, site: Site, artifacts: Sequence[Artifact]) -> list[Artifact]:
        """The probe sees `require`, but not ES modules, Jest or a bundler."""
        names = set(_loaded_packages(site).values())
        return [artifact for artifact in artifacts if artifact.package.name in names]

    def sabotage(self, site: Site, artifacts: Sequence[Artifact]) -> bool:
        """Make each file throw first. Its exports stay, so that a bundler still takes it."""
        failure = f"throw new Error({json.dumps(SABOTAGE_MESSAGE)});\n".encode()
        remove(site.project / "node_modules/.vite")
        for artifact in artifacts:
            copies = _copies(site, artifact)
            for path, content in _tarball_files(Path(artifact.file)):
                if path.endswith(_CODE_SUFFIXES) and not re.search(r"\.d\.[cm]?ts$", path):
                    start = content.find(b"\n") + 1 if content.startswith(b"#!") else 0
                    for copy in copies:
                        overwrite(copy / path, content[:start] + failure + content[start:])
        return True


def _manifest(folder: Path) -> dict[str, Any]:
    return read_table(folder / "package.json")


def _scripts(folder: Path) -> dict[str, str]:
    scripts = _manifest(folder).get("scripts")
    entries = scripts.items() if isinstance(scripts, dict) else ()
    return {name: line for name, line in entries if isinstance(line, str)}


def _expand_script(scripts: dict[str, str], name: str) -> str:
    """Return what running a script amounts to, with the other scripts that it calls put in."""
    pending = dict(scripts)

    def expand(name: str) -> str:
        lines = [pending.pop(each, "") for each in (f"pre{name}", name, f"post{name}")]
        return _SCRIPT_CALL.sub(
            lambda call: expand(call[1]) or call[0], " && ".join(filter(None, lines))
        )

    return expand(name)


def _manager(project: Path) -> Manager:
    declared = str(_manifest(project).get("packageManager", "")).partition("@")[0]
    for manager in _LOCK_FILES.values():
        if manager == declared:
            return manager
    return next((found for name, found in _LOCK_FILES.items() if (project / name).exists()), "npm")


def _is_modern_yarn(project: Path) -> bool:
    declared = str(_manifest(project).get("packageManager", ""))
    return (project / ".yarnrc.yml").exists() or bool(re.match(r"yarn@(?!1\.)", declared))


def _read_pnpm_workspace(project: Path) -> dict[str, Any]:
    import yaml

    try:
        return dict(yaml.safe_load("\n".join(read_lines(project / "pnpm-workspace.yaml"))) or {})
    except (yaml.YAMLError, TypeError, ValueError):
        raise Untested("pnpm-workspace.yaml cannot be read") from None


def _members(project: Path) -> list[Path]:
    """Return the folders of a workspace's other packages."""
    patterns = _manifest(project).get("workspaces") or []
    if (project / "pnpm-workspace.yaml").exists():
        patterns = _read_pnpm_workspace(project)
    if isinstance(patterns, dict):
        patterns = patterns.get("packages") or []
    inside = [p for p in map(str, patterns) if not p.startswith(("!", "/")) and ".." not in p]
    files = {file for pattern in inside for file in project.glob(f"{pattern}/package.json")}
    folders = {file.parent for file in files} - {project}
    return sorted(f for f in folders if "node_modules" not in f.relative_to(project).parts)


def _manager_variables(site: Site) -> dict[str, str]:
    variables = {
        "npm_config_audit": "false",
        "npm_config_fund": "false",
        "npm_config_update_notifier": "false",
    }
    if (site.scratch / "globalconfig").exists():
        moved = {
            "npm_config_prefix": str(site.scratch / "global"),
            "npm_config_globalconfig": (site.scratch / "globalconfig").read_text(encoding="utf-8"),
        }
        # npm reads these names in either case.
        variables |= moved | {n: moved[n.lower()] for n in site.shell.env if n.lower() in moved}
    if _manager(site.project) == "yarn":
        # Yarn files a tarball in its cache under the package's name and version.
        variables["YARN_CACHE_FOLDER"] = str(site.scratch / "yarn")
    if _manager(site.project) == "yarn" and _is_modern_yarn(site.project):
        variables["YARN_NODE_LINKER"] = "node-modules"  # The proof needs files to compare.
        variables["YARN_ENABLE_GLOBAL_CACHE"] = "false"
        variables["YARN_ENABLE_MIRROR"] = "false"
        variables["YARN_ENABLE_IMMUTABLE_INSTALLS"] = "false"
    return variables


def _move_global_folder(site: Site) -> None:
    """Have what a script installs with `npm link` or `--global` go to the cache.

    npm looks for its global settings there too, and they may name the user's registry. So this
    records where they really are.
    """
    if not (site.scratch / "globalconfig").exists():
        (site.scratch / "global/lib").mkdir(parents=True, exist_ok=True)
        command = ["npm", "config", "get", "globalconfig"]
        lines = site.shell.run(command, site.scratch).lines() if site.shell.has("npm") else ()
        file = next((line for line in lines if Path(line).is_absolute()), "")
        (site.scratch / "globalconfig").write_text(file, encoding="utf-8")


def _install(site: Site, *, ignores_ranges: bool = False) -> None:
    _move_global_folder(site)
    manager = _manager(site.project)
    if manager == "npm":
        options = ["--prefer-offline", "--force"] if ignores_ranges else []
    elif manager == "pnpm":
        options = ["--no-frozen-lockfile", "--config.strict-peer-dependencies=false"]
        options += ["--prefer-offline"] if ignores_ranges else []
    else:
        options = [] if _is_modern_yarn(site.project) else ["--non-interactive", "--ignore-engines"]
    site.shell.check([manager, "install", *options], site.project, _manager_variables(site))


def _point_at_tarballs(site: Site, artifacts: Sequence[Artifact]) -> None:
    """Edit the snapshot's package files. An alias escapes an override, so it gets its own."""
    specs = {each.package.name: f"file:{Path(each.file).as_posix()}" for each in artifacts}
    aliases = {
        _installed_as(folder): specs[name] for folder, name, _ in _installed(site) if name in specs
    }
    for folder in (site.project, *_members(site.project)):
        manifest = _manifest(folder)
        for table in (manifest.get(key) or {} for key in _DEPENDENCY_TABLES):
            for key, spec in table.items():
                alias = re.match(r"npm:(@?[^@]+)", str(spec))
                table[key] = specs.get(alias[1] if alias else key) or aliases.get(key, spec)
        if folder == site.project:
            _add_overrides(site, manifest, aliases | specs)
        if manifest != _manifest(folder):
            _write_manifest(folder, manifest)


def _add_overrides(site: Site, manifest: dict[str, Any], specs: dict[str, str]) -> None:
    def others(table: dict[str, Any] | None) -> dict[str, Any]:
        """Drop the project's own rules for these packages, as in `a>lib`, `**/lib` or `lib@1`."""
        names = "|".join(map(re.escape, specs))
        return {
            key: others(value) if isinstance(value, dict) else value
            for key, value in (table or {}).items()
            if not re.fullmatch(rf"(.*>|(.*/)?[^@/][^/]*/)?({names})(@[^/]*)?", key)
        }

    manager = _manager(site.project)
    if manager == "npm":
        manifest["overrides"] = others(manifest.get("overrides")) | specs
    elif manager == "yarn":
        manifest["resolutions"] = others(manifest.get("resolutions")) | specs
    else:
        # Which of the two files pnpm reads depends on its version, so both get the same.
        workspace, own = _read_pnpm_workspace(site.project), manifest.setdefault("pnpm", {})
        for key, added in (("overrides", specs), ("patchedDependencies", {})):
            merged = others(own.get(key)) | others(workspace.get(key)) | added
            own[key] = workspace[key] = merged
        workspace.setdefault("packages", ["."])
        file = site.project / "pnpm-workspace.yaml"
        file.unlink(missing_ok=True)
        file.write_text(json.dumps(workspace, indent=2, default=str) + "\n", encoding="utf-8")


def _write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    """Keep the indentation, because a test script may begin with a check of formatting."""
    file = folder / "package.json"
    indent = re.search(rb'\n([ \t]+)"', file.read_bytes())
    text = json.dumps(manifest, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
    overwrite(file, f"{text}\n".encode())


def _forget_locked_copies(site: Site, artifacts: Sequence[Artifact]) -> None:
    """npm applies a new override only to what its lock file does not have yet."""
    names = {artifact.package.name for artifact in artifacts}
    for file in (site.project / "package-lock.json", site.project / "npm-shrinkwrap.json"):
        if file.exists():
            lock = json.loads(file.read_bytes())
            packages = lock.get("packages", {})
            for path, entry in list(packages.items()):
                _, is_installed, name = path.rpartition("node_modules/")
                if is_installed and entry.get("name", name) in names:
                    del packages[path]
            overwrite(file, json.dumps(lock, indent=2).encode() + b"\n")


def _needs_tools(site: Site, folder: Path) -> bool:
    """Return whether a package must be installed before it can be packed."""
    return _has_build_script(folder) or folder != site.project or _manager(site.project) != "npm"


def _has_build_script(folder: Path) -> bool:
    return not {*_BUILD_SCRIPTS, "prepack", "prepare"}.isdisjoint(_scripts(folder))


def _is_built_here(site: Site, folder: Path) -> bool:
    has_script = _has_build_script(folder) or "build" in _scripts(site.project)
    return has_script or bool(site.settings.build)


def _run_build_scripts(site: Site, folders: Sequence[Path]) -> None:
    manager, env = _manager(site.project), _manager_variables(site)
    own = {
        folder: next((name for name in _BUILD_SCRIPTS if name in _scripts(folder)), None)
        for folder in folders
    }
    if None in own.values() and site.project not in own and "build" in _scripts(site.project):
        site.shell.check([manager, "run", "build"], site.project, env)
    for folder, script in own.items():
        is_run_by_packing = script and re.search(
            rf"\b{script}$", _scripts(folder).get("prepack", "")
        )
        if script and not is_run_by_packing:
            site.shell.check([manager, "run", script], folder, env)


def _pack(site: Site, folder: Path, output: Path) -> Path:
    """Pack with the project's own manager, which knows how to rewrite `workspace:` ranges."""
    output.mkdir(parents=True)
    manager = _manager(site.project)
    if manager == "yarn" and _is_modern_yarn(site.project):
        command = ["yarn", "pack", "--out", str(output / "package.tgz")]
    else:
        command = ["pnpm" if manager == "pnpm" else "npm", "pack", f"--pack-destination={output}"]
        # That setting guards against dependencies. Here it would skip the package's own build.
        command.append(f"--{'config.' if manager == 'pnpm' else ''}ignore-scripts=false")
    manifest = _manifest(folder)
    if "version" not in manifest:  # A private package needs none until it is packed.
        _write_manifest(folder, manifest | {"version": "0.0.0"})
    site.shell.check(command, folder, _manager_variables(site))
    [tarball] = output.glob("*.tgz")
    return tarball


def _tarball_files(tarball: Path) -> Iterator[tuple[str, bytes]]:
    with tarfile.open(tarball) as archive:
        for member in archive:
            content = archive.extractfile(member) if member.isfile() else None
            if content:
                yield member.name.partition("/")[2], content.read()


def _entry_points(manifest: dict[str, Any]) -> list[str]:
    def targets(value: object) -> list[str]:
        if isinstance(value, dict):
            branches = [value["."]] if "." in value else value.values()
            return [target for branch in branches for target in targets(branch)]
        return [value] if isinstance(value, str) and value and "*" not in value else []

    wanted = targets(manifest.get("exports")) or targets(manifest.get("main"))
    return [target for target in wanted if not re.search(r"\.d\.[cm]?ts$", target)] or wanted


def _refuse_committed_build(manifest: dict[str, Any], folder: Path) -> None:
    """Nothing built this package, so an entry point in `dist/` would lack the edits to `src/`."""
    entries = (Path(target).as_posix() for target in _entry_points(manifest))
    built = next((entry for entry in entries if entry.partition("/")[0] in _BUILD_FOLDERS), None)
    if built and any(path.endswith(_CODE_SUFFIXES) for path in _loadable_files(folder / "src")):
        raise Untested(f"no script builds {built} from src/; set test.build there")


def _require_entry_points(manifest: dict[str, Any], files: Iterable[str]) -> None:
    code = _entry_points(manifest)
    endings = ("", ".js", ".json", ".node", "/index.js", "/index.json")
    candidates = {Path(target + end).as_posix() for target in code for end in endings}
    if code and candidates.isdisjoint(files):
        raise Untested(f"its tarball lacks its entry point, {code[0]}; set test.build there")


def _differences(site: Site, tarball: Path, copies: list[Path]) -> Iterator[tuple[Path, str]]:
    """Yield each copy of a package with each file in which it differs from the tarball."""
    packed = set()
    for path, content in _tarball_files(tarball):
        packed.add(path)
        yield from ((copy, path) for copy in copies if not _is_same(copy / path, content))
    # If the change only deletes files, the release has all the tarball's files too.
    for copy in copies:
        if copy.is_relative_to(site.repo) and not _writes_files_when_installed(copy):
            yield from ((copy, path) for path in _loadable_files(copy) if path not in packed)


def _writes_files_when_installed(package: Path) -> bool:
    has_script = not {"preinstall", "install", "postinstall"}.isdisjoint(_scripts(package))
    return has_script or (package / "binding.gyp").exists()


def _loadable_files(package: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(package):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        for name in sorted(files):
            if name[0] != "." and name.endswith((*_CODE_SUFFIXES, ".json")):
                yield Path(parent, name).relative_to(package).as_posix()


def _is_same(file: Path, content: bytes) -> bool:
    # An installer renames or drops these, and may change the line ending after `#!`.
    if file.name in (".gitignore", ".npmignore"):
        return True
    found = file.read_bytes() if file.is_file() else None
    return found in (content, content.replace(b"\r\n", b"\n", 1))


class _Identity(Struct):
    name: str = ""
    version: str = ""


def _identify(folder: Path) -> _Identity:
    with suppress(OSError, msgspec.DecodeError):
        data = (folder / "package.json").read_bytes().removeprefix(b"\xef\xbb\xbf")
        return msgspec.json.decode(data, type=_Identity)
    return _Identity()


def _installed(site: Site) -> Iterator[tuple[Path, str, str]]:
    """Yield the folder, name and version of each package in any `node_modules` of the project."""
    pending = []
    for parent, folders, _ in os.walk(site.project):
        if "node_modules" in folders:
            pending.append(Path(parent, "node_modules"))
        folders[:] = [name for name in folders if name not in ("node_modules", ".git")]
    while pending:
        with suppress(FileNotFoundError, NotADirectoryError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                folder = Path(entry.path)
                if entry.name == ".pnpm":
                    pending += [*folder.glob("*/node_modules"), folder / "node_modules"]
                elif entry.name.startswith("@"):
                    pending.append(folder)
                elif not entry.name.startswith("."):
                    found = _identify(folder)
                    if found.name:
                        yield folder, found.name, found.version
                    if not entry.is_symlink():
                        pending.append(folder / "node_modules")


def _installed_as(folder: Path) -> str:
    is_scoped = folder.parent.name.startswith("@")
    return f"{folder.parent.name}/{folder.name}" if is_scoped else folder.name


def _copies(site: Site, artifact: Artifact) -> set[Path]:
    """Return the real folders of a package's installed copies, if they are in this repo."""
    found = {f.resolve() for f, name, _ in _installed(site) if name == artifact.package.name}
    return {folder for folder in found if folder.is_relative_to(site.repo)}


def _loaded_packages(site: Site) -> dict[Path, str]:
    """Return the name of each package from which the probe saw a file loaded, by its folder."""
    packages = {}
    for loaded in map(Path, set(read_lines(site.reports / "node-loads.txt"))):
        for folder in (loaded, *loaded.parents):
            name = _identify(folder).name
            if name:
                packages[folder] = name
            if name or folder == site.tree:
                break
    return packages
