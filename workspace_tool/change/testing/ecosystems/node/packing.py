"""Build and pack a library."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from workspace_tool.change.testing.ecosystems.base import Site
from workspace_tool.change.testing.ecosystems.node.installing import (
    manager_variables,
)
from workspace_tool.change.testing.ecosystems.node.project import (
    entry_points,
    find_manager,
    is_modern_yarn,
    read_manifest,
    read_scripts,
    write_manifest,
)
from workspace_tool.change.testing.errors import Untested

_BUILD_SCRIPTS = ("build", "compile", "prepublishOnly", "prepublish")


def needs_tools(site: Site, folder: Path) -> bool:
    """Return whether a package must be installed before it can be packed."""
    return (
        _has_build_script(folder) or folder != site.project or find_manager(site.project) != "npm"
    )


def _has_build_script(folder: Path) -> bool:
    return not {*_BUILD_SCRIPTS, "prepack", "prepare"}.isdisjoint(read_scripts(folder))


def run_build_scripts(site: Site, folders: Sequence[Path]) -> None:
    manager, env = find_manager(site.project), manager_variables(site)
    own = {
        folder: next((name for name in _BUILD_SCRIPTS if name in read_scripts(folder)), None)
        for folder in folders
    }
    if None in own.values() and site.project not in own and "build" in read_scripts(site.project):
        site.shell.check([manager, "run", "build"], site.project, env)
    for folder, script in own.items():
        is_run_by_packing = script and re.search(
            rf"\b{script}$", read_scripts(folder).get("prepack", "")
        )
        if script and not is_run_by_packing:
            site.shell.check([manager, "run", script], folder, env)


def pack(site: Site, folder: Path, output: Path) -> Path:
    """Pack with the project's own manager, which knows how to rewrite `workspace:` ranges."""
    output.mkdir(parents=True)
    manager = find_manager(site.project)
    if manager == "yarn" and is_modern_yarn(site.project):
        command = ["yarn", "pack", "--out", str(output / "package.tgz")]
    else:
        command = ["pnpm" if manager == "pnpm" else "npm", "pack", f"--pack-destination={output}"]
        # That setting guards against dependencies. Here it would skip the package's own build.
        command.append(f"--{'config.' if manager == 'pnpm' else ''}ignore-scripts=false")
    manifest = read_manifest(folder)
    if "version" not in manifest:  # A private package needs none until it is packed.
        write_manifest(folder, manifest | {"version": "0.0.0"})
    site.shell.check(command, folder, manager_variables(site))
    [tarball] = output.glob("*.tgz")
    return tarball


def require_entry_points(manifest: dict[str, Any], files: Iterable[str]) -> None:
    code = entry_points(manifest)
    endings = ("", ".js", ".json", ".node", "/index.js", "/index.json")
    candidates = {Path(target + end).as_posix() for target in code for end in endings}
    if code and candidates.isdisjoint(files):
        raise Untested(f"its tarball lacks its entry point, {code[0]}; set test.build there")
