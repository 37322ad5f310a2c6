"""Read a project's package.json: its manager, scripts, members and entry points."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from workspace_tool.change.testing.ecosystems.common import (
    overwrite,
    read_table,
)
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.outcomes import read_lines

Manager = Literal["npm", "pnpm", "yarn"]
LOCK_FILES: dict[str, Manager] = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "package-lock.json": "npm",
    "npm-shrinkwrap.json": "npm",
    "pnpm-workspace.yaml": "pnpm",
}
CODE_SUFFIXES = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".mts", ".cts", ".tsx")
_SCRIPT_CALL = re.compile(
    r"\b(?:npm|pnpm|yarn)(?: +run(?:-script)?)? +(?!run\b|lint|build)([\w:.-]+)"
)


def read_manifest(folder: Path) -> dict[str, Any]:
    return read_table(folder / "package.json")


def write_manifest(folder: Path, manifest: dict[str, Any]) -> None:
    """Keep the indentation, because a test script may begin with a check of formatting."""
    file = folder / "package.json"
    indent = re.search(rb'\n([ \t]+)"', file.read_bytes())
    text = json.dumps(manifest, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
    overwrite(file, f"{text}\n".encode())


def read_scripts(folder: Path) -> dict[str, str]:
    scripts = read_manifest(folder).get("scripts")
    entries = scripts.items() if isinstance(scripts, dict) else ()
    return {name: line for name, line in entries if isinstance(line, str)}


def expand_script(scripts: dict[str, str], name: str) -> str:
    """Return what running a script amounts to, with the other scripts that it calls put in."""
    pending = dict(scripts)

    def expand(name: str) -> str:
        lines = [pending.pop(each, "") for each in (f"pre{name}", name, f"post{name}")]
        return _SCRIPT_CALL.sub(
            lambda call: expand(call[1]) or call[0], " && ".join(filter(None, lines))
        )

    return expand(name)


def find_manager(project: Path) -> Manager:
    declared = str(read_manifest(project).get("packageManager", "")).partition("@")[0]
    for manager in LOCK_FILES.values():
        if manager == declared:
            return manager
    return next((found for name, found in LOCK_FILES.items() if (project / name).exists()), "npm")


def is_modern_yarn(project: Path) -> bool:
    declared = str(read_manifest(project).get("packageManager", ""))
    return (project / ".yarnrc.yml").exists() or bool(re.match(r"yarn@(?!1\.)", declared))


def read_pnpm_workspace(project: Path) -> dict[str, Any]:
    import yaml

    try:
        return dict(yaml.safe_load("\n".join(read_lines(project / "pnpm-workspace.yaml"))) or {})
    except (yaml.YAMLError, TypeError, ValueError):
        raise Untested("pnpm-workspace.yaml cannot be read") from None


def find_members(project: Path) -> list[Path]:
    """Return the folders of a workspace's other packages."""
    patterns = read_manifest(project).get("workspaces") or []
    if (project / "pnpm-workspace.yaml").exists():
        patterns = read_pnpm_workspace(project)
    if isinstance(patterns, dict):
        patterns = patterns.get("packages") or []
    inside = [p for p in map(str, patterns) if not p.startswith(("!", "/")) and ".." not in p]
    files = {file for pattern in inside for file in project.glob(f"{pattern}/package.json")}
    folders = {file.parent for file in files} - {project}
    return sorted(f for f in folders if "node_modules" not in f.relative_to(project).parts)


def entry_points(manifest: dict[str, Any]) -> list[str]:
    def targets(value: object) -> list[str]:
        if isinstance(value, dict):
            branches = [value["."]] if "." in value else value.values()
            return [target for branch in branches for target in targets(branch)]
        return [value] if isinstance(value, str) and value and "*" not in value else []

    wanted = targets(manifest.get("exports")) or targets(manifest.get("main"))
    return [target for target in wanted if not is_declaration(target)] or wanted


def is_declaration(name: str) -> bool:
    """Return whether a file holds only TypeScript's types."""
    return name.endswith((".d.ts", ".d.cts", ".d.mts"))


def loadable_files(package: Path) -> Iterator[str]:
    for parent, folders, files in os.walk(package):
        folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
        for name in sorted(files):
            if name[0] != "." and name.endswith((*CODE_SUFFIXES, ".json")):
                yield Path(parent, name).relative_to(package).as_posix()
