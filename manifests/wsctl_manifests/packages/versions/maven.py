"""The versions and intervals of Maven, and of NuGet, which took its syntax."""

import re

from wsctl_manifests.packages.versions.base import InvalidRange, VersionRules, is_before

_VERSION = r"\d[\w.-]*+"
_INTERVAL = re.compile(
    rf"(?P<open>[\[(])(?P<low>{_VERSION})?(?P<comma>,)?(?P<high>{_VERSION})?(?P<close>[])])"
)


class Maven(VersionRules):
    """A build gets just the version that it names, so a bare version counts as a pin."""

    lock_files: tuple[str, ...] = ("gradle.lockfile",)

    def admits(self, constraint: str, version: str) -> bool:
        """Compare the numbers. A qualifier such as `-jre` is not considered."""
        if re.fullmatch(_VERSION, constraint):
            return self.admits(f"[{constraint}]", version)
        written = constraint.replace(" ", "")
        if not written or _INTERVAL.sub("", written).strip(","):
            raise InvalidRange(constraint)
        return any(_is_in(interval, version) for interval in _INTERVAL.finditer(written))

    def require(self, constraint: str, version: str) -> str | None:
        """Replace a single version. An interval is left to its author."""
        single = re.fullmatch(rf"(\[?)({_VERSION})(\]?)", constraint)
        is_behind = single and not is_before(version, single[2])
        return single[1] + version + single[3] if single and is_behind else None

    def is_version(self, text: str) -> bool:
        """Any text can follow the numbers."""
        return bool(re.fullmatch(_VERSION, text))


class NuGet(Maven):
    """A bare version is a minimum."""

    lock_files = ("packages.lock.json",)

    def admits(self, constraint: str, version: str) -> bool:
        """Apply NuGet's rules. A floating version such as `1.*` is a minimum too."""
        minimum = re.fullmatch(rf"({_VERSION})\*?|\*", constraint)
        return super().admits(f"[{minimum[1] or 0},)" if minimum else constraint, version)


def _is_in(interval: re.Match[str], version: str) -> bool:
    def is_in_order(low: str | None, high: str | None, bracket: str) -> bool:
        if low is None or high is None:
            return True
        return not is_before(high, low) if bracket in "[]" else is_before(low, high)

    high = interval["high"] if interval["comma"] else interval["low"]
    return is_in_order(interval["low"], version, interval["open"]) and is_in_order(
        version, high, interval["close"]
    )
