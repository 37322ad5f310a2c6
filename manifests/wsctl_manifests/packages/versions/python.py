"""Python's version specifiers, with the additions of Poetry and conda."""

from packaging.specifiers import InvalidSpecifier, Specifier
from packaging.version import InvalidVersion, Version

from wsctl_manifests.packages.versions.base import (
    InvalidRange,
    numbers_of,
    padded,
    raised,
    spell,
)
from wsctl_manifests.packages.versions.clauses import CLAUSE, OR, Clause, ClauseRules, Kind
from wsctl_manifests.packages.versions.npm import npm_admits


class Python(ClauseRules):
    """A range is widened without alternatives, which only Poetry and conda understand."""

    lock_files = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pixi.lock", "pylock.toml")
    conjunction = ","

    def admits(self, constraint: str, version: str) -> bool:
        """Apply the rules of PEP 440."""
        if CLAUSE.sub("", constraint).strip(" \t,|"):
            raise InvalidRange(constraint)
        # Lists, so that an invalid clause is noticed wherever it is.
        results = [
            [_holds(clause, version) for clause in CLAUSE.finditer(alternative)]
            for alternative in OR.split(constraint)
        ]
        return any(map(all, results))

    def kind_of(self, clause: Clause) -> Kind:
        """In conda, `=1.2` means `1.2.*`."""
        return "series" if clause["operator"] == "=" else super().kind_of(clause)

    def widen_series(self, constraint: str, series: Clause, version: str) -> str | None:
        """Spell a series out as a floor and a cap: `~=1.2` becomes `>=1.2,<3`."""
        start, wanted = numbers_of(series["version"]), padded(numbers_of(version), 3)
        position = self.position_of("major", wanted)
        if series["operator"] != "^":
            ends = range(len(start))
            position = max(at for at in ends if not _holds(series, spell(raised(start, at))))
        floor, cap = series["version"].removesuffix(".*"), spell(raised(wanted, position))
        spelled_out = f">={floor}{self.conjunction_in(constraint)}<{cap}"
        before, _, after = constraint.rpartition(series[0].strip())
        return before + spelled_out + after

    def is_version(self, text: str) -> bool:
        """Apply the rules of PEP 440."""
        try:
            return bool(Version(text)) and text == text.strip() and text[0].isdigit()
        except (InvalidVersion, ValueError):
            return False

    def is_prerelease(self, version: str) -> bool:
        """Apply the rules of PEP 440."""
        return Version(version).is_prerelease


def _holds(clause: Clause, version: str) -> bool:
    operator, wanted = clause["operator"], clause["version"]
    if wanted == "*" and operator in ("", "==", "="):
        return True
    if operator in ("^", "~"):  # Poetry's end where npm's do.
        series, release = (spell(numbers_of(each)[:3]) for each in (wanted, version))
        return npm_admits(operator + series, release) and _contains(f">={wanted}", version)
    if operator == "=":
        return _contains(f"=={wanted.rstrip('.*')}.*", version)
    return _contains((operator or "==") + wanted, version)


def _contains(specifier: str, version: str) -> bool:
    try:
        return Specifier(specifier).contains(version, prereleases=True)
    except InvalidSpecifier:
        raise InvalidRange(specifier) from None
