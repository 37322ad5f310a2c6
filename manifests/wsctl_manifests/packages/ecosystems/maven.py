"""`pom.xml`: dependencies, the parent, imported BOMs, plugins and modules."""

import os
import re
from collections.abc import Iterator

from wsctl_manifests.base.urls import excerpt
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    PackageInfo,
    Problem,
    Requirement,
    resolve_path,
)
from wsctl_manifests.packages.formats.members import find_members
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
    lineage = [pom, *_parents(pom, folder, files)]
    values = _properties(lineage)

    def name_of(element: Element) -> str:
        name = f"{element.text('groupId')}:{element.text('artifactId')}"
        return expand_properties(name, _PROPERTY, values)

    managed = {
        name_of(pin): pin.text("scope")
        for section in _active_sections(lineage)
        for pin in section.all(_MANAGED)
    }
    sections = [pom, *pom.all("profiles/profile")]
    used: list[tuple[Element, Scope]] = [
        (parent, "build") for parent in pom.all("parent") if parent.text("artifactId")
    ]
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
    if pom.text("packaging") == "pom" and pom.text("modelVersion") >= "4.1" and not modules:
        members = find_members(folder, "pom.xml", ["*"])  # Maven 4 finds them itself.
    package = PackageInfo(
        list(_parent_by_path(lineage, folder)),
        name,
        (name,),
        pom.text("description"),
        members=members,
        missing_parent=_parent_name(lineage[-1]),
        version=expand_properties("${project.version}", _PROPERTY, values),
        shares_version=bool(modules) or not pom.text("version"),
    )
    for element, scope in used:
        wanted = name_of(element)
        version = expand_properties(element.text("version"), _PROPERTY, values)
        text = f"{wanted}:{version}"
        if "${" not in wanted:
            package.requirements.append(
                Requirement(text.rstrip(":"), scope, element.line, (wanted,), constraint=version)
            )
        elif scope != "dev":
            cause = f"{excerpt(wanted, 80)} uses a property that is defined outside this tree"
            package.problems.append(Problem("unsupported", cause, element.line))
    return package


def _parents(pom: Element, folder: str, files: FileCache) -> Iterator[Element]:
    """Yield each ancestor: the one at its relative path, or else the one that a repo publishes."""
    for _ in range(_MAX_PARENTS):
        if not pom.all("parent"):
            return
        path = _parent_path(pom, folder)
        parent = files.load(read_xml, path)
        if parent is None or not _is_parent_of(pom, parent):
            path = files.parents.get(_parent_name(pom), "")
            parent = files.load(read_xml, path) if path else None
        if parent is None:
            return
        yield parent
        pom, folder = parent, os.path.dirname(path)


def _parent_by_path(lineage: list[Element], folder: str) -> Iterator[Requirement]:
    """Yield a Maven 4 parent that has no name. Its path can lead to another repo."""
    pom = lineage[0]
    if lineage[1:] and not _parent_name(pom):
        above, line = os.path.dirname(_parent_path(pom, folder)), pom.all("parent")[0].line
        yield Requirement(lineage[1].text("artifactId"), "build", line, folder=above)


def _parent_path(pom: Element, folder: str) -> str:
    return _pom_at(folder, pom.text("parent/relativePath") or "..")


def _parent_name(pom: Element) -> str:
    artifact = pom.text("parent/artifactId")
    return f"{pom.text('parent/groupId')}:{artifact}" if artifact else ""


def _is_parent_of(pom: Element, other: Element) -> bool:
    """Compare what `<parent>` states. In Maven 4 it may state nothing."""
    group = other.text("groupId") or other.text("parent/groupId")
    is_same_group = not group or "$" in group or pom.text("parent/groupId") in ("", group)
    return is_same_group and pom.text("parent/artifactId") in ("", other.text("artifactId"))


def _active_sections(lineage: list[Element]) -> Iterator[Element]:
    """Yield each POM and its default profiles. A later one overrides an earlier one."""
    for pom in reversed(lineage):
        yield pom
        for profile in pom.all("profiles/profile"):
            is_default = profile.text("activation/activeByDefault") == "true"
            # `!name` activates a profile unless that property is given.
            if is_default or profile.text("activation/property/name").startswith("!"):
                yield profile


def _properties(lineage: list[Element]) -> dict[str, str]:
    values = {
        found.tag: found.text()
        for section in _active_sections(lineage)
        for found in section.all("properties/*")
    }
    for key in ("groupid", "artifactid", "version"):
        stated = (text for one in lineage for text in (one.text(key), one.text(f"parent/{key}")))
        own, *inherited = stated
        of_parent = next(filter(None, inherited), "")
        for prefix in ("project.", "pom.", ""):
            values[f"{prefix}parent.{key}"] = of_parent
            values.setdefault(f"{prefix}{key}", own if key == "artifactid" else own or of_parent)
    return values


def _pom_at(folder: str, relative: str) -> str:
    path = resolve_path(folder, relative) or folder
    return path if path.endswith(".xml") else os.path.join(path, "pom.xml")
