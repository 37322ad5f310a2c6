"""Tell the type of a parameter that has none written, from the members that are used on it.

One name alone is a poor clue, so most of the names must be those of one type in the library, and
one of them must be unusual.
"""

import re
from collections import defaultdict
from functools import cache, cached_property

from workspace_tool.change.symbols.outline import INSTANCE, UNTYPED
from workspace_tool.change.symbols.project import Project
from workspace_tool.change.symbols.resolver import Resolver, Symbol, Symbols

_WORD = re.compile(r"[A-Za-z][a-z0-9]+")
_MAX_OWNERS = 20


class TypeGuesser:
    """Guesses which of a library's types the parameters in one consumer hold."""

    def __init__(self, library: Resolver, consumer: Project) -> None:
        self._library, self._consumer = library, consumer
        self._members_in = cache(self._find_members)
        self._type_with = cache(self._find_type)

    def guess(self, path: str, parameter: str) -> Symbols:
        """Return the type of a parameter, or nothing if there is any doubt."""
        return self._type_with(frozenset(self._members_in(path).get(parameter, ())))

    def _find_members(self, path: str) -> dict[str, set[str]]:
        steps = self._consumer.outlines[path].steps
        members = defaultdict(set)
        for step in steps:
            if step.parent >= 0 and steps[step.parent].name == INSTANCE and step.name[:1] != "(":
                root = steps[steps[step.parent].parent]
                if root.parent == UNTYPED:
                    members[root.name].add(step.name)
        return members

    def _find_type(self, names: frozenset[str]) -> Symbols:
        if 2 * len(names & self._own_names) >= len(names):
            return ()
        least_words = 2 if len(names) > 1 else 3
        clues = [name for name in names if name in self._owners and name not in self._own_names]
        clues = [name for name in clues if len(_WORD.findall(name)) >= least_words]
        owners = (self._owners[name] for name in names if name in self._owners)
        candidates = {each for some in owners if len(some) <= _MAX_OWNERS for each in some}
        fitting = [each for each in candidates if clues and self._fits(each, names, clues)]
        # Where subclasses fit too, the class that they share is the answer.
        for candidate in fitting:
            holders = (self._library.holders((each,), inherited=True) for each in fitting)
            if all(candidate in each for each in holders):
                return (candidate,)
        return ()

    def _fits(self, candidate: Symbol, names: frozenset[str], clues: list[str]) -> bool:
        missing = {name for name in names if not self._library.find_member((candidate,), name)}
        # A consumer may add attributes of its own to an object.
        return len(missing) <= len(names) // 4 and not missing.issuperset(clues)

    @cached_property
    def _owners(self) -> dict[str, list[Symbol]]:
        """The library's types and objects, by the names of their members."""
        owners = defaultdict(list)
        for place, members in self._library.library.members.items():
            for name in members if place.name else ():
                owners[name].append(Symbol(True, *place))
        return dict(owners)

    @cached_property
    def _own_names(self) -> set[str]:
        """The members of the consumer's own types, which the parameter is as likely to hold."""
        members = self._consumer.members
        return {name for place in members if place.name for name in members[place]}
