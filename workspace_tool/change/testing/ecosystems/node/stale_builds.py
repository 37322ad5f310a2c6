"""Keep a build that a library has committed from standing in for its edited sources.

Having a script proves nothing: `prepare` may only install git hooks, and `build` may make the docs.
So each file that could be such a build is dated far back, and the scripts must write it anew.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from workspace_tool.change.testing.ecosystems.node.project import (
    CODE_SUFFIXES,
    is_declaration,
    read_manifest,
)
from workspace_tool.change.testing.errors import Untested

_LONG_AGO = 500_000_000
_SOURCE_FOLDERS = ("src", "source")
_BUILD_FOLDERS = ("dist", "build", "out", "cjs", "esm", "umd")
_COMPILED_SUFFIXES = (".ts", ".mts", ".cts", ".tsx", ".coffee")
_NODE_CONDITIONS = (".", "node", "import", "require", "module-sync", "default")
_RELATIVE_IMPORT = re.compile(rb"""\b(?:require|import|from)[\s(]*["'`](\.[\w./@+ -]{0,200})""")


@contextmanager
def requiring_fresh_build(package: Path) -> Iterator[None]:
    """Raise `Untested` if, after the block, an entry point leads to a build from before it."""
    package = package.resolve()
    entries = _entry_files(package)
    for file in {file for entry in entries for file in _imported_files(package, entry)}:
        os.utime(file, (_LONG_AGO, _LONG_AGO))
    # webpack does not write a bundle that would stay the same.
    for entry in entries:
        is_bundle = entry.parent != package and not _RELATIVE_IMPORT.search(entry.read_bytes())
        if is_bundle and _find_stale_build(package, entry):
            entry.unlink()
    yield
    for entry in entries:
        stale = _find_stale_build(package, entry)
        if stale:
            built, source = (path.relative_to(package).as_posix() for path in stale)
            raise Untested(f"no script builds {built} from {source}; set test.build there")


def _find_stale_build(package: Path, entry: Path) -> tuple[Path, Path] | None:
    """Return an old file that the entry point needs, and a source that it seems to come from."""
    files = _imported_files(package, entry)
    old = [file for file in files if not file.exists() or file.stat().st_mtime == _LONG_AGO]
    for file in old:
        for source in (file.with_suffix(suffix) for suffix in _COMPILED_SUFFIXES):
            if file.suffix in (".js", ".cjs", ".mjs") and source.is_file():
                return file, source
    # An entry point that was written by hand leads to the sources, or to a new build of them.
    sources = _source_files(package, entry)
    if sources and old == files and set(sources).isdisjoint(files):
        return entry, min(sources, key=lambda source: (source.stem != entry.stem, source))
    return None


def _source_files(package: Path, entry: Path) -> list[Path]:
    """Return the code from which an entry point may have been built, going by the usual names."""
    found = [file for name in _SOURCE_FOLDERS for file in package.glob(f"{name}/**/*")]
    found += [
        package / f"{name}{end}" for name in ("index", "lib/index") for end in _COMPILED_SUFFIXES
    ]
    if entry.relative_to(package).parts[0] in _BUILD_FOLDERS:
        found += [*package.glob("lib/**/*"), package / "index.js", package / "index.mjs"]
    suffixes = (*CODE_SUFFIXES, *_COMPILED_SUFFIXES)
    code = [file for file in found if file.suffix in suffixes and not is_declaration(file.name)]
    return [file for file in code if file.is_file()]


def _entry_files(package: Path) -> list[Path]:
    """Return the files that Node.js may load for the package's name, or else its programs."""

    def targets(value: object) -> list[str]:
        if isinstance(value, dict):
            value = [value.get(condition) for condition in _NODE_CONDITIONS]
        if isinstance(value, list):
            return [target for branch in value for target in targets(branch)]
        return [value] if isinstance(value, str) else []

    def values(table: object) -> object:
        return list(table.values()) if isinstance(table, dict) else table

    manifest = read_manifest(package)
    if isinstance(manifest.get("publishConfig"), dict):  # pnpm and Yarn pack with these fields.
        manifest |= manifest["publishConfig"]
    exports, programs = manifest.get("exports"), manifest.get("bin")
    names = targets(exports) or targets(values(exports)) or targets(manifest.get("main"))
    files = {_resolve(package, package / name) for name in names or ["index"]}
    if files == {None} and not names:
        files = {_resolve(package, package / name) for name in targets(values(programs))}
    return sorted(filter(None, files))


def _imported_files(package: Path, entry: Path) -> list[Path]:
    """Return a file, and all the code of the package that it imports, directly or not."""
    files, seen = [entry], {entry}
    for file in files:
        for target in _RELATIVE_IMPORT.findall(file.read_bytes() if file.exists() else b""):
            found = _resolve(package, file.parent / target.decode())
            if found and found not in seen:
                files.append(found)
                seen.add(found)
    return files


def _resolve(package: Path, target: Path) -> Path | None:
    for ending in ("", *CODE_SUFFIXES, *(f"/index{suffix}" for suffix in CODE_SUFFIXES)):
        file = Path(f"{target}{ending}")
        is_code = file.suffix in ("", *CODE_SUFFIXES) and file.is_file()
        if is_code and file.resolve().is_relative_to(package):
            return file.resolve()
    return None
