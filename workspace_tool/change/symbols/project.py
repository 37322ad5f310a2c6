"""The outlines of one side of one repo, in one language, indexed by module."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from workspace_tool.change.symbols.cache import OutlineCache
from workspace_tool.change.symbols.files import MAX_READ_BYTES, Files
from workspace_tool.change.symbols.language import Language, Place
from workspace_tool.change.symbols.outline import Definition, Outline
from wsctl_manifests.base.text import decode

MAX_SOURCE_BYTES = 2 * 2**20
_MINIFIED_LINE_BYTES = 1000
_MINIFIED_FILE_BYTES = 20_000
_WORD = re.compile(r"\w+")


class Declared(NamedTuple):
    """A definition, and the file that has it."""

    path: str
    definition: Definition


class Project:
    """The given files of a repo. Those that are not in the cache are parsed."""

    def __init__(
        self, language: Language, files: Files, paths: Sequence[str], cache: OutlineCache
    ) -> None:
        self.language = language
        self.files = files
        self.outlines = _read_outlines(language, files, paths, cache)
        self.layout = language.layout(files, self.outlines)
        self.modules = {path: self.layout.module_of(path) for path in self.outlines}
        self.members: dict[Place, dict[str, list[Declared]]] = defaultdict(dict)
        self.extensions: list[Declared] = []
        """The members that are declared apart from their owner."""
        self.package_names: dict[str, str] = {}
        for path, outline in self.outlines.items():
            self._index(path, outline)

    def _index(self, path: str, outline: Outline) -> None:
        self.package_names.setdefault(self.modules[path], outline.package)
        for definition in outline.definitions:
            declared = Declared(path, definition)
            if definition.owner is not None:
                self.extensions.append(declared)
                continue
            module = file_scope(path) if definition.visibility == "file" else self.modules[path]
            owner, _, name = definition.name.rpartition(".")
            self.members[Place(module, owner)].setdefault(name, []).append(declared)

    def first_file_of(self, module: str) -> str:
        """Return a file of a module, or of one of its submodules."""
        paths = (path for path, each in self.modules.items() if each == module)
        below = (path for path, each in self.modules.items() if each.startswith(module))
        return next(paths, None) or next(below, "")


def read_library(language: Language, files: Files, cache: OutlineCache) -> Project:
    """Read the files that other repos could import."""
    return Project(language, files, list(filter(language.exports, files.blobs)), cache)


def read_consumer(language: Language, files: Files, cache_folder: Path | None) -> Project:
    """Read every file in a language, with tests and examples."""
    cache = OutlineCache(cache_folder, files.folder, f"{language.name}-consumer")
    paths = [path for path in files.blobs if path.endswith(language.suffixes)]
    if language.vendor_folder:
        paths = [path for path in paths if language.vendor_folder not in path.split("/")]
    project = Project(language, files, paths, cache)
    cache.save()
    return project


def file_scope(path: str) -> str:
    """Return the key of the pseudo-module that holds the imports which only one file sees."""
    return f"\0{path}"


def words_in(text: str) -> list[str]:
    """Return the identifiers in some text."""
    return _WORD.findall(text)


def find_mentions(files: Files, paths: Sequence[str], words: Iterable[str]) -> dict[str, set[str]]:
    """Return which of the words each file has. A file that cannot be read may have them all."""
    wanted = set(words)
    mentions = {}
    for path, content in files.read(paths):
        if content is None:
            mentions[path] = wanted
        else:
            text = _as_utf8(content).decode(errors="replace")
            mentions[path] = wanted.intersection(match[0] for match in _WORD.finditer(text))
    return mentions


def _read_outlines(
    language: Language, files: Files, paths: Sequence[str], cache: OutlineCache
) -> dict[str, Outline]:
    names = {path: path.rpartition("/")[2] for path in paths}
    outlines = {}
    for path in paths:
        cached = cache.get(files.blobs[path] + names[path])
        if cached is not None:
            outlines[path] = cached
    for path, content in files.read([path for path in paths if path not in outlines]):
        if content is None:
            problem = f"it cannot be opened, or is larger than {MAX_READ_BYTES // 2**20} MiB"
            outlines[path] = Outline(problem=problem)
            continue
        outlines[path] = _outline(language, content, names[path])
        if files.is_as_listed(path, content):
            cache.put(files.blobs[path] + names[path], outlines[path])
    return {path: outlines[path] for path in paths}


def _outline(language: Language, content: bytes, file_name: str) -> Outline:
    if len(content) > MAX_SOURCE_BYTES:
        return Outline(problem=f"it is larger than the limit of {MAX_SOURCE_BYTES // 2**20} MiB")
    source = _as_utf8(content).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    line_bytes = len(source) / (source.count(b"\n") + 1)
    if len(source) > _MINIFIED_FILE_BYTES and line_bytes > _MINIFIED_LINE_BYTES:
        return Outline(problem="it is minified or generated, to judge by the length of its lines")
    return language.read(source, file_name)


def _as_utf8(content: bytes) -> bytes:
    try:
        return decode(content).encode()
    except UnicodeError:
        # In a legacy encoding, only comments and strings are likely to be beyond ASCII.
        return content.decode(errors="replace").encode()
