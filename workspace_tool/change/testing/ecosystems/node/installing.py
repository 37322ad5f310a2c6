"""Run a project's package manager, and make it install tarballs in place of releases."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from workspace_tool.change.testing.ecosystems.base import Artifact, Site
from workspace_tool.change.testing.ecosystems.common import (
    overwrite,
)
from workspace_tool.change.testing.ecosystems.node.copies import (
    installed_as,
    installed_packages,
)
from workspace_tool.change.testing.ecosystems.node.project import (
    find_manager,
    find_members,
    is_modern_yarn,
    read_manifest,
    read_pnpm_workspace,
    write_manifest,
)
from workspace_tool.change.testing.errors import CommandFailed, Incompatible

_DEPENDENCY_TABLES = ("dependencies", "devDependencies", "optionalDependencies")


def manager_variables(site: Site) -> dict[str, str]:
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
    if find_manager(site.project) == "yarn":
        # Yarn files a tarball in its cache under the package's name and version.
        variables["YARN_CACHE_FOLDER"] = str(site.scratch / "yarn")
    if find_manager(site.project) == "yarn" and is_modern_yarn(site.project):
        variables["YARN_NODE_LINKER"] = "node-modules"  # The proof needs files to compare.
        variables["YARN_ENABLE_GLOBAL_CACHE"] = "false"
        variables["YARN_ENABLE_MIRROR"] = "false"
        variables["YARN_ENABLE_IMMUTABLE_INSTALLS"] = "false"
    return variables


def move_global_folder(site: Site) -> None:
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


def run_install(site: Site) -> None:
    move_global_folder(site)
    site.shell.check(
        _install_command(site, is_linking=False), site.project, manager_variables(site)
    )


def install_tarballs(site: Site) -> None:
    """Install again, whatever the ranges say.

    That runs scripts such as `prepare`, which often compiles the project against the tarballs. If
    nothing but a script fails, it would fail with a release of them too.
    """
    move_global_folder(site)
    command, env = _install_command(site, is_linking=True), manager_variables(site)
    try:
        site.shell.check(command, site.project, env)
    except CommandFailed as error:
        option = "--mode=skip-build" if is_modern_yarn(site.project) else "--ignore-scripts"
        site.shell.check([*command, option], site.project, env)
        raise Incompatible(str(error)) from None


def _install_command(site: Site, *, is_linking: bool) -> list[str]:
    manager = find_manager(site.project)
    if manager == "npm":
        options = ["--prefer-offline", "--force"] if is_linking else []
    elif manager == "pnpm":
        options = ["--no-frozen-lockfile", "--config.strict-peer-dependencies=false"]
        options += ["--prefer-offline"] if is_linking else []
    else:
        options = [] if is_modern_yarn(site.project) else ["--non-interactive", "--ignore-engines"]
    return [manager, "install", *options]


def point_at_tarballs(site: Site, artifacts: Sequence[Artifact]) -> None:
    """Edit the snapshot's package files. An alias escapes an override, so it gets its own."""
    specs = {each.package.name: f"file:{Path(each.file).as_posix()}" for each in artifacts}
    aliases = {
        installed_as(folder): specs[name]
        for folder, name, _ in installed_packages(site)
        if name in specs
    }
    for folder in (site.project, *find_members(site.project)):
        manifest = read_manifest(folder)
        for table in (manifest.get(key) or {} for key in _DEPENDENCY_TABLES):
            for key, spec in table.items():
                alias = re.match(r"npm:(@?[^@]+)", str(spec))
                table[key] = specs.get(alias[1] if alias else key) or aliases.get(key, spec)
        if folder == site.project:
            _add_overrides(site, manifest, aliases | specs)
        if manifest != read_manifest(folder):
            write_manifest(folder, manifest)


def _add_overrides(site: Site, manifest: dict[str, Any], specs: dict[str, str]) -> None:
    def others(table: dict[str, Any] | None) -> dict[str, Any]:
        """Drop the project's own rules for these packages, as in `a>lib`, `**/lib` or `lib@1`."""
        names = "|".join(map(re.escape, specs))
        return {
            key: others(value) if isinstance(value, dict) else value
            for key, value in (table or {}).items()
            if not re.fullmatch(rf"(.*>|(.*/)?[^@/][^/]*/)?({names})(@[^/]*)?", key)
        }

    manager = find_manager(site.project)
    if manager == "npm":
        manifest["overrides"] = others(manifest.get("overrides")) | specs
    elif manager == "yarn":
        manifest["resolutions"] = others(manifest.get("resolutions")) | specs
    else:
        # Which of the two files pnpm reads depends on its version, so both get the same.
        workspace, own = read_pnpm_workspace(site.project), manifest.setdefault("pnpm", {})
        for key, added in (("overrides", specs), ("patchedDependencies", {})):
            merged = others(own.get(key)) | others(workspace.get(key)) | added
            own[key] = workspace[key] = merged
        workspace.setdefault("packages", ["."])
        file = site.project / "pnpm-workspace.yaml"
        file.unlink(missing_ok=True)
        file.write_text(json.dumps(workspace, indent=2, default=str) + "\n", encoding="utf-8")


def forget_locked_copies(site: Site, artifacts: Sequence[Artifact]) -> None:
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
