"""Find the lines of one consumer that refer to a library, in one language."""

from collections.abc import Iterator
from typing import NamedTuple

from workspace_tool.change.symbols.compare import Difference, compare
from workspace_tool.change.symbols.outline import CALL, IMPORT
from workspace_tool.change.symbols.project import Project
from workspace_tool.change.symbols.resolver import Resolver, Symbols
from workspace_tool.change.symbols.surface import is_namespace


class Origin(NamedTuple):
    """The step at which a name enters the consumer, perhaps in another file, and what it means."""

    path: str
    step: int
    symbols: Symbols
    arguments: int | None


def find_references(side: Resolver, consumer: Project) -> Iterator[tuple[str, int, Origin]]:
    """Yield the file, line and origin of each reference to the library."""
    for path, outline in consumer.outlines.items():
        origins: dict[int, Origin | None] = {}
        for step, line in outline.references:
            if step not in origins:
                origins[step] = _find_origin(side, path, step, outline.steps[step].arguments)
            origin = origins[step]
            if origin is not None:
                yield path, line, origin


def _find_origin(side: Resolver, path: str, step: int, arguments: int | None) -> Origin | None:
    """Follow the consumer's own imports and aliases until they lead into the library."""
    stack = [(path, step)]
    seen = set(stack)
    while stack:
        path, step = stack.pop()
        symbols = side.evaluate(False, path, step)
        if symbols and symbols[0].in_library:
            return Origin(path, step, _with_arguments(symbols, arguments), arguments)
        for symbol in symbols:
            for alias_path, alias in side.declarations(symbol):
                if alias.role != "alias" or alias.target is None or symbol.in_library:
                    continue
                if (alias_path, alias.target) not in seen:
                    seen.add((alias_path, alias.target))
                    stack.append((alias_path, alias.target))
    return None


def find_difference(
    base: Resolver, head: Resolver, consumer: Project, origin: Origin
) -> Difference | None:
    """Return how the change affects a reference that resolves at the base."""
    old = origin.symbols
    new = head.evaluate(False, origin.path, origin.step)
    steps = consumer.outlines[origin.path].steps
    step = steps[origin.step]
    if not new and step.parent >= 0 and steps[step.parent].name == CALL:
        # The call may now return another type. That is a change in the function, not in this.
        returned = base.evaluate(False, origin.path, step.parent)
        new = head.find_member(returned, step.name, origin.arguments)
    written_owners = head.evaluate(False, origin.path, step.parent) if step.parent >= 0 else ()
    if not new and step.parent != IMPORT:
        owners = written_owners
        if not head.knows_members_of(owners):
            # The trail was lost earlier, at a function that is gone or has no declared type.
            owner = old[0].owner
            if step.parent >= 0 and not is_namespace(base, (owner,)):
                is_replaced = any(each.in_library for each in head.holders(owners, inherited=False))
                if is_replaced and not head.declarations(owner):
                    return None  # The value is still there, with a type that is not known.
                new = head.find_member((owner,), old[0].short_name, origin.arguments)
            owners = (owner,) if origin.arguments is not None else ()
        if not new and origin.arguments is not None and head.find_member(owners, old[0].short_name):
            return Difference("signature", "major")  # Only this overload is gone.
    new = _with_arguments(new, origin.arguments)
    return compare(base, old, head, new, written_owners)


def _with_arguments(symbols: Symbols, arguments: int | None) -> Symbols:
    return tuple(symbol._replace(arguments=arguments) for symbol in symbols)
