"""Composer's ranges. They are npm's, except for `~1.2`, bare versions and stability flags."""

import re

from wsctl_manifests.packages.versions.base import numbers_of, padded, spell
from wsctl_manifests.packages.versions.clauses import CLAUSE, OR, Clause, ClauseRules
from wsctl_manifests.packages.versions.npm import npm_admits


class Composer(ClauseRules):
    """The last number that is written after `~` may rise."""

    lock_files = ("composer.lock",)
    conjunction = " "

    def admits(self, constraint: str, version: str) -> bool:
        """Apply Composer's rules."""
        plain = re.sub(r"@\w+", "", constraint).replace(",", " ")
        return any(npm_admits(CLAUSE.sub(self._for_npm, each), version) for each in OR.split(plain))

    def _for_npm(self, clause: Clause) -> str:
        numbers = numbers_of(clause["version"])
        if clause["operator"] == "~" and len(numbers) == 2:
            return f">={clause['version']} <{numbers[0] + 1}"
        is_short_pin = self.kind_of(clause) == "pin" and len(numbers) < 3
        if is_short_pin and " - " not in clause.string:
            return f" {spell(padded(numbers, 3))}"
        return clause[0]
