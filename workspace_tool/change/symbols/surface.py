"""List the names that other repos can reach in a library, and what they mean on its other side."""

import heapq
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from workspace_tool.change.symbols.language import EntryPoint
from workspace_tool.change.symbols.outline import WILDCARD, Role, Visibility
from workspace_tool.change.symbols.project import Declared
from workspace_tool.change.symbols.resolver import Resolver, Symbol, Symbols


class Export(NamedTuple):
    """One name of a library. `there` is empty if the other side lacks it."""

    name: str
    here: Symbols
    there: Symbols
    is_private: bool
    owners: Symbols = ()
    """Where it was looked for on the other side."""


def walk_exports(side: Resolver, other: Resolver) -> Iterator[Export]:
    """Yield the names of `side`. A symbol's best name comes first: public, its own, and short.

    If `other` is another side, most of what cannot differ is left out.
    """
    order = count()
    queue: list[tuple[bool, bool, int, bool, int, Export, Symbol]] = []

    def enqueue(export: Export) -> None:
        for holder, is_inherited in _holders(side, other, export):
            depth, is_passed_on = export.name.count("."), holder not in export.here
            rank = export.is_private, is_inherited, depth, is_passed_on, next(order)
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


def _holders(side: Resolver, other: Resolver, export: Export) -> list[tuple[Symbol, bool]]:
    """Return what holds the members of a name, and whether they belong to another name first."""
    holders = [each for each in side.holders(export.here, inherited=True) if side.own_members(each)]
    if not holders:
        return []
    own = side.holders(export.here, inherited=False)
    if is_namespace(side, export.here):
        own = holders
    elif not other.knows_members_of(export.there):
        holders = list(export.here)  # It now comes from another package, or its type is unknown.
    elif _has_role(side, export.here, "value") and "." in export.here[0].name:
        own = list(export.here)  # A field's type has a better name, if it has any.
        if _has_role(other, export.there, "function"):
            holders = own  # The field became a method, which took nothing from that type.
    return [(holder, holder not in own) for holder in holders]


def _has_role(side: Resolver, symbols: Symbols, role: Role) -> bool:
    declared = [each for symbol in symbols for each in side.declarations(symbol)]
    return bool(declared) and all(each.definition.role == role for each in declared)


def _entry_export(entry: EntryPoint, other: Resolver) -> Export:
    there = other.library.layout.find_exported(entry.name)
    return Export(
        entry.name,
        tuple(Symbol(True, *place) for place in entry.places),
        tuple(Symbol(True, *place) for place in there),
        entry.is_private,
    )


def _is_unchanged(here: list[Declared], there: list[Declared] | None) -> bool:
    """Return whether a name is in the same files on both sides, and stands for nothing else."""
    return (
        there is not None
        and len(here) == len(there)
        and all(
            one.definition is other.definition
            and (one.definition.role == "function" or one.definition.target is None)
            and not one.definition.bases
            for one, other in zip(here, there, strict=True)
        )
    )


def _member_exports(
    side: Resolver, other: Resolver, parent: Export, holder: Symbol
) -> Iterator[Export]:
    is_kept = other is not side and holder in other.holders(parent.there, inherited=False)
    kept = other.own_members(holder) if is_kept else {}
    for name, declared in side.own_members(holder).items():
        if _is_unchanged(declared, kept.get(name)) and not side.own_members(holder.member(name)):
            continue
        visibilities = {_visibility(side, each) for each in declared}
        if name == WILDCARD or visibilities.isdisjoint(("public", "private")):
            continue
        here = side.find_member(parent.here, name)
        if not here:
            continue
        shown = name
        if name == "default":  # JavaScript's default export goes by the name of its definition.
            shown = side.follow_aliases(here)[0].short_name or name
            shown = name if side.find_member(parent.here, shown) else shown
        is_private = parent.is_private or "public" not in visibilities
        there = other.find_member(parent.there, name)
        full_name = f"{parent.name}.{shown}" if parent.name else shown
        yield Export(full_name, here, there, is_private, parent.there)


def _visibility(side: Resolver, declared: Declared) -> Visibility:
    path, definition = declared
    if definition.visibility != "borrowed":
        return definition.visibility
    return "public" if side.evaluate(True, path, definition.target) else "incidental"
