"""Tell which packages of a monorepo a file can affect."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

from workspace_tool.change.import_maps import TSCONFIG_FILES, PathAliases
from workspace_tool.change.shipping.references import (
    SOURCE_ENDINGS,
    folders_above,
    named_paths,
    resolve,
)
from workspace_tool.change.shipping.snapshot import Snapshot
from wsctl_manifests.packages.files import PackageFile, PackageFiles
from wsctl_manifests.packages.scopes import SCOPES
from wsctl_manifests.repo.paths import is_within, real_path

ECOSYSTEMS = ("python", "npm", "cargo", "go", "jvm", "nuget", "ruby", "composer")
"""Those whose names mean a package. An image or a chart can hold any file of its repo."""

_LEAVE_OUT_NESTED_PACKAGES = ("go", "cargo", "jvm")
_BUILD_LOGIC = re.compile(r"(?:^|/)(?:buildSrc|build-logic|build-conventions|gradle)(?:/|$)")
_SETTINGS_ENDINGS = (".json", ".toml", ".xml", ".gradle", ".kts", "proj")


class Packages:
    """The packages of one checkout, each known by its folder, and what each is built from."""

    def __init__(self, folder: str) -> None:
        self._folder, self._top = folder, real_path(folder)
        self._files = PackageFiles([self._top], self._top, SCOPES, lambda _: False).files
        self._at: dict[str, list[PackageFile]] = defaultdict(list)
        self._by_name: dict[tuple[str, str], set[str]] = defaultdict(set)
        for file in self._files:
            home = self._relative(file.folder)
            if file.package.name and file.ecosystem in ECOSYSTEMS and not _BUILD_LOGIC.search(home):
                self._at[home].append(file)
                for name in (file.package.name, *file.package.names):
                    self._by_name[file.ecosystem, name].add(home)
        self._inputs = cache(self._find_inputs)

    def can_affect(self, path: str, ecosystem: str, name: str) -> bool:
        """Return whether a shipped file can be part of a package, or of what it depends on."""
        owner, homes = self._owner(path), self._by_name.get((ecosystem, name))
        if not owner or not homes or owner in homes:
            return True
        return any(owner in self._inputs(home) for home in homes)

    def _owner(self, path: str) -> str:
        """Return the folder of the innermost package that holds a path, or else ""."""
        return next((folder for folder in folders_above(path) if folder in self._at), "")

    def _find_inputs(self, home: str) -> set[str]:
        """Return the packages that one is built from. `dev` counts, because bundlers use it."""
        found = [home]
        for folder in found:
            found += set(self._direct_inputs(folder)).difference(found)
        return {*found, *(above for folder in found for above in folders_above(folder))}

    def _direct_inputs(self, home: str) -> Iterator[str]:
        ecosystems = {file.ecosystem for file in self._at.get(home, ())}
        for other, files in self._at.items():
            is_alike = any(file.ecosystem in ecosystems for file in files)
            is_nested = home in folders_above(other)
            if (
                is_nested and not (is_alike and ecosystems.issubset(_LEAVE_OUT_NESTED_PACKAGES))
            ) or (not is_alike and all(file.package.is_private for file in files)):
                yield other
        for file in self._files:
            owner = self._owner(self._relative(file.path))
            if owner == home and not file.is_sample:
                yield from self._at if file.error or file.package.problems else self._required(file)
            elif owner in folders_above(home) and not file.is_sample:
                # The root of a workspace can hold the private tools that build its members.
                yield from filter(self._is_private, self._required(file))
        yield from self._named_in_files.get(home, ())

    def _required(self, file: PackageFile) -> Iterator[str]:
        for wanted in file.package.requirements:
            if wanted.folder and is_within(wanted.folder, self._top):
                yield self._owner(self._relative(wanted.folder) + "/")
            for name in wanted.names:
                yield from self._by_name.get((file.ecosystem, name), ())

    def _is_private(self, home: str) -> bool:
        return any(file.package.is_private for file in self._at.get(home, ()))

    @cached_property
    def _named_in_files(self) -> dict[str, set[str]]:
        """For each package, the others that it imports or links to without requiring them."""
        files = Snapshot(self._folder)
        found: dict[str, set[str]] = defaultdict(set)
        readable = (*SOURCE_ENDINGS, *_SETTINGS_ENDINGS)
        paths = [p for p, entry in files.listing.items() if p.endswith(readable) or entry.is_link]
        aliases = PathAliases(files.read(p for p in paths if p.endswith(TSCONFIG_FILES)))
        tops = {path.partition("/")[0] for path in files.listing}
        for path, text in files.read(paths):
            home, folder = self._owner(path), path.rpartition("/")[0]
            for named in [text] if files.listing[path].is_link else set(named_paths(path, text)):
                if named.startswith(".."):
                    found[home] |= {self._owner(resolve(up, named) + "/") for up in (folder, home)}
                elif path.endswith(SOURCE_ENDINGS):
                    found[home].update(self._imported(path, named))
                    targets = (
                        to for to in aliases.targets(path, named) if to.split("/")[0] in tops
                    )
                    found[home] |= {self._owner(f"{target}/") for target in targets}
        return found

    def _imported(self, path: str, module: str) -> Iterator[str]:
        if path.endswith(".py"):
            yield from self._by_name.get(("python", module.lower().replace("_", "-")), ())
            return
        ecosystem = "go" if path.endswith(".go") else "npm"
        names = (name for name in folders_above(module + "/") if (ecosystem, name) in self._by_name)
        yield from self._by_name.get((ecosystem, next(names, "")), ())

    def _relative(self, path: str) -> str:
        return resolve("", Path(path).relative_to(self._top).as_posix())
