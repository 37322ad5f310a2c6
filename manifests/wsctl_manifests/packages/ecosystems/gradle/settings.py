"""`settings.gradle`: the projects of a build, their folders and their names."""

import os
import re
from typing import NamedTuple

from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    PackageInfo,
    Requirement,
    folders_to_top,
    resolve_path,
)
from wsctl_manifests.packages.ecosystems.gradle.script import STRING, read_statements

_PROPERTY = re.compile(
    rf"(?:rootProject|(?:findP|p)roject\(\s*{STRING}\s*\)[?!]*)\.(name|projectDir)\s*=[^\"']*{STRING}"
)


class Settings(NamedTuple):
    """The projects of one build."""

    root: str
    folders: dict[str, str]
    """The folder of each project, by its path, such as `core:api`."""
    names: dict[str, str]
    """The name of the project in each folder."""
    included_builds: list[Requirement]


def read(path: str, _files: FileCache) -> PackageInfo:
    """Read a settings file. Its projects are the members."""
    settings = _parse(path)
    scripts = [
        os.path.join(folder, f"{stem}.gradle{ending}")
        for folder, name in settings.names.items()
        for stem in ("build", name)
        for ending in ("", ".kts")
    ]
    return PackageInfo(settings.included_builds, members=list(filter(os.path.isfile, scripts)))


def settings_for(folder: str, files: FileCache) -> Settings:
    """Return the settings of the build that a folder belongs to."""
    for parent in folders_to_top(folder):
        for name in ("settings.gradle", "settings.gradle.kts"):
            if settings := files.load(_parse, os.path.join(parent, name)):
                return settings
    return Settings(folder, {}, {}, [])


def _parse(path: str) -> Settings:
    root = os.path.dirname(path)
    folders, names, builds = {"": root}, {"": os.path.basename(root)}, []
    for text, line, _ in read_statements(path):
        strings = re.findall(STRING, text)
        if re.match(r"include(Flat)?\b", text):
            for project in (string.strip(":") for string in strings):
                relative = "../" * text.startswith("includeFlat") + project.replace(":", "/")
                folders[project] = resolve_path(root, relative) or root
                names[project] = project.rpartition(":")[2]
        elif text.startswith("includeBuild") and strings:
            builds.append(Requirement(text, "build", line, folder=resolve_path(root, strings[0])))
        elif assigned := _PROPERTY.match(text):
            project, value = (assigned[1] or "").strip(":"), assigned[3]
            if assigned[2] == "name":
                names[project] = value
            else:
                relative = re.sub(r"^\$\{?(rootDir|settingsDir)\}?", ".", value)
                folders[project] = resolve_path(root, relative) or root
    by_folder = {folder: names[project] for project, folder in folders.items() if project in names}
    return Settings(root, folders, by_folder, builds)
