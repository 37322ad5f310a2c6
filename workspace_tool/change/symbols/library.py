"""Find the changed symbols of a library, and then their uses in any consumer."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

from workspace_tool.change.symbols import gaps
from workspace_tool.change.symbols.cache import OutlineCache
from workspace_tool.change.symbols.compare import (
    Difference,
    compare,
    final_declarations,
    largest_bump,
)
from workspace_tool.change.symbols.consumer import find_difference, find_references
from workspace_tool.change.symbols.files import Files
from workspace_tool.change.symbols.guesses import TypeGuesser
from workspace_tool.change.symbols.language import Language
from workspace_tool.change.symbols.languages import LANGUAGES
from workspace_tool.change.symbols.project import Project, read_consumer, read_library
from workspace_tool.change.symbols.resolver import Resolver, Symbol, Symbols
from workspace_tool.change.symbols.results import KINDS, Bump, ChangedSymbol, Kind, Reach, Use
from workspace_tool.change.symbols.surface import Export, is_namespace, walk_exports
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding


class ConsumerUses(Struct, frozen=True):
    """What a change reaches in one consumer. The findings have no `repo`."""

    reach: Reach
    uses: list[Use]
    bump: Bump
    """What these uses call for. It can exceed the library's own, if they are of private names."""
    findings: list[Finding]


@dataclass
class SymbolDiff:
    """How a library's working copy differs from its base. The findings have no `repo`."""

    symbols: list[ChangedSymbol]
    bump: Bump | None
    """None if a file that could not be read might call for more."""
    findings: list[Finding]
    _languages: list[Language]
    _comparisons: list["_Comparison"]
    _cache: Path | None

    def find_uses(self, consumer: str | Path) -> ConsumerUses:
        """Return the uses in any checkout of a consumer."""
        try:
            return self._find_uses(Files(consumer))
        except BadInput as error:
            return ConsumerUses("unknown", [], "patch", [gaps.unlisted(error)])

    def _find_uses(self, files: Files) -> ConsumerUses:
        found: list[tuple[Use, Bump]] = []
        findings: list[Finding] = []
        for comparison in self._comparisons:
            project = read_consumer(comparison.language, files, self._cache)
            with gaps.reporting_long_chains(findings):
                found += comparison.find_uses(project)
            findings += gaps.in_consumer(project, comparison.base.library, comparison.names())
        uses = sorted(
            {use for use, _ in found},
            key=lambda use: (use.file, use.line, KINDS.index(use.kind), use.symbol),
        )
        reach: Reach = "no-use-found"
        if uses:
            is_removed = any(use.kind == "removed" for use in uses)
            reach = "uses-removed" if is_removed else "uses-changed"
        elif findings or self.findings or not gaps.shares_language(files, self._languages):
            reach = "unknown"
        bump = largest_bump(bump for _, bump in found)
        return ConsumerUses(reach, uses, bump, gaps.located(findings, files))


def diff_symbols(
    library: str | Path,
    base: str | None,
    cache: Path | None = None,
    is_shipped: Callable[[str], bool] = lambda _: True,
) -> SymbolDiff:
    """Compare a library's working copy with a commit. `cache` is wsctl's cache folder.

    A file that cannot be read leaves no doubt unless it `is_shipped`.
    """
    try:
        new = Files(library)
        return _diff(Files(library, base) if base else new.without_files(), new, cache, is_shipped)
    except BadInput as error:
        return SymbolDiff([], None, [gaps.unlisted(error)], [], [], cache)


def _diff(
    old: Files, new: Files, cache: Path | None, is_shipped: Callable[[str], bool]
) -> SymbolDiff:
    changed = {path for path, _ in old.blobs.items() ^ new.blobs.items()}
    is_shipped = functools.cache(is_shipped)
    doubtful = set(filter(is_shipped, changed))
    findings = gaps.without_reader(old, new, doubtful)
    languages, comparisons = [], []
    for language in LANGUAGES:
        if not language.is_offered_by(old) and not language.is_offered_by(new):
            continue
        languages.append(language)
        if not changed.isdisjoint(_inputs(language, old) | _inputs(language, new)):
            outlines = OutlineCache(cache, new.folder, language.name)
            sides = read_library(language, old, outlines), read_library(language, new, outlines)
            outlines.save()
            findings += gaps.in_library(*sides, doubtful)
            with gaps.reporting_long_chains(findings):
                comparisons.append(_Comparison(*sides, is_shipped))
    symbols = [symbol for each in comparisons for symbol in each.symbols.values()]
    symbols.sort(key=lambda symbol: (KINDS.index(symbol.kind), symbol.name))
    bump = largest_bump(each.bump for each in comparisons)
    is_certain = bump == "major" or (bool(languages) and not findings)
    findings = gaps.located(findings, new)
    return SymbolDiff(
        symbols, bump if is_certain else None, findings, languages, comparisons, cache
    )


def _inputs(language: Language, files: Files) -> set[str]:
    return {*filter(language.exports, files.blobs), *files.named(*language.package_files)}


class _Comparison:
    """The two sides of a library in one language."""

    def __init__(self, base: Project, head: Project, is_shipped: Callable[[str], bool]) -> None:
        self.language = base.language
        self.base, self.head = Resolver(base), Resolver(head)
        self.symbols: dict[tuple[Symbol, str, Kind], ChangedSymbol] = {}
        """A symbol that is re-exported is listed once, unless it is also renamed."""
        self.bump: Bump = "patch"
        self._is_shipped = is_shipped
        self._unread = gaps.UnreadNames(base, head)
        self._public_names: dict[Symbol, str] = {}
        self._type_names: dict[Symbol, str] = {}
        for export in walk_exports(self.base, self.head):
            self._public_names.setdefault(export.here[0], export.name)
            self._type_names.setdefault(self.base.follow_aliases(export.here)[0], export.name)
            difference = compare(self.base, export.here, self.head, export.there, export.owners)
            if difference and not self._is_in_doubt(export.here, difference):
                self._record(export, difference)
        for export in walk_exports(self.head, self.base):
            if not export.there:
                self._record(export, Difference("added", "minor"))

    def _is_in_doubt(self, old: Symbols, difference: Difference) -> bool:
        """Return whether a symbol may only seem removed, because its file cannot be read now."""
        return difference.kind == "removed" and self._unread.may_define(self.base, old)

    def _record(self, export: Export, difference: Difference) -> None:
        side = self.head if difference.kind == "added" else self.base
        final = side.follow_aliases(export.here)[0]
        if difference.kind in ("signature", "body"):
            declared = final_declarations(self.head, export.there)
        else:
            declared = []
        declared = declared or final_declarations(side, export.here)
        if declared:
            path, line = declared[0].path, declared[0].definition.line
        else:
            path, line = side.library.first_file_of(final.module), 1
        if not self._is_shipped(path):
            return
        if not export.is_private:
            self.bump = largest_bump([self.bump, difference.bump])
        symbol = ChangedSymbol(export.name, difference.kind, path, line)
        self.symbols.setdefault((final, _short_name(export.name), difference.kind), symbol)

    def names(self) -> list[str]:
        """Return the names of the symbols whose users would notice the change."""
        return [symbol.name for symbol in self.symbols.values() if symbol.kind != "added"]

    def find_uses(self, consumer: Project) -> Iterable[tuple[Use, Bump]]:
        """Return each use of a changed symbol, with the version that it calls for."""
        guess = TypeGuesser(self.base, consumer).guess
        base = Resolver(self.base.library, consumer, guess)
        head = Resolver(self.head.library, consumer, guess)
        differences = {}
        members, modules = [], []
        for path, line, origin in find_references(base, consumer):
            if origin not in differences:
                differences[origin] = find_difference(base, head, consumer, origin)
            difference = differences[origin]
            if difference is None or self._is_in_doubt(origin.symbols, difference):
                continue
            use = Use(path, line, self._name(origin.symbols, difference.kind), difference.kind)
            if is_namespace(self.base, origin.symbols):
                modules.append((use, difference.bump))
            else:
                members.append((use, difference.bump))
        # `urls.quote` is one use, although the module is gone too.
        lines = {(use.file, use.line) for use, _ in members}
        return members + [each for each in modules if (each[0].file, each[0].line) not in lines]

    def _name(self, symbols: Symbols, kind: Kind) -> str:
        symbol = symbols[0]._replace(arguments=None)
        final = self.base.follow_aliases((symbol,))[0]
        name = self._public_names.get(symbol)
        if name is None and symbol.owner.name and symbol.owner in self._type_names:
            name = f"{self._type_names[symbol.owner]}.{symbol.short_name}"
        name = name or self.base.library.layout.qualified_name(symbol.place)
        listed = self.symbols.get((final, _short_name(name), kind))
        return listed.name if listed else name


def _short_name(name: str) -> str:
    return name.rpartition(".")[2]
