"""Version catalogs. An entry only pins a version, until a build script uses it."""

import re
from typing import Any

from wsctl_manifests.packages.ecosystems.base import FileCache, PackageInfo
from wsctl_manifests.packages.formats.tables import TableFile


def read(path: str, _files: FileCache) -> PackageInfo:
    """Check a catalog, so that a broken one is reported."""
    parse_catalog(path)
    return PackageInfo()


def parse_catalog(path: str) -> dict[str, list[str]]:
    """Return the names behind each accessor, such as `okhttp.core` or `bundles.http`."""
    file = TableFile(path)
    found = {accessor(alias): [_name(entry)] for alias, entry in file.table("libraries").items()}
    for alias in file.table("bundles"):
        members = (found.get(accessor(member), [""])[0] for member in file.texts("bundles", alias))
        found[f"bundles.{accessor(alias)}"] = list(dict.fromkeys(members))
    for alias, entry in file.table("plugins").items():
        plugin = entry.get("id") if isinstance(entry, dict) else entry
        found[f"plugins.{accessor(alias)}"] = [plugin_name(str(plugin).partition(":")[0])]
    return found


def accessor(alias: str) -> str:
    """Return an alias as a script writes it."""
    return re.sub("[-_]", ".", alias)


def plugin_name(plugin_id: str) -> str:
    """Return the name under which Gradle publishes a plugin's marker."""
    return f"{plugin_id}:{plugin_id}.gradle.plugin"


def _name(entry: Any) -> str:
    if isinstance(entry, dict):
        entry = entry.get("module") or f"{entry.get('group')}:{entry.get('name')}"
    return ":".join(str(entry).split(":")[:2])
