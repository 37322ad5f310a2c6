"""Decide how a symbol differs between the two sides of a library, and which version that needs."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import structs

from workspace_tool.change.symbols.outline import PLAIN_OBJECT, Definition, Parameter
from workspace_tool.change.symbols.project import Declared
from workspace_tool.change.symbols.resolver import Resolver, Symbols
from workspace_tool.change.symbols.results import Bump, Kind

_BUMPS: tuple[Bump, ...] = ("patch", "minor", "major")


class Difference(NamedTuple):
    """How one symbol changed."""

    kind: Kind
    bump: Bump


def largest_bump(bumps: Iterable[Bump]) -> Bump:
    """Return the version that covers them all."""
    return max(bumps, key=_BUMPS.index, default="patch")


def final_declarations(side: Resolver, symbols: Symbols) -> list[Declared]:
    """Return the definitions that a name leads to, without those that other repos cannot use."""
    declared = [each for final in side.follow_aliases(symbols) for each in side.declarations(final)]
    return [each for each in declared if each.definition.visibility != "hidden"] or declared


def compare(
    base: Resolver, old: Symbols, head: Resolver, new: Symbols, owners: Symbols
) -> Difference | None:
    """Return how `old` became `new`, which is empty if the name was not found in `owners`."""
    if not new:
        return _compare_with_nothing(base, old, head, (*owners, old[0].owner))
    before, after = _split_typings(base, old), _split_typings(head, new)
    if before.keys().isdisjoint(after):
        return _compare_definitions(_definitions(base, old), _definitions(head, new))
    if (before.keys() - after.keys()) & _split_typings(head, owners).keys():
        return Difference("signature", "major")  # Either the code or its typings lost the name.
    differences = (
        _compare_definitions(_definitions(base, symbols), _definitions(head, after[key]))
        for key, symbols in before.items()
        if key in after
    )
    return max(
        filter(None, differences),
        key=lambda each: (_BUMPS.index(each.bump), each.kind == "signature"),
        default=None,
    )


def _split_typings(side: Resolver, symbols: Symbols) -> dict[bool, Symbols]:
    """Part the code from the typings that are written beside it."""
    groups: dict[bool, Symbols] = {}
    for symbol in symbols:
        key = side.library.language.is_typings(symbol.module)
        groups[key] = (*groups.get(key, ()), symbol)
    return groups


def _compare_with_nothing(
    base: Resolver, old: Symbols, head: Resolver, owners: Symbols
) -> Difference:
    before = _definitions(base, old)
    if before and all(each.is_override for each in before) and not _overrides_own(base, old):
        return Difference("body", "patch")  # It is still inherited from another package.
    if head.foreign_sources(owners) - base.foreign_sources(owners):
        return Difference("signature", "major")  # It may have moved to another package.
    return Difference("removed", "major")


def _compare_definitions(before: list[Definition], after: list[Definition]) -> Difference | None:
    if not before or not after:
        return None
    if set(map(_signature, before)) != set(map(_signature, after)):
        return Difference("signature", _signature_bump(before, after))
    if sorted(each.body for each in before) != sorted(each.body for each in after):
        return Difference("body", "patch")
    return None


def _definitions(side: Resolver, symbols: Symbols) -> list[Definition]:
    """Return a name's definitions. A class without a constructor gets the one that it inherits."""
    definitions = [each.definition for each in final_declarations(side, symbols)]
    if len(definitions) != 1:
        return definitions
    [own] = definitions
    if own.role == "type" and own.positional is None and not own.contract:
        for holder in side.holders(symbols, inherited=True):
            for _, parent in side.declarations(holder):
                keywords = [each for each in parent.named if " " not in each.text]
                if parent.role == "type" and parent.positional:
                    named = [*own.named, *keywords]
                    return [structs.replace(own, positional=parent.positional, named=named)]
    return definitions


def _overrides_own(side: Resolver, symbols: Symbols) -> bool:
    """Return whether a member overrides one that the library itself first declares."""
    member = side.follow_aliases(symbols)[0]
    return any(
        not each.definition.is_override
        for holder in side.holders((member.owner,), inherited=True)
        for each in side.declarations(holder.member(member.short_name, member.arguments))
    )


def _signature(definition: Definition) -> object:
    return _interface(definition), definition.hints


def _interface(definition: Definition) -> object:
    positional = tuple(definition.positional or ())
    return definition.role, definition.contract, positional, frozenset(definition.named)


def _signature_bump(before: list[Definition], after: list[Definition]) -> Bump:
    kept = set(map(_interface, after))
    lost = [each for each in before if _interface(each) not in kept]
    if not all(any(_can_replace(old, new) for new in after) for old in lost):
        return "major"
    return "patch" if kept == set(map(_interface, before)) else "minor"


def _can_replace(old: Definition, new: Definition) -> bool:
    """Return whether every use of `old` still works, as far as the declarations tell."""
    if _is_opaque(old) or _is_opaque(new):
        cannot_be_called = new.role == "module" or new.body == PLAIN_OBJECT
        return not (cannot_be_called and old.role == "function")
    if (old.role, old.contract) != (new.role, new.contract):
        return False
    known = {each.text for each in old.named}
    if old.positional is None and not _are_optional(new.positional or ()):
        return False
    if old.positional is not None and new.positional is not None:
        added = (each for each in new.positional[len(old.positional) :] if each.text not in known)
        if len(new.positional) < len(old.positional) or not _are_optional(added):
            return False
        if not all(map(_still_takes, old.positional, new.positional)):
            return False
    # A keyword parameter may also have become one that can be given by position.
    offered = {each.text: each for each in [*(new.positional or ()), *new.named]}
    return _are_optional(each for each in new.named if each.text not in known) and all(
        _still_takes(each, offered[each.text]) if each.text in offered else each.is_duty
        for each in old.named
    )


def _is_opaque(definition: Definition) -> bool:
    """A variable without a declared type may well hold the function that it replaced."""
    return definition.role in ("alias", "value", "module") and not definition.contract


def _still_takes(old: Parameter, new: Parameter) -> bool:
    keeps_freedom = new.is_optional >= old.is_optional and new.is_variadic >= old.is_variadic
    return old.text in ("", new.text) and keeps_freedom


def _are_optional(parameters: Iterable[Parameter]) -> bool:
    return all(each.is_optional for each in parameters)
