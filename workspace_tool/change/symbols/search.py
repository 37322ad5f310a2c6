"""Find the uses of one named symbol, whether or not it has changed."""

import re
from pathlib import Path

from workspace_tool.change.symbols import gaps
from workspace_tool.change.symbols.cache import OutlineCache
from workspace_tool.change.symbols.consumer import find_references
from workspace_tool.change.symbols.files import Files
from workspace_tool.change.symbols.guesses import TypeGuesser
from workspace_tool.change.symbols.languages import LANGUAGES
from workspace_tool.change.symbols.project import Project, read_consumer, read_library
from workspace_tool.change.symbols.resolver import Resolver, Symbol, Symbols
from workspace_tool.change.symbols.surface import walk_exports
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding

_SEPARATOR = re.compile(r"::|[./#]")


class SymbolSearch:
    """The symbols of a library whose qualified names end with `query`.

    It reads the working copy, and `base` too. Raise `BadInput` if git cannot list the files.
    """

    def __init__(
        self, library: str | Path, query: str, base: str | None = None, cache: Path | None = None
    ) -> None:
        self._query = _SEPARATOR.split(query.strip().removesuffix("()").removesuffix("!"))
        self._cache = cache
        self._matches: list[tuple[Project, dict[Symbol, str]]] = []
        self.short_name = self._query[-1]
        self.short_names: set[str] = set()
        """Those of every symbol, from which to suggest one."""
        self.findings: list[Finding] = []
        sides = [Files(library), *([Files(library, base)] if base else [])]
        for language in LANGUAGES:
            outlines = OutlineCache(cache, Path(library), language.name)
            for files in filter(language.is_offered_by, sides):
                self._search(read_library(language, files, outlines))
            outlines.save()
        self.findings = gaps.located(dict.fromkeys(self.findings), sides[0])

    def _search(self, library: Project) -> None:
        self.findings += gaps.defining(library, self.short_name)
        with gaps.reporting_long_chains(self.findings):
            matches = self._find_matches(Resolver(library))
            if matches:
                self._matches.append((library, matches))

    @property
    def names(self) -> list[str]:
        """The qualified names that match."""
        return sorted({name for _, matches in self._matches for name in matches.values()})

    def _find_matches(self, library: Resolver) -> dict[Symbol, str]:
        matches: dict[Symbol, str] = {}
        for export in walk_exports(library, library):
            self._match(library, export.name, export.here, matches)
        # What no entry point leads to can still be imported by its file's path.
        for place, members in library.library.members.items():
            declared = members.get(self._query[-1], [])
            if any(each.definition.visibility in ("public", "private") for each in declared):
                symbol = Symbol(True, *place).member(self._query[-1])
                qualified = library.library.layout.qualified_name(symbol.place)
                self._match(library, qualified, (symbol,), matches)
        return matches

    def _match(
        self, library: Resolver, name: str, symbols: Symbols, matches: dict[Symbol, str]
    ) -> None:
        words = _SEPARATOR.split(name)
        self.short_names.add(words[-1])
        if words[-len(self._query) :] != self._query:
            # `Child.method` may name a method that is listed under its base class.
            owner, member = self._query[:-1], self._query[-1]
            if not owner or words[-len(owner) :] != owner:
                return
            name, symbols = f"{name}.{member}", library.find_member(symbols, member)
        # A re-export is the same symbol. What `old = new` points to is not.
        for symbol in library.aliases_and_targets(symbols):
            if symbol in symbols or symbol.short_name == self._query[-1]:
                matches.setdefault(symbol, name)

    def find_uses(self, consumer: str | Path) -> tuple[list[tuple[str, int, str]], list[Finding]]:
        """Return the file, line and symbol of each use, and what could not be read."""
        try:
            return self._find_uses(Files(consumer))
        except BadInput as error:
            return [], [gaps.unlisted(error)]

    def _find_uses(self, files: Files) -> tuple[list[tuple[str, int, str]], list[Finding]]:
        uses: dict[tuple[str, int, str], str] = {}
        findings = gaps.without_shared_language(files, [each.language for each, _ in self._matches])
        for library, matches in self._matches:
            project = read_consumer(library.language, files, self._cache)
            findings += gaps.in_consumer(project, library, list(matches.values()))
            with gaps.reporting_long_chains(findings):
                resolver = Resolver(library, project, TypeGuesser(Resolver(library), project).guess)
                for path, line, origin in find_references(resolver, project):
                    first = origin.symbols[0]._replace(arguments=None)
                    for symbol in resolver.aliases_and_targets((first,)):
                        if symbol in matches:
                            # The two sides may know one symbol by different names.
                            uses.setdefault((path, line, symbol.short_name), matches[symbol])
                            break
        places = sorted((path, line, name) for (path, line, _), name in uses.items())
        return places, gaps.located(findings, files)
