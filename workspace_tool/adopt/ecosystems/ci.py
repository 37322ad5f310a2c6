"""`uses` in GitHub's workflows and actions, and `include` in GitLab's pipelines.

Both name a repo on the same server, so the URLs have no host.
"""

import re

from workspace_tool.adopt.ecosystems.base import FileCache, PackageInfo, Requirement
from wsctl_manifests.documents.yaml_syntax import read_yaml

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
    """Read a pipeline's includes, and those of its child pipelines."""
    parents = [
        parent
        for top in read_yaml(path)
        for parent in (top, *(job["trigger"] for job in top.entries.values()))
    ]
    requirements = []
    for item in (item for parent in parents for item in parent["include"].items):
        project, component = item["project"], item["component"]
        remote = item["remote"] if item.entries else item
        if project.text:
            requirements.append(
                Requirement(project.text, "ci", project.line, url=f"/{project.text}")
            )
        elif component.text:
            url = "/" + component.text.partition("/")[2]
            requirements.append(Requirement(component.text, "ci", component.line, url=url))
        elif "://" in remote.text:
            requirements.append(Requirement(remote.text, "ci", remote.line, url=remote.text))
    return PackageInfo(requirements)
