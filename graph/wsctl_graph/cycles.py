"""Cycles among dependencies, in time that is in step with their number.

Every audit looks for them, and loading networkx would take longer than all its other checks.
"""

from collections import defaultdict, deque
from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import islice

Needs = Mapping[str, Iterable[str]]
"""What each repo depends on. Every repo is a key."""

# The number of cycles can grow exponentially, so only some of each knot's are named.
MOST_CYCLES_PER_KNOT = 10


def knots(needs: Needs) -> list[list[str]]:
    """The largest sets of repos in which each depends on every other, by Kosaraju's method."""
    needed_by = defaultdict(list)
    for key in needs:
        for needed in needs[key]:
            needed_by[needed].append(key)
    left, parts = set(needs), []
    for key in reversed(list(_deepest_first(needs))):
        if key in left:
            parts.append(sorted(_reach(needed_by, key, left)))
            left.difference_update(parts[-1])
    return sorted(part for part in parts if len(part) > 1)


def cycles(needs: Needs) -> Iterator[list[str]]:
    """Closed chains such as `[a, b, a]`: a shortest through each repo that no earlier one names."""
    for knot in knots(needs):
        members, named = set(knot), set[str]()
        for start in islice((key for key in knot if key not in named), MOST_CYCLES_PER_KNOT):
            before = _reach(needs, start, members)
            chain = [start, next(key for key in before if start in needs[key])]
            while chain[-1] != start:
                chain.append(before[chain[-1]])
            named.update(chain)
            yield chain[::-1]


def _deepest_first(needs: Needs) -> Iterator[str]:
    """The repos in the order in which a depth-first search is done with them."""
    seen, trail, branches = set[str](), list[str](), [iter(needs)]
    while branches:
        for key in branches[-1]:
            if key not in seen:
                seen.add(key)
                trail.append(key)
                branches.append(iter(needs[key]))
                break
        else:
            branches.pop()
            if trail:
                yield trail.pop()


def _reach(steps: Needs, start: str, allowed: Container[str]) -> dict[str, str]:
    """Each allowed repo that `start` leads to, nearest first, with the one before it."""
    before, waiting = {start: start}, deque([start])
    while waiting:
        near = waiting.popleft()
        for far in steps[near]:
            if far in allowed and far not in before:
                before[far] = near
                waiting.append(far)
    return before
