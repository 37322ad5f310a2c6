"""`uses` in GitHub's workflows and actions, and `include` in GitLab's pipelines.

Both name a repo on the same server, so the URLs have no host.
"""

import os
import re

from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.documents.yaml_syntax import YamlValue, read_yaml
from wsctl_manifests.packages.ecosystems.base import FileCache, PackageInfo, Problem, Requirement
from wsctl_manifests.packages.formats.members import check_pattern_count, find_members

_USES = re.compile(r"(\w[\w.-]*+/[\w.-]++)(?:/([^@]*+))?@.+")


def read_github(path: str, _files: FileCache) -> PackageInfo:
    """Read a workflow, or a composite action."""
    jobs = [job for top in read_yaml(path) for job in (*top["jobs"].entries.values(), top["runs"])]
    values = [user["uses"] for job in jobs for user in (job, *job["steps"].items)]
    return PackageInfo(
        [
            Requirement(value.text, "ci", value.line, url=f"/{found[1]}//{found[2] or ''}")
            for value in values
            if (found := _USES.fullmatch(value.text))
        ]
    )


def read_gitlab(path: str, _files: FileCache) -> PackageInfo:
    """Read the includes of a pipeline, of its child pipelines, and of the files it includes."""
    package, folder = PackageInfo(), os.path.dirname(path)
    waiting = [(path, _includes(path))]
    seen = {path}
    for file, items in waiting:
        for item in items:
            if found := _requirement(item, file):
                package.requirements.append(found)
                continue
            for other in _local_files(folder, item):
                if other not in seen:
                    seen.add(other)
                    try:
                        waiting.append((other, _includes(other)))
                    except FileNotFoundError:
                        pass
                    except ParseError as error:
                        package.problems.append(Problem("invalid", error.cause, error.line, other))
    return package


def _includes(path: str) -> list[YamlValue]:
    items = [
        item
        for top in read_yaml(path)
        for parent in (top, *(job["trigger"] for job in top.entries.values()))
        for item in parent["include"].items
    ]
    check_pattern_count(map(_local_pattern, items))
    return items


def _requirement(item: YamlValue, file: str) -> Requirement | None:
    project, component = item["project"], item["component"]
    remote = item["remote"] if item.entries else item
    if project.text:
        value, url = project, f"/{project.text}"
    elif component.text:
        value, url = component, "/" + component.text.partition("/")[2]
    elif "://" in remote.text:
        value, url = remote, remote.text
    else:
        return None
    return Requirement(value.text, "ci", value.line, url=url, file=file)


def _local_pattern(item: YamlValue) -> str:
    return (item["local"] if item.entries else item).text.lstrip("/")


def _local_files(folder: str, item: YamlValue) -> list[str]:
    """Return the files of an `include: local`, except those that are read for themselves."""
    pattern = _local_pattern(item)
    if not pattern.endswith((".yml", ".yaml")) or ".." in pattern.split("/"):
        return []
    folders, _, name = pattern.replace("**.", "**/*.").rpartition("/")
    found = find_members(folder, name, [folders or "."])
    return [file for file in found if not file.endswith((".gitlab-ci.yml", ".gitlab-ci.yaml"))]
