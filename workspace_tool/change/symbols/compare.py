"""Decide how a symbol differs between the two sides of a library, and which version that needs."""

from collections.abc import Iterable
from typing import NamedTuple

from workspace_tool.change.symbols.outline import Definition, Parameter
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


def compare(base: Resolver, old: Symbols, head: Resolver, new: Symbols) -> Difference | None:
    """Return how `old` became `new`, which is empty if the name is gone."""
    before = [each.definition for each in final_declarations(base, old)]
    if not new:
        is_still_inherited = bool(before) and all(each.is_override for each in before)
        return Difference("body", "patch") if is_still_inherited else Difference("removed", "major")
    after = [each.definition for each in final_declarations(head, new)]
    if not before or not after:
        return None
    if set(map(_signature, before)) != set(map(_signature, after)):
        return Difference("signature", _signature_bump(before, after))
    if sorted(each.body for each in before) != sorted(each.body for each in after):
        return Difference("body", "patch")
    return None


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
        return True
    if (old.role, old.contract) != (new.role, new.contract):
        return False
    known = {each.text for each in old.named}
    if old.positional is not None and new.positional is not None:
        added = (each for each in new.positional[len(old.positional) :] if each.text not in known)
        if len(new.positional) < len(old.positional) or not _are_optional(added):
            return False
        if not all(map(_still_takes, old.positional, new.positional)):
            return False
    # A keyword parameter may also have become one that can be given by position.
    offered = {each.text: each for each in [*(new.positional or ()), *new.named]}
    return _are_optional(each for each in new.named if each.text not in known) and all(
        each.text in offered and _still_takes(each, offered[each.text]) for each in old.named
    )


def _is_opaque(definition: Definition) -> bool:
    """A variable without a declared type may well hold the function that it replaced."""
    return definition.role in ("alias", "value", "module") and not definition.contract


def _still_takes(old: Parameter, new: Parameter) -> bool:
    keeps_freedom = new.is_optional >= old.is_optional and new.is_variadic >= old.is_variadic
    return old.text in ("", new.text) and keeps_freedom


def _are_optional(parameters: Iterable[Parameter]) -> bool:
    return all(each.is_optional for each in parameters)
