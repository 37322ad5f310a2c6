"""Rust crates and workspaces."""

import re
import shutil
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from workspace_tool.change.testing.cache import remove
from workspace_tool.change.testing.ecosystems.base import Artifact, Ecosystem, Package, Site
from workspace_tool.change.testing.ecosystems.cargo_reports import read_tests
from workspace_tool.change.testing.ecosystems.common import (
    SABOTAGE_MESSAGE,
    write_in_snapshot,
)
from workspace_tool.change.testing.errors import CommandFailed, Incompatible, Untested
from workspace_tool.change.testing.outcomes import Outcomes
from workspace_tool.change.testing.shell import Command, Finished
from wsctl_manifests.packages.versions import rules_for

_COPY_SUFFIX = "-wsctl-"
_DEPENDENCY_TABLES = ("dependencies", "build-dependencies", "dev-dependencies")
_MISSING_FEATURE = re.compile(r"package `.+` depends on .+ does not have (that|these) features?")
_CONFLICT = re.compile(r" +previously selected package `(\S+) v([^ `]+)")
# Cargo silences the lints of a release, but not of a path, where `-D warnings` makes them errors.
_KEEP_WARNINGS = "#![warn(warnings)] "
# The compiler prints the note as a warning, so the log shows that this copy was compiled.
_EMPTY_CRATE = f"""{_KEEP_WARNINGS}
#[deprecated(note = "{SABOTAGE_MESSAGE}")]
fn removed() {{}}
#[allow(dead_code)]
fn caller() {{ removed() }}
"""

_Versions = dict[str, set[str | None]]
"""For each version at which a crate is wanted, its sources. None stands for a path."""


class Cargo(Ecosystem):
    """Patches each source of a crate with a snapshot that has the version in the lock file."""

    name = "cargo"
    project_files = ("Cargo.toml",)
    lock_files = ("Cargo.lock", "rust-toolchain*")
    programs = ("cargo", "rustc")
    links_source = True

    def test_command(self, project: Path) -> Command | None:
        """Any source file may hold tests, so there is always a command."""
        return ["cargo", "test", "--workspace", "--no-fail-fast"]

    def build(
        self,
        site: Site,
        packages: Sequence[Package],
        output: Path,
        *,
        variant: str,
        providers: Sequence[Artifact],
    ) -> list[Artifact]:
        """Note each crate's version. It is compiled with the dependant's features."""
        return [Artifact(each, _version(site.tree, site.tree / each.place)) for each in packages]

    def install(self, site: Site, unreleased: Sequence[Artifact]) -> None:
        """Bring the lock file up to date, and download what it lists."""
        if unreleased:
            self.link(site, unreleased)
        if site.settings.install:
            site.shell.check(site.settings.install, site.repo, self.variables(site, ()))
        site.shell.check(_fetch_command(site), site.project, _variables(site))

    def normalize(self, name: str) -> str:
        """Compare names as the registry does."""
        return name.lower().replace("_", "-")

    def link(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """Cargo only warns of a patch that has another version than the one that it wants."""
        members = _metadata(site, "--no-deps")
        patches: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
        for artifact in artifacts:
            _drop_ranges_on_paths(site, artifact)
            _keep_warnings(site, site.tree / artifact.package.place)
        for artifact in artifacts:
            name, folder = artifact.package.name, site.tree / artifact.package.place
            wanted = _wanted_versions(site, artifact, members)
            for number, (version, sources) in enumerate(wanted.items()):
                # A build can hold several major versions of a crate, and each needs a folder.
                copy = (
                    folder.with_name(f"{folder.name}{_COPY_SUFFIX}{number}") if number else folder
                )
                if number:
                    remove(copy)
                    shutil.copytree(folder, copy, True, shutil.ignore_patterns(".git"))
                _set_version(site, copy, version)
                for source in map(_patch_key, filter(None, sources)):
                    key = f"{name}{_COPY_SUFFIX}{number}" if number else _alias(site, source, name)
                    patches[source][key] = {"path": str(copy), "package": name}
        _add_patches(site, patches)
        _update_lock_file(site)

    def prove(self, site: Site, artifacts: Sequence[Artifact]) -> None:
        """`cargo metadata` has the folders. The lock file also covers features that are off."""
        # The lock file comes first: it shows a run without the patch, until Cargo runs again.
        for name in (artifact.package.name for artifact in artifacts):
            for version, source in _locked(site, name):
                if source:
                    raise Untested(f"Cargo still takes {name} {version} from {source}")
        crates = _resolved_crates(site)
        for artifact in artifacts:
            name, folder = artifact.package.name, (site.tree / artifact.package.place).resolve()
            for crate in (crate for crate in crates if crate.name == name):
                found = str(Path(crate.manifest_path).parent.resolve())
                if found != str(folder) and not found.startswith(f"{folder}{_COPY_SUFFIX}"):
                    raise Untested(f"Cargo takes {name} from {found}, not from the working copy")

    def variables(self, site: Site, artifacts: Sequence[Artifact]) -> Mapping[str, str]:
        """Keep compiled crates between runs, and out of any folder that the user's builds share."""
        return _variables(site)

    def read_outcomes(self, site: Site, run: Finished) -> Outcomes:
        """Read what Rust's own test harness prints."""
        return read_tests(run)

    def loaded(self, site: Site, artifacts: Sequence[Artifact]) -> list[Artifact]:
        """Cargo compiles a crate even if no code names it, so only `sabotage` can tell."""
        return []

    def sabotage(self, site: Site, artifacts: Sequence[Artifact]) -> bool:
        """Empty each crate. Code that uses one then stops the build before any test runs."""
        names = {artifact.package.name for artifact in artifacts}
        for crate in _resolved_crates(site):
            for target in crate.targets if crate.name in names else ():
                if target.kind[0].endswith(("lib", "proc-macro")):
                    write_in_snapshot(site, Path(target.src_path), _EMPTY_CRATE.encode())
        return True


class _Requirement(Struct):
    name: str
    req: str
    source: str | None


class _Target(Struct):
    kind: list[str]
    src_path: str


class _Crate(Struct):
    name: str
    manifest_path: str
    dependencies: list[_Requirement]
    targets: list[_Target]


class _Metadata(Struct):
    packages: list[_Crate]


def _variables(site: Site) -> dict[str, str]:
    return {
        "CARGO_TARGET_DIR": str(site.scratch / "target"),
        "CARGO_BUILD_BUILD_DIR": str(site.scratch / "target"),
        "CARGO_INSTALL_ROOT": str(site.scratch),
    }


def _metadata(site: Site, *options: str) -> list[_Crate]:
    command = ["cargo", "metadata", "--format-version=1", *options]
    output = site.shell.capture(command, site.project, _variables(site))
    return msgspec.json.decode(output, type=_Metadata).packages


def _for_this_platform(site: Site, option: str) -> list[str]:
    """Return the option that keeps Cargo from downloading the crates of other platforms."""
    about = site.shell.capture(["cargo", "-vV"], site.project, {}).decode()
    return [f"{option}={host}" for host in re.findall(r"(?m)^host: (\S+)", about)]


def _resolved_crates(site: Site) -> list[_Crate]:
    return _metadata(site, *_for_this_platform(site, "--filter-platform"))


def _fetch_command(site: Site) -> list[str]:
    return ["cargo", "fetch", *_for_this_platform(site, "--target")]


def _update_lock_file(site: Site) -> None:
    """Raise `Incompatible` if no lock file can satisfy both the dependant and the linked crates."""
    run = site.shell.run(_fetch_command(site), site.project, _variables(site))
    conflict = _first_match(_CONFLICT, run)
    if conflict:  # The working copy may only need a later version than the one that is locked.
        command = ["cargo", "update", "--package", f"{conflict[1]}@{conflict[2]}"]
        run = site.shell.run(command, site.project, _variables(site))
        conflict = _first_match(_CONFLICT, run)
    if not run.exit_code:
        return
    missing_feature = _first_match(_MISSING_FEATURE, run)
    if missing_feature:
        raise Incompatible(missing_feature[0])
    if conflict:
        raise Incompatible(f"no version of {conflict[1]} suits every crate that needs it")
    raise CommandFailed(run.cause())


def _first_match(pattern: re.Pattern[str], run: Finished) -> re.Match[str] | None:
    return next(filter(None, map(pattern.search, run.lines())), None)


def _locked(site: Site, name: str) -> list[tuple[str, str | None]]:
    """Return the version and the source of each copy of a crate in the lock file."""
    crates = _read_toml(site.project / "Cargo.lock").get("package", [])
    return [(each["version"], each.get("source")) for each in crates if each["name"] == name]


def _wanted_versions(site: Site, artifact: Artifact, members: list[_Crate]) -> _Versions:
    """Return the versions to stand in for. The first is for the crate's own folder."""
    name = artifact.package.name
    wanted: _Versions = defaultdict(set)
    for version, source in _locked(site, name):
        wanted[version].add(source)
    # The lock file may be missing, or may predate a range that asks for the next release.
    for requirement in (each for crate in members for each in crate.dependencies):
        if requirement.name == name:
            lowest = ".".join([*re.findall(r"\d+", requirement.req.split(",")[0]), *"000"][:3])
            candidates = [*reversed(wanted), artifact.version]
            rules = rules_for("cargo")
            admitted = (each for each in candidates if rules.may_admit(requirement.req, each))
            wanted[next(admitted, lowest)].add(requirement.source)
    if not wanted:  # Only another crate asks for it, and there is no lock file to say how.
        wanted[artifact.version].add("crates-io")
    newest_first = reversed(wanted.items())
    return dict(sorted(newest_first, key=lambda pair: None not in pair[1]))


def _patch_key(source: str) -> str:
    """Return the name under `[patch]` for a source in a lock file."""
    url = re.sub(r"^(registry|git)\+|[?#].*", "", source)
    return "crates-io" if url.endswith("/rust-lang/crates.io-index") else url


def _alias(site: Site, source: str, name: str) -> str:
    """Return the key under which the dependant patches a crate. Only that key overrides it."""
    for file in (_config_file(site), site.project / "Cargo.toml"):
        for key, patch in _read_toml(file).get("patch", {}).get(source, {}).items():
            if isinstance(patch, dict) and patch.get("package") == name:
                return str(key)
    return name


def _workspace_manifest(tree: Path, folder: Path) -> Path:
    files = [each / "Cargo.toml" for each in (folder, *folder.parents) if each.is_relative_to(tree)]
    return next((file for file in files if "workspace" in _read_toml(file)), files[0])


def _version(tree: Path, folder: Path) -> str:
    version = _read_toml(folder / "Cargo.toml").get("package", {}).get("version", "0.0.0")
    if isinstance(version, dict):
        workspace = _read_toml(_workspace_manifest(tree, folder)).get("workspace", {})
        version = workspace.get("package", {}).get("version", "0.0.0")
    return str(version)


def _drop_ranges_on_paths(site: Site, artifact: Artifact) -> None:
    """Let the crates of one repo accept each other under the versions that linking gives them."""
    folder = site.tree / artifact.package.place
    for file in {folder / "Cargo.toml", _workspace_manifest(site.tree, folder)}:
        manifest = _read_toml(file)
        sections = [manifest, manifest.get("workspace", {}), *manifest.get("target", {}).values()]
        for table in (each.get(name, {}) for each in sections for name in _DEPENDENCY_TABLES):
            for details in table.values():
                if isinstance(details, dict) and "path" in details:
                    details.pop("version", None)
        _write_toml(site, file, manifest)


def _keep_warnings(site: Site, folder: Path) -> None:
    """Make a crate's lints mere warnings, since no lint stops a release. No line moves."""
    manifest = _read_toml(folder / "Cargo.toml")
    manifest.pop("lints", None)
    _write_toml(site, folder / "Cargo.toml", manifest)
    file = folder / manifest.get("lib", {}).get("path", "src/lib.rs")
    if file.is_file():
        code = file.read_bytes().removeprefix(BOM_UTF8).removeprefix(_KEEP_WARNINGS.encode())
        code = re.sub(rb"(?m)^#!\[(deny|forbid)\(", b"#![warn(", code)
        write_in_snapshot(site, file, _KEEP_WARNINGS.encode() + code)


def _set_version(site: Site, folder: Path, version: str) -> None:
    manifest = _read_toml(folder / "Cargo.toml")
    manifest["package"]["version"] = version
    _write_toml(site, folder / "Cargo.toml", manifest)


def _config_file(site: Site) -> Path:
    folder = site.project / ".cargo"
    return folder / "config" if (folder / "config").is_file() else folder / "config.toml"


def _add_patches(site: Site, patches: Mapping[str, Mapping[str, object]]) -> None:
    """Put the patches in the snapshot's config. `--config` would not reach a script's Cargo."""
    file = _config_file(site)
    config = _read_toml(file)
    for source, crates in patches.items():
        config.setdefault("patch", {}).setdefault(source, {}).update(crates)
    _write_toml(site, file, config)


def _read_toml(file: Path) -> dict[str, Any]:
    """Read by content, for the lock file and the older config file have no `.toml` suffix."""
    import tomli

    try:
        return tomli.loads(file.read_text(encoding="utf-8-sig")) if file.exists() else {}
    except ValueError as error:
        raise Untested(f"{file.name} cannot be read: {error}") from None


def _write_toml(site: Site, file: Path, content: Mapping[str, Any]) -> None:
    import tomlkit

    write_in_snapshot(site, file, tomlkit.dumps(content).encode())
