"""Say what could not be read, wherever that might hide a changed symbol or a use of one."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from msgspec import structs

from workspace_tool.change.symbols.files import Files
from workspace_tool.change.symbols.language import EntryPoint, Language
from workspace_tool.change.symbols.project import Project, find_mentions, words_in
from workspace_tool.change.symbols.resolver import Resolver, Symbols
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.hints import Hint, wsctl

_SUFFIXES_WITHOUT_READER = (
    *(".c", ".cc", ".cpp", ".cxx", ".h", ".hpp", ".m", ".mm", ".swift", ".zig", ".pyx", ".pxd"),
    *(".cs", ".fs", ".vb", ".kt", ".scala", ".groovy", ".clj", ".dart", ".hs", ".ml", ".erl"),
    *(".ex", ".rb", ".php", ".pl", ".pm", ".lua", ".r", ".jl", ".vue", ".svelte", ".astro"),
    *(".coffee", ".proto", ".thrift", ".graphql", ".tf"),
)


def _finding(message: str, path: str | None, line: int | None = None) -> Finding:
    hint = Hint("Look for uses in it yourself, or run the tests with ", wsctl("test"), ".")
    return Finding("source-unreadable", "warning", None, message, hint, path, line)


def located(findings: Iterable[Finding], files: Files) -> list[Finding]:
    """Give each finding the full path of its file."""
    return [
        structs.replace(each, file=str(files.folder / each.file)) if each.file else each
        for each in findings
    ]


def unlisted(error: BadInput) -> Finding:
    """Report a repo whose files git cannot list."""
    return _finding(f"its source was not read: {error.message.rstrip('.')}", None)


def shares_language(consumer: Files, languages: Iterable[Language]) -> bool:
    """Return whether a consumer has any source in one of a library's languages."""
    suffixes = tuple(suffix for language in languages for suffix in language.suffixes)
    return any(path.endswith(suffixes) for path in consumer.blobs)


def without_shared_language(consumer: Files, languages: Iterable[Language]) -> list[Finding]:
    """Report a consumer that can only use a library from another language."""
    message = "it has no source in the symbol's language, so its uses are unknown"
    return [] if shares_language(consumer, languages) else [_finding(message, None)]


def defining(library: Project, name: str) -> list[Finding]:
    """Report each file of a library that could not be read in full, and mentions a name."""
    broken = {path: outline for path, outline in library.outlines.items() if outline.problem}
    mentions = find_mentions(library.files, list(broken), [name])
    return [
        _finding(f"it may define or export {name}: {outline.problem}", path, outline.problem_line)
        for path, outline in broken.items()
        if mentions[path]
    ]


def without_reader(base: Files, head: Files, changed: Collection[str]) -> list[Finding]:
    """Report the changed source that is in another language, or in a submodule."""
    findings = []
    paths = sorted(path for path in changed if path.lower().endswith(_SUFFIXES_WITHOUT_READER))
    if paths:
        others = f", and so did {len(paths) - 1:,} more like it" if len(paths) > 1 else ""
        findings.append(_finding(f"it changed{others}, but its language has no reader", paths[0]))
    for path in sorted({path for path, _ in base.submodules.items() ^ head.submodules.items()}):
        findings.append(_finding("it is a submodule, so its changed symbols are unknown", path))
    return findings


def in_library(base: Project, head: Project, changed: Collection[str]) -> list[Finding]:
    """Report each changed file that could not be read in full, on either side."""
    findings = {}
    entries = base.layout.entry_points()
    changed = _without_bundles(changed, base, entries)
    for project, when in ((base, "at the base, "), (head, "")):
        for path, outline in project.outlines.items():
            if outline.problem and path in changed:
                message = f"its changed symbols are unknown: {when}{outline.problem}"
                findings[path] = _finding(message, path, None if when else outline.problem_line)
    unfound = [entry.name for entry in entries if not entry.places]
    if not entries and base.language.needs_package_file:
        unfound = ["a package to import"]
    sources = sorted(path for path in changed if path in base.outlines)
    if unfound and sources:
        message = f"its changed symbols may be missed: the source of {unfound[0]} was not found"
        findings.setdefault(sources[0], _finding(message, sources[0]))
    return list(findings.values())


def _without_bundles(
    changed: Collection[str], base: Project, entries: list[EntryPoint]
) -> set[str]:
    """Leave out the minified copies of source that changed with them."""
    entry_files = {place.module for entry in entries for place in entry.places}
    bundles = {path for path in changed if path.endswith(".min.js")} - entry_files
    others = set(changed) - bundles
    return set(changed) if others.isdisjoint(base.outlines) else others


def in_consumer(consumer: Project, library: Project, names: Collection[str]) -> list[Finding]:
    """Report each file that could not be read in full, and mentions the library or a name."""
    if not names:
        return []
    problems = {
        path: (outline.problem, outline.problem_line)
        for path, outline in consumer.outlines.items()
        if outline.problem
    }
    for path in consumer.files.blobs:
        if path.endswith(consumer.language.related_suffixes):
            problems[path] = ("its language has no reader", None)
    # Each clue is the words of one import, or the short name of one symbol.
    clues = [set(words_in(entry.name)) for entry in library.layout.entry_points()]
    clues += [set(words_in(name)[-1:]) for name in names]
    mentions = find_mentions(consumer.files, list(problems), set().union(*clues))
    return [
        _finding(f"it may hold uses that are not listed: {problem}", path, line)
        for path, (problem, line) in problems.items()
        if any(clue and clue <= mentions[path] for clue in clues)
    ]


@contextmanager
def reporting_long_chains(findings: list[Finding]) -> Iterator[None]:
    """Report a name that leads through more definitions than the stack has room for."""
    try:
        yield
    except RecursionError:
        findings.append(_finding("a name leads through too many aliases to be followed", None))


class UnreadNames:
    """The names that the library's working copy may still define, in files that do not parse."""

    def __init__(self, base: Project, head: Project) -> None:
        self._broken = [
            path
            for path, outline in head.outlines.items()
            if outline.problem and base.files.blobs.get(path) != head.files.blobs[path]
        ]
        names = (name for members in base.members.values() for name in members)
        extensions = (each.definition.name for each in base.extensions)
        words = [*names, *extensions] if self._broken else []
        self._now = find_mentions(head.files, self._broken, words)
        before = find_mentions(base.files, [p for p in self._broken if p in base.outlines], words)
        self._arrived = {
            name for path, now in self._now.items() for name in now - before.get(path, set())
        }
        self._lost = {path for path in self._broken if not head.outlines[path].definitions}

    def may_define(self, base: Resolver, symbols: Symbols) -> bool:
        """Return whether a symbol of the base, which was not found again, may still be there.

        It may be where it was, or it may have moved to a file that did not mention it before.
        """
        if not self._broken:
            return False
        chain = base.aliases_and_targets(symbols)
        return any(symbol.short_name in self._arrived for symbol in chain) or any(
            path in self._lost or symbol.short_name in self._now.get(path, ())
            for symbol in chain
            for path, _ in base.declarations(symbol)
        )
