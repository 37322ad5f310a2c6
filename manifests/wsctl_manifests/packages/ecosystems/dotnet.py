"""MSBuild project files and `packages.config`. NuGet's names ignore letter case."""

import os
import re
from collections.abc import Iterator

from wsctl_manifests.base.urls import excerpt
from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    PackageInfo,
    Problem,
    Requirement,
    resolve_path,
)
from wsctl_manifests.packages.formats.xml import Element, expand_properties, read_xml
from wsctl_manifests.packages.scopes import Scope

_PROPERTY = re.compile(r"\$\(([\w.]+)\)")
_REFERENCES = ("packagereference", "globalpackagereference", "projectreference")
_MAX_VERSION = 100


def read(path: str, files: FileCache) -> PackageInfo:
    """Read a project, or a file that projects import. A `PackageVersion` is only a pin."""
    project, folder = read_xml(path), os.path.dirname(path)
    stem, is_project = os.path.splitext(os.path.basename(path))[0], path.lower().endswith("proj")
    values = {"msbuildprojectname": stem, "assemblyname": stem, "packageid": "$(AssemblyName)"}
    values |= {"msbuildthisfiledirectory": "./", "msbuildprojectdirectory": "."}
    shared = next(files.above(_shared_properties, folder, "Directory.Build.props"), {})
    values |= shared | _properties(project)

    def expand(text: str) -> str:
        return expand_properties(text, _PROPERTY, values)

    items = [
        (item, [expand(part) for part in _included(item)], is_for_tests)
        for item, is_for_tests in _references(project)
    ]
    is_test = values.get("istestproject", "").lower() == "true" or any(
        name.lower() == "microsoft.net.test.sdk" for _, names, _ in items for name in names
    )
    is_web = project.attributes.get("sdk", "").lower() == "microsoft.net.sdk.web"
    is_packable = values.get("ispackable", str(not is_test and not is_web)).lower() != "false"
    name = expand("$(PackageId)") if is_project else ""
    package = PackageInfo(
        [], name, (name.lower(),) if name else (), values.get("description", ""), not is_packable
    )
    for item, names, is_for_tests in items:
        scope = "dev" if is_test or is_for_tests else _scope(item)
        version = expand(_metadata(item, "version"))[:_MAX_VERSION]
        for wanted in names:
            if "$(" in wanted and scope != "dev":
                cause = f"{excerpt(wanted, 80)} uses a property that is defined elsewhere"
                package.problems.append(Problem("unsupported", cause, item.line))
            elif item.tag == "projectreference":
                target = os.path.dirname(resolve_path(folder, wanted) or path)
                package.requirements.append(Requirement(wanted, scope, item.line, folder=target))
            else:
                text = f"{wanted} {version}".strip()
                found = Requirement(text, scope, item.line, (wanted.lower(),), constraint=version)
                package.requirements.append(found)
    return package


def read_packages_config(path: str, _files: FileCache) -> PackageInfo:
    """Read a `packages.config`."""
    requirements = []
    for item in read_xml(path).all("package"):
        name, is_dev = (
            item.attributes.get("id", ""),
            item.attributes.get("developmentdependency") == "true",
        )
        requirements.append(
            Requirement(name, "dev" if is_dev else "runtime", item.line, (name.lower(),))
        )
    return PackageInfo(requirements)


def _references(project: Element) -> Iterator[tuple[Element, bool]]:
    """Yield each reference, and whether its condition limits it to test projects."""
    for group in project.all("ItemGroup") + project.all("Choose/*/ItemGroup"):
        for item in group.children:
            if item.tag in _REFERENCES:
                conditions = " ".join(one.attributes.get("condition", "") for one in (group, item))
                yield item, bool(re.search(r"(?i)IsTestProject\)'? ?== ?'?true", conditions))


def _included(item: Element) -> Iterator[str]:
    return filter(None, map(str.strip, item.attributes.get("include", "").split(";")))


def _scope(item: Element) -> Scope:
    is_tool = (
        item.tag == "globalpackagereference" or _metadata(item, "privateassets").lower() == "all"
    )
    return "build" if is_tool else "runtime"


def _metadata(item: Element, name: str) -> str:
    return item.attributes.get(name) or item.text(name)


def _properties(project: Element) -> dict[str, str]:
    """Return the properties that are set unconditionally. Conditions are not evaluated."""
    return {
        found.tag: found.text()
        for group in project.all("PropertyGroup")
        for found in group.children
        if "condition" not in group.attributes
        if "condition" not in found.attributes or "''" in found.attributes["condition"]
    }


def _shared_properties(path: str) -> dict[str, str]:
    here = os.path.join(os.path.dirname(path), "")
    properties = _properties(read_xml(path)).items()
    return {key: value.replace("$(MSBuildThisFileDirectory)", here) for key, value in properties}
