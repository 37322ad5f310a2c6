"""The services that a repo provides, and the files that each one is tied to."""

import re
from collections import defaultdict
from collections.abc import Collection
from fnmatch import fnmatchcase

from msgspec import Struct, structs

from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.documents.fields import Field, ParseContext


class ChangedServices(Struct, frozen=True):
    """The provided services, divided by whether a set of changed files touches them."""

    changed: list[str]
    unchanged: list[str]
    findings: list[Finding]


def find_changed_services(manifest_file: str | None, files: Collection[str]) -> ChangedServices:
    """Match files against each service's `paths`. Without valid `paths`, any file counts.

    A path that ends with a slash stands for every file that could be in that folder.
    """
    parse = ParseContext("service-paths-invalid")
    top = parse.open(manifest_file) if manifest_file else None
    names: dict[str, str] = {}
    matches: dict[str, list[bool]] = defaultdict(list)
    for entry in top.pick("provides")[0].items() if top else ():
        if not isinstance(entry.value, dict):
            continue
        service, paths = entry.pick("service", "paths")
        if name := service.text():
            names.setdefault(normalize_name(name), name)
            if paths.value:
                matches[normalize_name(name)].append(_matches_any(paths, files))
        elif paths.value:
            paths.add_error("belongs to no service", 'Add "service": "NAME" beside it.')
    changed = {name for key, name in names.items() if files and any(matches[key] or [True])}
    findings = [structs.replace(finding, severity="warning") for finding in parse.findings]
    return ChangedServices(sorted(changed), sorted(set(names.values()) - changed), findings)


def _matches_any(paths: Field, files: Collection[str]) -> bool:
    from pathspec import GitIgnoreSpec

    errors_before = len(paths.reading.findings)
    patterns = [item.path().removeprefix("./") for item in paths.items()]
    try:
        spec = GitIgnoreSpec.from_lines(patterns)
    except (ValueError, re.error) as error:
        paths.add_error(f"has an invalid pattern: {error}", "Use gitignore patterns.")
        return True
    if len(paths.reading.findings) > errors_before or any(map(spec.match_file, files)):
        return True
    folders = [file for file in files if file.endswith("/")]
    return any(_may_match_below(pattern, folder) for pattern in patterns for folder in folders)


def _may_match_below(pattern: str, folder: str) -> bool:
    """Return whether a pattern could match a file in a folder whose files are not known."""
    if pattern.startswith("!"):
        return False
    if "/" not in pattern.rstrip("/"):  # Such a pattern matches at any depth.
        return True
    for wanted, name in zip(pattern.strip("/").split("/"), folder.split("/")[:-1], strict=False):
        if wanted == "**":
            return True
        if not fnmatchcase(name, wanted):
            return False
    return True
