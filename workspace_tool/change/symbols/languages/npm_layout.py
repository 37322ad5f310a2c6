"""How JavaScript and TypeScript files import each other, and what an npm package exposes."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

from workspace_tool.change.import_maps import TSCONFIG_FILES, PathAliases, files_under, mapped_files
from workspace_tool.change.symbols.files import Files, folders_above, table_at
from workspace_tool.change.symbols.language import EntryPoint, Place
from workspace_tool.change.symbols.outline import Outline
from wsctl_manifests.base.text import decode

EXPORTS = "exports"

_EXTENSIONS = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".d.ts")
_EXTENSION = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_SPECIFIER = re.compile(r"((?:@[^/]+/)?[^/]*)(.*)", re.DOTALL)
_BUILD_FOLDERS = {"dist", "build", "out"}
_SOURCE_FOLDERS = ("src", "source", "lib", "")
_ENTRY_KEYS = ("source", "main", "module", "types", "typings")
_TEST_FILE = re.compile(r"(^|/)(tests?|__tests__|fixtures|examples?)/|\.(test|spec)\.\w+$")


def is_importable(path: str) -> bool:
    """Return whether a file is neither a test nor an example, or is in a source folder."""
    match = _TEST_FILE.search(path)
    return match is None or (match[0].endswith("/") and "/src/" in f"/{path[: match.start() + 1]}")


class NpmLayout:
    """A module is a file."""

    def __init__(self, files: Files, outlines: Mapping[str, Outline]) -> None:
        self._files = outlines.keys()
        self._folder_name = files.folder.name
        self._manifests = files.read_tables("package.json", json.loads)
        self._aliases = PathAliases(
            (path, decode(content or b"", "replace"))
            for path, content in files.read(files.named(*TSCONFIG_FILES))
        )
        self._folders: dict[str, str] = {}
        for folder in sorted(self._manifests, key=len):
            name = self._manifests[folder].get("name")
            if isinstance(name, str) and is_importable(f"{folder}/"):
                self._folders.setdefault(name, folder)

    def module_of(self, path: str) -> str:
        return path

    def find_own(self, path: str, imported: str) -> list[Place]:
        if imported.startswith("."):
            target = posixpath.normpath(posixpath.join(posixpath.dirname(path), imported))
            target = "" if target == "." else target
            if target in self._manifests and self._find_file(target, as_folder=False) is None:
                return self._find_in_package(target, ".")
            return _places([self._find_file(target)])
        aliased = _places([*map(self._find_file, self._aliases.targets(path, imported))])
        if aliased:
            return aliased[:1]
        if imported.startswith("#"):
            folder = self._package_of(path)
            targets = mapped_files(table_at(self._manifests.get(folder), "imports"), imported)
            return _places([self._find_source(folder, target) for target in targets])
        if imported.startswith(("@/", "~/")):  # The usual aliases for a package's own source.
            return _places([self._find_source(self._package_of(path), imported[2:])])
        return self.find_exported(imported)

    def external_name(self, path: str, imported: str) -> str:
        if imported.startswith("."):
            return posixpath.normpath(posixpath.join(posixpath.dirname(path), imported))
        name, subpath = _split(imported)
        manifest = self._manifests.get(self._package_of(path))
        for section in ("dependencies", "devDependencies"):
            version = table_at(manifest, section).get(name)
            if isinstance(version, str) and version.startswith("npm:"):
                real_name = version.removeprefix("npm:")
                return real_name[:1] + real_name[1:].partition("@")[0] + subpath
        return imported

    def find_exported(self, imported: str) -> list[Place]:
        if imported.startswith("../"):
            _, is_inside, below = f"{imported}/".partition(f"/{self._folder_name}/")
            return self.find_own("", f"./{below}") if is_inside else []
        name, subpath = _split(imported)
        if name not in self._folders:
            return []
        return self._find_in_package(self._folders[name], f".{subpath}")

    def _find_in_package(self, folder: str, subpath: str) -> list[Place]:
        manifest = self._manifests[folder]
        exports = _export_map(manifest)
        if exports:
            targets = mapped_files(exports, subpath)
        elif subpath == ".":
            targets = [manifest[key] for key in _ENTRY_KEYS if isinstance(manifest.get(key), str)]
        elif self._is_published_as_it_is(folder, subpath):
            return _places([self._find_file(posixpath.normpath(posixpath.join(folder, subpath)))])
        else:
            targets = [subpath]
        found = _places([self._find_source(folder, target) for target in targets])
        if subpath == "." and (targets or not exports):
            # A bundle may have any name, and is nearly always built from the index.
            is_typed_only = all(place.module.endswith(".d.ts") for place in found)
            found += _places([self._find_source(folder, "index")]) if is_typed_only else []
        return sorted(set(found), key=lambda place: (".d." in place.module, found.index(place)))

    def _is_published_as_it_is(self, folder: str, subpath: str) -> bool:
        """Return whether a deep import names a file of the repo, and not one that is built."""
        top, is_nested, _ = subpath.removeprefix("./").partition("/")
        has_source = posixpath.join(folder, top) in self._source_folders
        return bool(is_nested) and has_source and top not in _BUILD_FOLDERS

    @cached_property
    def _source_folders(self) -> set[str]:
        return {folder for path in self._files for folder in folders_above(path)}

    def _find_source(self, folder: str, target: str) -> str | None:
        """Return a package's file, or if it is built, the file that it is built from."""
        names = posixpath.normpath(target).split("/")
        itself = self._find_file(posixpath.join(folder, *names))
        if itself is not None and names[0] not in _BUILD_FOLDERS:
            return itself
        names[-1] = names[-1].partition(".")[0]
        for start in range(1 if len(names) > 1 else 0, len(names)):
            for source_folder in _SOURCE_FOLDERS:
                source = self._find_file(posixpath.join(folder, source_folder, *names[start:]))
                if source is not None:
                    return source
        return itself

    def _find_file(self, target: str, *, as_folder: bool = True) -> str | None:
        stem = _EXTENSION.sub("", target)
        candidates = [target, *(stem + extension for extension in _EXTENSIONS)]
        if as_folder:
            candidates += [posixpath.join(target, f"index{each}") for each in _EXTENSIONS]
        return next((each for each in candidates if each in self._files), None)

    def _package_of(self, path: str) -> str:
        return next((folder for folder in folders_above(path) if folder in self._manifests), "")

    def entry_points(self) -> list[EntryPoint]:
        entries = []
        for name, folder in self._folders.items():
            manifest = self._manifests[folder]
            if folder and manifest.get("private"):
                continue  # It is a tool or a site beside the packages that are published.
            exports = _export_map(manifest)
            for subpath in self._subpaths(folder, exports) if exports else ["."]:
                places = self._find_in_package(folder, subpath)
                targets = mapped_files(exports, subpath) or [str(manifest.get("main"))]
                if places or any(_EXTENSION.search(target) for target in targets):
                    entries.append(EntryPoint(name + subpath[1:], places))
        return entries

    def _subpaths(self, folder: str, exports: dict[str, Any]) -> Iterator[str]:
        for key, conditions in exports.items():
            if "*" not in key:
                yield key
                continue
            for target in files_under(conditions)[:1]:
                # The files are in whichever folder the pattern's own is built from.
                below = target.partition("*")[0].split("/")[2:]
                for source_folder in (target.split("/")[1:2] or [""])[0], *_SOURCE_FOLDERS[:2]:
                    start = posixpath.join(folder, source_folder, *below)
                    for path in self._files:
                        if path.startswith(start.rstrip("*")):
                            stem = _EXTENSION.sub("", path.removeprefix(start).lstrip("/"))
                            yield key.replace("*", stem)

    def qualified_name(self, place: Place) -> str:
        folder = self._package_of(place.module)
        package = self._manifests.get(folder, {}).get("name", self._folder_name)
        module = _EXTENSION.sub("", place.module.removeprefix(folder).lstrip("/"))
        name = place.name.removeprefix(EXPORTS).lstrip(".")
        return ".".join(filter(None, [f"{package}/{module}", name]))


def _split(imported: str) -> tuple[str, str]:
    """Return the package and the rest of `@scope/name/rest`."""
    match = _SPECIFIER.fullmatch(imported)
    return (match[1], match[2]) if match else (imported, "")


def _places(paths: list[str | None]) -> list[Place]:
    return [Place(path, EXPORTS) for path in paths if path is not None]


def _export_map(manifest: dict[str, Any]) -> dict[str, Any]:
    exports = manifest.get("exports")
    if isinstance(exports, dict) and all(key.startswith(".") for key in exports):
        return exports
    return {".": exports} if exports else {}
