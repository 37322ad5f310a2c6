"""`pom.xml`: dependencies, the parent, imported BOMs, plugins and modules."""

import os
import re
from collections.abc import Iterator

from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    PackageInfo,
    Problem,
    Requirement,
    resolve_path,
)
from wsctl_manifests.packages.formats.xml import Element, expand_properties, read_xml
from wsctl_manifests.packages.scopes import Scope

_PROPERTY = re.compile(r"\$\{([^${}]+)\}")
_MANAGED = "dependencyManagement/dependencies/dependency"
_BUILD_INPUTS = (
    "build/plugins/plugin",
    "build/plugins/plugin/dependencies/dependency",
    "build/plugins/plugin/configuration/annotationProcessorPaths/*",
    "build/extensions/extension",
)
_SCOPES: dict[str, Scope] = {"test": "dev", "provided": "build"}
_MAX_PARENTS = 20


def read(path: str, files: FileCache) -> PackageInfo:
    """Read a POM. A name is `group:artifact`."""
    pom, folder = read_xml(path), os.path.dirname(path)
    if pom.tag != "project":
        raise ParseError("its root element is not <project>", pom.line)
    lineage = [pom, *_local_parents(pom, folder, files)]
    values = _properties(lineage)

    def name_of(element: Element) -> str:
        name = f"{element.text('groupId')}:{element.text('artifactId')}"
        return expand_properties(name, _PROPERTY, values)

    managed = {
        name_of(pin): pin.text("scope") for one in reversed(lineage) for pin in one.all(_MANAGED)
    }
    sections = [pom, *pom.all("profiles/profile")]
    used: list[tuple[Element, Scope]] = [(parent, "build") for parent in pom.all("parent")]
    for section in sections:
        for found in section.all("dependencies/dependency"):
            scope = found.text("scope") or managed.get(name_of(found), "")
            used.append((found, _SCOPES.get(scope, "runtime")))
        used += [(pin, "build") for pin in section.all(_MANAGED) if pin.text("scope") == "import"]
        used += [(found, "build") for where in _BUILD_INPUTS for found in section.all(where)]
    name = expand_properties("${project.groupId}:${project.artifactId}", _PROPERTY, values)
    modules = [
        found
        for section in sections
        for where in ("modules/module", "subprojects/subproject")
        for found in section.all(where)
    ]
    members = [_pom_at(folder, module.text()) for module in modules]
    package = PackageInfo([], name, (name,), pom.text("description"), members=members)
    for element, scope in used:
        wanted = name_of(element)
        version = expand_properties(element.text("version"), _PROPERTY, values)
        text = f"{wanted}:{version}"
        if "${" not in wanted:
            package.requirements.append(
                Requirement(text.rstrip(":"), scope, element.line, (wanted,), constraint=version)
            )
        elif scope != "dev":
            cause = f"{wanted[:80]} uses a property that is defined outside this repo"
            package.problems.append(Problem("unsupported", cause, element.line))
    return package


def _local_parents(pom: Element, folder: str, files: FileCache) -> Iterator[Element]:
    for _ in range(_MAX_PARENTS):
        path = _pom_at(folder, pom.text("parent/relativePath") or "..")
        parent = files.load(read_xml, path) if pom.all("parent") else None
        if parent is None or parent.text("artifactId") != pom.text("parent/artifactId"):
            return
        yield parent
        pom, folder = parent, os.path.dirname(path)


def _properties(lineage: list[Element]) -> dict[str, str]:
    pom = lineage[0]
    values = {
        found.tag: found.text() for one in reversed(lineage) for found in one.all("properties/*")
    }
    for key in ("groupid", "artifactid", "version"):
        inherited = pom.text(f"parent/{key}")
        for prefix in ("project.", "pom.", ""):
            values[f"{prefix}parent.{key}"] = inherited
            values.setdefault(f"{prefix}{key}", pom.text(key) or inherited * (key != "artifactid"))
    return values


def _pom_at(folder: str, relative: str) -> str:
    path = resolve_path(folder, relative) or folder
    return path if path.endswith(".xml") else os.path.join(path, "pom.xml")
