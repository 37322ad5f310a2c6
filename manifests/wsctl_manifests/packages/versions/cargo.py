"""Cargo's ranges. They are npm's, joined by commas, and a bare version means `^`."""

from wsctl_manifests.packages.versions.base import InvalidRange
from wsctl_manifests.packages.versions.clauses import CLAUSE, Clause, Kind
from wsctl_manifests.packages.versions.npm import Npm, npm_admits


class Cargo(Npm):
    """A range has no alternatives."""

    lock_files = ("Cargo.lock",)
    conjunction = ", "
    carets = ("^", "")

    def admits(self, constraint: str, version: str) -> bool:
        """Apply Cargo's rules."""
        parts = []
        for text in constraint.split(",") if constraint else ():
            clause = CLAUSE.fullmatch(text.strip())
            if clause is None:
                raise InvalidRange(constraint)
            is_bare = not clause["operator"] and clause["version"][-1] not in "xX*"
            parts.append(f"^{clause[0]}" if is_bare else clause[0])
        return npm_admits(" ".join(parts), version)

    def kind_of(self, clause: Clause) -> Kind:
        """Only `=` pins a version."""
        kind = super().kind_of(clause)
        return "series" if kind == "pin" and not clause["operator"] else kind

    def widen_series(self, constraint: str, series: Clause, version: str) -> str | None:
        """Move to the new series. With a range over two, a build may get both of them."""
        return self.require(constraint, version)
