"""Each ecosystem's rules for versions and ranges. `rules_for` loads the one that is needed."""

import importlib

from wsctl_manifests.packages.versions.base import VersionRules

_MODULES = {
    "python": "python:Python",
    "npm": "npm:Npm",
    "cargo": "cargo:Cargo",
    "composer": "composer:Composer",
    "go": "go:Go",
    "jvm": "maven:Maven",
    "nuget": "maven:NuGet",
}


def rules_for(ecosystem: str) -> VersionRules:
    """Return an ecosystem's rules. One that has none gets semantic versions, and no ranges."""
    if ecosystem not in _MODULES:
        return VersionRules()
    module, _, name = _MODULES[ecosystem].partition(":")
    rules: VersionRules = getattr(importlib.import_module(f"{__name__}.{module}"), name)()
    return rules


def has_ranges(ecosystem: str) -> bool:
    """Return whether an ecosystem's ranges can be judged."""
    return ecosystem in _MODULES
