"""What all ecosystems share: the numbers of a version, and the questions to ask about a range."""

import re
from collections.abc import Sequence
from typing import Literal

Bump = Literal["patch", "minor", "major"]

_NUMBERS = re.compile(r"v?(?:\d+!)?(\d{1,20}(?:\.\d{1,20})*)")
_SEMANTIC_VERSION = re.compile(r"\d{1,20}(\.\d{1,20})*(-[\w.-]+)?(\+[\w.-]+)?", re.ASCII)
_FIRST_YEAR = 1900


class InvalidRange(ValueError):
    """A range that its ecosystem would not accept, or that only the registry can resolve."""


class VersionRules:
    """The rules of semantic versioning. Each ecosystem overrides those in which it differs."""

    lock_files: tuple[str, ...] = ()
    """The files that record which version a range led to."""

    def admits(self, constraint: str, version: str) -> bool:
        """Return whether a range accepts a version. Raise `InvalidRange` if it cannot be read."""
        raise InvalidRange(constraint)

    def widen(self, constraint: str, version: str) -> str | None:
        """Return a range that also accepts a later version, or None if none is obvious."""
        return self.require(constraint, version)

    def require(self, constraint: str, version: str) -> str | None:
        """Return a range that starts at a version, or None if none is obvious."""
        return None

    def is_version(self, text: str) -> bool:
        """Return whether a package can be released under this version."""
        return bool(_SEMANTIC_VERSION.fullmatch(text))

    def is_prerelease(self, version: str) -> bool:
        """Return whether a version comes before the release that has its numbers."""
        return "-" in version.partition("+")[0]

    def position_of(self, bump: Bump, numbers: Sequence[int]) -> int:
        """Return the index of the number that a bump raises. Before 1.0, a break raises 0.x."""
        return max(("major", "minor", "patch").index(bump), 0 if numbers[0] else 1)

    def admits_work_on(self, constraint: str, version: str) -> bool:
        """Like `admits`, but a version such as `2.0.0.dev0` also counts as its release."""
        return self.admits(constraint, release_of(version)) or self.admits(constraint, version)

    def may_admit(self, constraint: str, version: str) -> bool:
        """Like `admits_work_on`, but what cannot be read excludes nothing."""
        try:
            return not self.is_version(version) or self.admits_work_on(constraint, version)
        except InvalidRange:
            return True

    def next_version(self, version: str, bump: Bump) -> str | None:
        """Return the version after one. A version that is a date has no such successor."""
        numbers = numbers_of(version)
        if not numbers or numbers[0] >= _FIRST_YEAR:
            return None
        position = self.position_of(bump, padded(numbers, 3))
        if self.is_prerelease(version) and not any(numbers[position + 1 :]):
            return release_of(version)
        return _epoch_of(version) + spell(padded(raised(numbers, position), len(numbers)))


def numbers_of(version: str) -> list[int]:
    """Return the numbers with which a version starts."""
    match = _NUMBERS.match(version)
    return [int(number) for number in match[1].split(".")] if match else []


def release_of(version: str) -> str:
    """Return a version without what follows its numbers."""
    match = _NUMBERS.match(version)
    return match[0] if match else version


def is_before(one: str, other: str) -> bool:
    """Return whether the numbers of one version are lower than those of another."""
    first, second = numbers_of(one), numbers_of(other)
    return padded(first, len(second)) < padded(second, len(first))


def versions_in(constraint: str) -> list[str]:
    """Return the versions that a range names, as bounds of any kind."""
    return re.findall(r"\d+(?:\.\d+)*", constraint)


def is_ahead_of(constraint: str, version: str) -> bool:
    """Return whether a range names only later versions, as one for the next release does."""
    named = versions_in(constraint)
    return bool(named) and all(is_before(version, each) for each in named)


def raised(numbers: Sequence[int], position: int) -> list[int]:
    """Raise one number, and drop those after it."""
    *kept, last = padded(numbers, position + 1)[: position + 1]
    return [*kept, last + 1]


def padded(numbers: Sequence[int], length: int) -> list[int]:
    """Add zeros until there are at least `length` numbers."""
    return [*numbers, *[0] * (length - len(numbers))]


def spell(numbers: Sequence[int]) -> str:
    """Write numbers as a version."""
    return ".".join(map(str, numbers))


def _epoch_of(version: str) -> str:
    return version[: version.find("!") + 1]
