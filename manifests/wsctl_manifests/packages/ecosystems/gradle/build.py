"""`build.gradle`: literal coordinates, catalog accessors and project references."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator

from wsctl_manifests.documents.source import read_source
from wsctl_manifests.packages.ecosystems.base import FileCache, PackageInfo, Problem, Requirement
from wsctl_manifests.packages.ecosystems.gradle.catalog import accessor, parse_catalog, plugin_name
from wsctl_manifests.packages.ecosystems.gradle.script import STRING, Statement, read_statements
from wsctl_manifests.packages.ecosystems.gradle.settings import Settings, settings_for
from wsctl_manifests.packages.folders import walk_folders
from wsctl_manifests.packages.scopes import Scope
from wsctl_manifests.repo.paths import is_within, self_and_parents

_CONFIGURATION = re.compile(r"""(?:add\(\s*)?["']?(\w+)["']?""")
_RUNTIME = re.compile(r"(?i)(?:api|implementation|compile|runtime|runtimeOnly|shadow)$")
_BUILD = re.compile(r"(?i)classpath|compileOnly|provided|processor|kapt|ksp|platform")
_DEV = re.compile(r"(?:\b|(?<=[a-z])(?=[A-Z]))(?i:test|debug|jmh|development)")
_COORDINATES = re.compile(r"""["']([\w.-]++:[\w.-]++)(?::[^"']*+)?(?:@\w+)?["']""")
_NAMED = re.compile(rf"\b(group|name)\s*[:=]\s*{STRING}")
_POSITIONAL = re.compile(r'\w+\(\s*"([\w.-]+)"\s*,\s*"([\w.-]+)"')
_ACCESSOR = re.compile(rf"(?<![\w.\"'])(\w++)\.(?:find(Library|Bundle)\(\s*{STRING}|([\w.]++))")
_PROJECT = re.compile(rf"\bproject\(\s*(?:path\s*[:=]\s*)?{STRING}")
_VARIABLE = re.compile(r"\$\{?([\w.]+)\}?")
_ASSIGNMENT = re.compile(
    rf"(?:(?:def|val|var) +|(?:project|ext)\.)?(\w+)(?:\.set\(|\s*=\s*|\s+){STRING}\)?$"
)
_PUBLISHED = re.compile(rf"coordinates\(\s*{STRING}\s*,\s*{STRING}")
_PLATFORM_SUFFIX = re.compile(r"-(jvm|android|js)$")
_PROJECT_BLOCKS = (
    "allprojects",
    "subprojects",
    "configure",
    "ext",
    "base",
    "publishing",
    "mavenPublishing",
)


def read(path: str, files: FileCache) -> PackageInfo:
    """Read a build script, or a script that others apply."""
    folder, statements = os.path.dirname(path), read_statements(path)
    settings = settings_for(folder, files)
    own, inherited = _values(path), _inherited_values(folder, settings, files)
    values = inherited | own
    stem = os.path.basename(path).partition(".gradle")[0]
    names = (
        list(_published(statements, folder, settings, values, own, files))
        if stem in ("build", settings.names.get(folder))
        else []
    )
    package = PackageInfo([], names[0] if names else "", tuple(names), own.get("description", ""))
    used: dict[Scope, set[tuple[str, str]]] = defaultdict(set)
    for statement in statements:
        if scope := _scope(statement):
            found = list(_requirements(statement, scope, settings, values, files, used[scope]))
            package.requirements.extend(found)
            if not found and scope == "runtime" and _is_computed(statement.text):
                cause = "some of its dependencies are computed by code, which is never run"
                package.problems.append(Problem("unsupported", cause, statement.line))
    return package


def _scope(statement: Statement) -> Scope | None:
    """Return the scope of a statement, or None if it declares no dependency."""
    blocks = [block for block in statement.blocks if not re.match(r"if\b|else\b", block)]
    if blocks[-1:] == ["plugins"]:
        return "build"
    configuration = _CONFIGURATION.match(statement.text)
    if not configuration or not blocks or not blocks[-1].endswith("dependencies"):
        return None
    if _DEV.search(" ".join([configuration[1], *blocks])):
        return "dev"
    if _BUILD.search(configuration[1]) or "latform(" in statement.text:
        return "build"
    return "runtime" if _RUNTIME.search(configuration[1]) else "dev"


def _is_computed(text: str) -> bool:
    return not re.search(
        r"\b(files|fileTree|kotlin|npm|gradle\w+|localGroovy|project)\(|projects\.", text
    )


def _requirements(
    statement: Statement,
    scope: Scope,
    settings: Settings,
    values: dict[str, str],
    files: FileCache,
    used: set[tuple[str, str]],
) -> Iterator[Requirement]:
    """Yield what a statement requires. `used` collects the catalog entries of this scope."""
    text = _VARIABLE.sub(
        lambda found: values.get(found[1].rpartition(".")[2], found[0]), statement.text
    )
    names, named = _COORDINATES.findall(text), dict(_NAMED.findall(text))
    if len(named) == 2:
        names.append(f"{named['group']}:{named['name']}")
    elif positional := _POSITIONAL.match(text):
        names.append(f"{positional[1]}:{positional[2]}")
    elif plugin := re.match(rf"id[\s(]+{STRING}", text):
        names.append(plugin_name(plugin[1]))
    for catalog, kind, alias, path in _ACCESSOR.findall(text):
        key = "bundles." * (kind == "Bundle") + accessor(alias or path.removesuffix(".get"))
        entries = next(
            files.above(parse_catalog, settings.root, f"gradle/{catalog}.versions.toml"), {}
        )
        # A bundle can be long. When it is repeated, one name shows that it was understood.
        names += entries.get(key, [])[: 1 if (catalog, key) in used else None]
        used.add((catalog, key))
    for name in names:
        yield Requirement(name, scope, statement.line, (name, _PLATFORM_SUFFIX.sub("", name)))
    projects = [project.strip(":") for project in _PROJECT.findall(text)]
    for path in re.findall(r"\bprojects\.([\w.]+)", text):
        projects.append(
            re.sub("[A-Z]", lambda upper: f"-{upper[0].lower()}", path).replace(".", ":")
        )
    for project in projects:
        yield Requirement(
            f"project :{project}", scope, statement.line, folder=settings.folders.get(project)
        )


def _published(
    statements: list[Statement],
    folder: str,
    settings: Settings,
    values: dict[str, str],
    own: dict[str, str],
    files: FileCache,
) -> Iterator[str]:
    for statement in statements:
        if (found := _PUBLISHED.match(statement.text)) and "$" not in found[1] + found[2]:
            yield f"{found[1]}:{found[2]}"
        if any(block.startswith("gradlePlugin") for block in statement.blocks) and (
            found := re.match(rf"id\s*=\s*{STRING}", statement.text)
        ):
            yield plugin_name(found[1])
    group = (
        values.get("groupId")
        or values.get("group")
        or values.get("GROUP")
        or files.load(_convention_group, settings.root)
    )
    properties = files.load(_properties, os.path.join(folder, "gradle.properties")) or {}
    artifact = own.get("artifactId") or properties.get("POM_ARTIFACT_ID")
    if group:
        yield f"{group}:{artifact or settings.names.get(folder) or os.path.basename(folder)}"
        if archive := own.get("archivesName") or own.get("archivesBaseName"):
            yield f"{group}:{archive}"


def _inherited_values(folder: str, settings: Settings, files: FileCache) -> dict[str, str]:
    values: dict[str, str] = {}
    for parent in reversed(self_and_parents(folder)):
        if is_within(parent, settings.root):
            values |= files.load(_properties, os.path.join(parent, "gradle.properties")) or {}
            for name in ("build.gradle", "build.gradle.kts"):
                values |= files.load(_values, os.path.join(parent, name)) or {}
    return values


def _values(path: str) -> dict[str, str]:
    """Return the literals that a script assigns to its project. A task has a `group` too."""
    values: dict[str, str] = {}
    for text, _, blocks in read_statements(path):
        is_for_project = not blocks or (
            blocks[0].startswith(_PROJECT_BLOCKS) and "task" not in " ".join(blocks)
        )
        if is_for_project and (found := _ASSIGNMENT.match(text)) and "$" not in found[2]:
            values.setdefault(found[1], found[2][:200])
    return values


def _properties(path: str) -> dict[str, str]:
    return dict(
        re.findall(r"(?m)^[ \t]*+([\w.]++)[ \t]*+[=:][ \t]*+(\S{1,200})", read_source(path))
    )


def _convention_group(root: str) -> str:
    """Return the group that a convention plugin gives every project of a build."""
    for name in ("buildSrc", "build-logic", "gradle"):
        for folder, names in walk_folders(os.path.join(root, name), lambda _: True):
            for script in sorted(
                name for name in names if ".gradle" in name and not name.startswith("build.")
            ):
                if group := _values(os.path.join(folder, script)).get("group"):
                    return group
    return ""
