"""conda's environment files. A conda package is taken to have the name of the Python package."""

import re
from pathlib import Path

from wsctl_manifests.documents.yaml_syntax import read_yaml
from wsctl_manifests.packages.ecosystems.base import FileCache, PackageInfo, Requirement
from wsctl_manifests.packages.ecosystems.python.pip import normalize, read_requirement_lines
from wsctl_manifests.packages.folders import has_dev_word
from wsctl_manifests.packages.scopes import Scope

_MATCH_SPEC = re.compile(r"(?:.*::)?(\w[\w.-]*+)\s*+(.*)")


def read(path: str, _files: FileCache) -> PackageInfo:
    """Read the conda packages of an environment, and the lines that it hands to pip."""
    scope: Scope = "dev" if has_dev_word(Path(path).name) else "runtime"
    items = [item for top in read_yaml(path) for item in top["dependencies"].items]
    for_pip = [(line.line or 1, line.text) for item in items for line in item["pip"].items]
    package = read_requirement_lines(path, for_pip, scope, set())
    for item in items:
        spec = _MATCH_SPEC.fullmatch(item.text)
        if spec:
            names, versions = (normalize(spec[1]),), spec[2]
            found = Requirement(spec[1] + versions, scope, item.line, names, constraint=versions)
            package.requirements.append(found)
    return package
