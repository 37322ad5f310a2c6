"""Go's requirements. Each is a minimum, within one major version."""

from wsctl_manifests.packages.versions.base import InvalidRange, VersionRules, is_before, numbers_of


class Go(VersionRules):
    """From v2 on, each major version is a module of its own."""

    lock_files = ("go.sum",)

    def admits(self, constraint: str, version: str) -> bool:
        """Return whether a build could select a version in place of the required one."""
        if not self.is_version(constraint.removeprefix("v")):
            raise InvalidRange(constraint)
        modules = {max(numbers_of(each)[0], 1) for each in (constraint, version)}
        return len(modules) == 1 and not is_before(version, constraint)

    def require(self, constraint: str, version: str) -> str | None:
        """Name the version."""
        return None if is_before(version, constraint) else f"v{version}"
