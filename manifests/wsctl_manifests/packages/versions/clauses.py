"""Rewrite a range such as `>=1.2, <2` or `^1.2 || ^2` in the style in which it was written.

An ecosystem's library decides what a range means, and checks every result.
"""

import re
from collections.abc import Callable
from typing import Literal

from wsctl_manifests.packages.versions.base import (
    InvalidRange,
    VersionRules,
    is_before,
    numbers_of,
    padded,
    raised,
    release_of,
    spell,
)

Clause = re.Match[str]
Kind = Literal["floor", "cap", "hole", "series", "pin", "any"]
"""What a clause does. `>=1` is a floor, `<2` a cap, `!=1.5` a hole, and `^1` or `1.*` a series."""

CLAUSE = re.compile(
    r"(?P<prefix>(?P<operator>===|[=~<>!]=|~>|[<>=^~]|) *+(?:(?<![\w.])v)?)"
    r"(?:(?<=v)|(?<![\w.]))(?P<version>[\dxX*][\w.*+!-]*+)"
)
OR = re.compile(r" *+\|\|? *+")
_WILDCARD = re.compile(r"(?:\.[xX*])+$")
_KINDS: dict[str, Kind] = {
    **dict.fromkeys((">=", ">"), "floor"),
    **dict.fromkeys(("<=", "<"), "cap"),
    **dict.fromkeys(("^", "~", "~=", "~>"), "series"),
    "!=": "hole",
}


class ClauseRules(VersionRules):
    """The rules of an ecosystem whose ranges are clauses, each an operator and a version."""

    conjunction = ", "
    """What joins two clauses that must both hold."""
    carets: tuple[str, ...] = ("^",)
    """The operators of a series whose end does not depend on how many numbers are written."""

    def kind_of(self, clause: Clause) -> Kind:
        """Return what a clause does."""
        if not numbers_of(clause["version"]):
            return "any"
        if clause["operator"] in _KINDS:
            return _KINDS[clause["operator"]]
        return "series" if _WILDCARD.search(clause["version"]) else "pin"

    def widen_series(self, constraint: str, series: Clause, version: str) -> str | None:
        """Widen a range whose last alternative is a series. By default, add an alternative."""
        separator = OR.search(constraint)
        added = self.require(series.string, version)
        return added and constraint + (separator[0] if separator else " || ") + added

    def widen(self, constraint: str, version: str) -> str | None:
        """Raise a cap, move a pin, or extend a series."""
        if self.admits(constraint, version):
            return constraint
        last = OR.split(constraint)[-1]
        clauses = self._excluding(last, version)
        series = [clause for clause in clauses if self.kind_of(clause) == "series"]
        if self._starts_after(last, version):
            return None
        if series:
            widened = self.widen_series(constraint, series[0], version)
        else:
            widened = constraint.removesuffix(last) + self._rewrite(last, version, self._reaching)
        # Some ecosystems accept a prerelease only in a range that names it.
        return self._checked(widened, version) or self.require(constraint, version)

    def require(self, constraint: str, version: str) -> str | None:
        """Raise the lower bound, and drop the alternatives that end before it."""
        alternatives = OR.split(constraint)
        later = [each for each in alternatives if self._starts_after(each, version)]
        others = [each for each in alternatives if each not in later]
        if not others:
            return None
        chosen = next((each for each in others if self.admits(each, version)), others[-1])
        rewritten = self._rewrite(chosen, version, self._starting)
        if not self._starts_at(rewritten, version):
            kinds = {self.kind_of(clause) for clause in CLAUSE.finditer(rewritten)}
            rest = [rewritten] if kinds - {"any"} else []
            rewritten = self.conjunction_in(constraint).join([f">={version}", *rest])
        separator = OR.search(constraint)
        return self._checked((separator[0] if separator else "").join([rewritten, *later]), version)

    def conjunction_in(self, constraint: str) -> str:
        """Return what joins the clauses of a range."""
        found = re.search(r" *, *", constraint)
        return found[0] if found else self.conjunction

    def _rewrite(self, alternative: str, version: str, edit: Callable[[Clause, str], str]) -> str:
        return CLAUSE.sub(lambda clause: edit(clause, version), alternative)

    def _reaching(self, clause: Clause, version: str) -> str:
        """Return a cap or a pin that reaches a version."""
        kind, old = self.kind_of(clause), clause["version"]
        if kind == "pin":
            return clause["prefix"] + version
        if kind != "cap" or (not is_before(old, version) and self._holds(clause, version)):
            return clause[0]
        if clause["operator"] != "<":
            return clause["prefix"] + self._like(old, version, keeps_meaning=False)
        # `<2.0` stops at the next break, but `<2.3` at the next minor version.
        numbers, wanted = numbers_of(old), padded(numbers_of(version), 3)
        significant = [index for index, number in enumerate(numbers) if number]
        position = significant[-1] if significant[1:] else self.position_of("major", wanted)
        cap = spell(padded(raised(wanted, position), len(numbers)))
        return clause["prefix"] + cap + old.removeprefix(release_of(old))

    def _starting(self, clause: Clause, version: str) -> str:
        """Return a clause that starts at a version, as nearly as its style allows."""
        kind, old = self.kind_of(clause), clause["version"]
        if kind not in ("floor", "series"):
            return self._reaching(clause, version)
        if not is_before(old, version) and self.admits(clause[0].strip(), version):
            return clause[0]
        keeps_meaning = kind == "series" and clause["operator"] not in self.carets
        prefix = clause["prefix"]
        prefix = prefix.replace(">", ">=") if clause["operator"] == ">" else prefix
        return prefix + self._like(old, version, keeps_meaning=keeps_meaning)

    def _like(self, old: str, version: str, *, keeps_meaning: bool) -> str:
        """Write a version with as many numbers as `old`, or more if that loses nothing."""
        wildcard, length = _WILDCARD.search(old), len(numbers_of(old))
        numbers = padded(numbers_of(version), length)
        if not wildcard and (version != spell(numbers_of(version))):
            return version
        if wildcard or keeps_meaning or not any(numbers[length:]):
            return spell(numbers[:length]) + (wildcard[0] if wildcard else "")
        while not numbers[-1]:
            numbers.pop()
        return spell(numbers)

    def _excluding(self, alternative: str, version: str) -> list[Clause]:
        return [each for each in CLAUSE.finditer(alternative) if not self._holds(each, version)]

    def _holds(self, clause: Clause, version: str) -> bool:
        return self.admits(clause[0].strip(), release_of(version))

    def _lower_bounds(self, alternative: str) -> list[str]:
        clauses = CLAUSE.finditer(alternative)
        return [c["version"] for c in clauses if self.kind_of(c) in ("floor", "series", "pin")]

    def _starts_after(self, alternative: str, version: str) -> bool:
        return any(is_before(version, bound) for bound in self._lower_bounds(alternative))

    def _starts_at(self, alternative: str, version: str) -> bool:
        return any(not is_before(bound, version) for bound in self._lower_bounds(alternative))

    def _checked(self, constraint: str | None, version: str) -> str | None:
        try:
            return constraint if constraint and self.admits(constraint, version) else None
        except InvalidRange:
            return None
