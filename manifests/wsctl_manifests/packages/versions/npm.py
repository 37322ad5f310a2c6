"""npm's ranges, which Yarn, pnpm and Bun share."""

import re
from collections.abc import Sequence

from semantic_version import NpmSpec, Version, validate

from wsctl_manifests.packages.versions.base import Bump, InvalidRange, numbers_of
from wsctl_manifests.packages.versions.clauses import Clause, ClauseRules, Kind

_PROTOCOL = re.compile(r"(?:workspace:|npm:)?")
_FOLLOWS_THE_PROVIDER = ("workspace:*", "workspace:^", "workspace:~", "latest")


class Npm(ClauseRules):
    """Before 1.0, `^` takes the first number that is not zero for the major one."""

    lock_files: tuple[str, ...] = (
        "package-lock.json",
        "npm-shrinkwrap.json",
        "yarn.lock",
        "pnpm-lock.yaml",
        "bun.lock",
        "bun.lockb",
    )
    conjunction = " "

    def admits(self, constraint: str, version: str) -> bool:
        """Apply npm's rules."""
        return constraint in _FOLLOWS_THE_PROVIDER or npm_admits(_split(constraint)[1], version)

    def widen(self, constraint: str, version: str) -> str | None:
        """Keep a protocol such as `workspace:`."""
        protocol, rest = _split(constraint)
        widened = rest if self.admits(constraint, version) else super().widen(rest, version)
        return protocol + widened if widened is not None else None

    def require(self, constraint: str, version: str) -> str | None:
        """Keep a protocol such as `workspace:`."""
        if constraint in _FOLLOWS_THE_PROVIDER:
            return constraint
        protocol, rest = _split(constraint)
        required = super().require(re.sub(r"(\S+) - (\S+)", r">=\1 <=\2", rest), version)
        return required and protocol + required

    def kind_of(self, clause: Clause) -> Kind:
        """`1.2` is short for `1.2.x`, and `1 - 2` has a floor and a cap."""
        kind = super().kind_of(clause)
        is_in_span = " - " in clause.string
        is_short = len(numbers_of(clause["version"])) < 3
        return "series" if kind == "pin" and (is_short or is_in_span) else kind

    def is_version(self, text: str) -> bool:
        """A version has three numbers."""
        return super().is_version(text) and bool(validate(text))

    def position_of(self, bump: Bump, numbers: Sequence[int]) -> int:
        """Raise the first number that is not zero only for a break, as `^` expects."""
        zeros = 0 if numbers[0] else 1 if numbers[1] else 2
        return min(("major", "minor", "patch").index(bump) + zeros, 2)


def npm_admits(constraint: str, version: str) -> bool:
    """Judge a range in npm's syntax. The library is stricter than npm about how it is spelled."""
    tidy = re.sub(r"(?<=[<>=^~]) ?v?", "", " ".join(constraint.split())).replace("~>", "~")
    try:
        return Version.coerce(version) in NpmSpec(tidy)
    except (ValueError, AttributeError, AssertionError):
        raise InvalidRange(constraint) from None


def _split(constraint: str) -> tuple[str, str]:
    protocol = _PROTOCOL.match(constraint)
    assert protocol, "the pattern matches an empty text too"
    return protocol[0], constraint[protocol.end() :]
