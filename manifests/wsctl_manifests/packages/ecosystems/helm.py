"""A Helm chart's dependencies, in `Chart.yaml` or the older `requirements.yaml`."""

import os
import re

from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.documents.yaml_syntax import YamlValue, read_yaml
from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    PackageInfo,
    Problem,
    Requirement,
    resolve_path,
)

_OWNER = re.compile(r"https?://([\w-]+)\.github\.io|oci://ghcr\.io/([\w-]+)")
# Their charts have common names, such as `redis` and `common`.
_PUBLIC = re.compile(r"(bitnami)|charts\.(helm)\.sh|kubernetes-charts|^(?:@|alias:)stable$")


def read(path: str, _files: FileCache) -> PackageInfo:
    """Read a chart."""
    chart = next(iter(read_yaml(path)), YamlValue())
    name, older = chart["name"].text, os.path.join(os.path.dirname(path), "requirements.yaml")
    requirements, problems = [_requirement(item, path) for item in chart["dependencies"].items], []
    try:
        requirements += [
            _requirement(item, older)
            for top in read_yaml(older)
            for item in top["dependencies"].items
        ]
    except FileNotFoundError:
        pass
    except ParseError as error:
        problems.append(Problem("invalid", error.cause, error.line, older))
    is_wrapper = any(found.text.partition(" ")[0] == name for found in requirements)
    names = (name,) if name else ()
    return PackageInfo(
        requirements, name, names, chart["description"].text, is_wrapper, problems=problems
    )


def _requirement(item: YamlValue, file: str) -> Requirement:
    name, repository, folder = item["name"].text, item["repository"].text, os.path.dirname(file)
    text, line = f"{name} {item['version'].text}".strip(), item["name"].line
    if not repository or repository.startswith("file://"):
        path = resolve_path(folder, repository.removeprefix("file://") or f"charts/{name}")
        is_there = path and os.path.isdir(path)
        names = (name,) if not repository and not is_there else ()
        return Requirement(text, "deploy", line, names, folder=None if names else path, file=file)
    if public := _PUBLIC.search(repository):
        return Requirement(
            text, "deploy", line, url=f"github.com/{public[1] or 'helm'}/charts", file=file
        )
    owner = _OWNER.match(repository.lower())
    return Requirement(
        text, "deploy", line, (name,), owner=(owner[1] or owner[2]) if owner else "", file=file
    )
