"""List the names that other repos can reach in a library, and what they mean on its other side."""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from workspace_tool.change.symbols.language import EntryPoint
from workspace_tool.change.symbols.outline import WILDCARD
from workspace_tool.change.symbols.resolver import Resolver, Symbol, Symbols


class Export(NamedTuple):
    """One name of a library. `there` is empty if the other side lacks it."""

    name: str
    here: Symbols
    there: Symbols
    is_private: bool


def walk_exports(side: Resolver, other: Resolver) -> Iterator[Export]:
    """Yield the names of `side`. A symbol's best name comes first: public, its own, and short."""
    order = count()
    queue: list[tuple[bool, bool, int, int, Export, Symbol]] = []

    def enqueue(export: Export) -> None:
        own = side.holders(export.here, inherited=False)
        is_module = is_namespace(side, export.here)
        for holder in side.holders(export.here, inherited=True):
            is_inherited = not is_module and holder not in own
            rank = export.is_private, is_inherited, export.name.count("."), next(order)
            heapq.heappush(queue, (*rank, export, holder))

    for entry in side.library.layout.entry_points():
        if entry.places:
            export = _entry_export(entry, other)
            yield export
            enqueue(export)
    visited = set()
    while queue:
        *_, parent, holder = heapq.heappop(queue)
        # A module that is re-exported twice can lose either name. A type's members are read once.
        is_module = is_namespace(side, parent.here)
        key = holder, other.follow_aliases(parent.there) if is_module else None
        if key in visited:
            continue
        visited.add(key)
        for export in _member_exports(side, other, parent, holder):
            yield export
            # That a type is gone says enough about its members.
            if export.there or is_namespace(side, export.here):
                enqueue(export)


def is_namespace(side: Resolver, symbols: Symbols) -> bool:
    """Return whether a symbol is a module, as opposed to a type or a value."""
    final = side.follow_aliases(symbols)[0]
    declared = side.declarations(final)
    return not declared or any(each.definition.role == "module" for each in declared)


def _entry_export(entry: EntryPoint, other: Resolver) -> Export:
    there = other.library.layout.find_exported(entry.name)
    return Export(
        entry.name,
        tuple(Symbol(True, *place) for place in entry.places),
        tuple(Symbol(True, *place) for place in there),
        entry.is_private,
    )


def _member_exports(
    side: Resolver, other: Resolver, parent: Export, holder: Symbol
) -> Iterator[Export]:
    for name, declared in side.own_members(holder).items():
        visibilities = {each.definition.visibility for each in declared}
        if name == WILDCARD or visibilities.isdisjoint(("public", "private")):
            continue
        here = side.find_member(parent.here, name)
        if not here:
            continue
        shown = name
        if name == "default":  # JavaScript's default export goes by the name of its definition.
            shown = side.follow_aliases(here)[0].short_name or name
        is_private = parent.is_private or "public" not in visibilities
        there = other.find_member(parent.there, name)
        yield Export(f"{parent.name}.{shown}" if parent.name else shown, here, there, is_private)
