"""Compose files and Dockerfiles: build contexts, and images that other repos build."""

import io
import os
import re
from collections import deque
from collections.abc import Iterator, Mapping

from wsctl_manifests.documents.source import read_source
from wsctl_manifests.documents.yaml_syntax import YamlValue, read_yaml
from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    PackageInfo,
    Requirement,
    resolve_path,
)
from wsctl_manifests.packages.folders import has_dev_word
from wsctl_manifests.packages.scopes import Scope

MAX_DOCKERFILE_BYTES = 256 * 2**10  # The parser is quadratic in the lines of one instruction.

_VARIABLE = re.compile(r"\$\{(\w++)(?::?([-?+])([^${}]*+))?\}|\$(\w++)")
UNKNOWN = "?"
"""What stands for a variable whose value is set elsewhere."""

_DOCKER_HUB = ("docker.io", "index.docker.io", "registry-1.docker.io", "registry.hub.docker.com")
# These publish other people's software under its own name, so a match would be a coincidence.
_DISTRIBUTORS = frozenset(
    {"library", "bitnami", "bitnamilegacy", "chainguard", "cimg", "circleci", "distroless"}
    | {"amd64", "arm32v7", "arm64v8", "i386", "mcr.microsoft.com", "mirror.gcr.io", "dhi.io"}
)
_HEREDOC = re.compile(r"""(?<![<(\w])<<-?(["']?)([A-Za-z_][\w.-]*+)\1(?=\s|$)""")
_MAX_VALUE = 500


def read_compose(path: str, _files: FileCache) -> PackageInfo:
    """Read a Compose file. A service that has `build` produces its image, and does not need it."""
    folder = os.path.dirname(path)
    scope: Scope = "dev" if has_dev_word(os.path.basename(path)) else "deploy"
    requirements: list[Requirement] = []
    built: list[str] = []
    for top in read_yaml(path):
        included = [file for item in top["include"].items for file in item["path"].items or [item]]
        services = top["services"] if top["services"].exists else top  # Version 1 had no key.
        for name, service in services.entries.items():
            if services is top and name.startswith("x-"):
                continue
            build, image = service["build"], service["image"]
            context = build["context"] if build.entries else build
            requirements += _locations(
                [context, *build["additional_contexts"].entries.values()], folder, scope
            )
            included.append(service["extends"]["file"])
            if found := _image(_interpolate(image.text, {}), scope, image.line):
                if not build.exists:
                    requirements.append(found)
                elif not re.search(r"\.\./\w|:", context.text):
                    built += found.names
        requirements += _locations(included, folder, scope, are_files=True)
    return PackageInfo(requirements, names=tuple(built))


def read_dockerfile(path: str, _files: FileCache) -> PackageInfo:
    """Read the images in `FROM` and `--from`, with the defaults of build arguments."""
    from dockerfile_parse import DockerfileParser

    content = io.BytesIO(_without_heredocs(read_source(path, MAX_DOCKERFILE_BYTES)).encode())
    scope: Scope = "dev" if has_dev_word(os.path.basename(path)) else "build"
    arguments: dict[str, str] = {}
    requirements = []
    for instruction in DockerfileParser(fileobj=content).structure:
        verb, words = instruction["instruction"], instruction["value"].split()
        images = []
        if verb == "ARG":
            for name, _, value in (word.partition("=") for word in words if "=" in word):
                arguments.setdefault(name, _interpolate(value.strip("\"'"), arguments))
        elif verb == "FROM":
            images = [word for word in words if not word.startswith("--")][:1]
        elif verb in ("COPY", "RUN"):
            flags = " ".join(word for word in words[:5] if word.startswith(("--from=", "--mount=")))
            images = re.findall(r"\bfrom=([^\s,]+)", flags)
        for image in images:
            if found := _image(_interpolate(image, arguments), scope, instruction["startline"] + 1):
                requirements.append(found)
    return PackageInfo(requirements)


def _without_heredocs(text: str) -> str:
    """Blank the bodies of here-documents, which the parser would take for instructions."""
    lines = text.split("\n")
    last_use = {line.strip(): number for number, line in enumerate(lines)}
    delimiters: deque[str] = deque()
    for number, line in enumerate(lines):
        if delimiters:
            lines[number] = ""
            if line.strip() == delimiters[0]:
                delimiters.popleft()
        elif not line.lstrip().startswith("#"):
            words = (found[2] for found in _HEREDOC.finditer(line))
            delimiters.extend(word for word in words if last_use.get(word, 0) > number)
    return "\n".join(lines)


def _locations(
    values: list[YamlValue], folder: str, scope: Scope, *, are_files: bool = False
) -> Iterator[Requirement]:
    for value in values:
        location = _interpolate(value.text, {})
        if re.match(r"[\w+]+://|git@|github\.com/", location):
            yield Requirement(value.text, scope, value.line, url=location)
        elif location and (path := resolve_path(folder, location)):
            yield Requirement(
                value.text, scope, value.line, folder=os.path.dirname(path) if are_files else path
            )


def namespace_of(image: str) -> str:
    """Return who publishes an image: the first folder after its registry, or else the registry."""
    *prefix, _ = image.strip("\"'").lower().partition("@")[0].split("/")
    has_registry = prefix[1:] and re.search(rf"[.:{UNKNOWN}]|^localhost$", prefix[0])
    return prefix[1] if has_registry else "".join(prefix[:1])


def _image(reference: str, scope: Scope, line: int | None) -> Requirement | None:
    """Match an image by the last part of its name, but only if it has a namespace."""
    *prefix, last = reference.strip("\"'").lower().partition("@")[0].split("/")
    prefix, name = [part for part in prefix if part not in _DOCKER_HUB], last.partition(":")[0]
    if not prefix:
        return None
    if _DISTRIBUTORS.intersection(prefix):
        return Requirement(reference, scope, line, url=f"github.com/{prefix[-1]}/{name}")
    is_on_forge = prefix[0] in ("ghcr.io", "registry.gitlab.com") and len(prefix) > 1
    holder = prefix[2:][-1:] if is_on_forge else []  # These allow `owner/repo/image`.
    owner = prefix[1] if is_on_forge and UNKNOWN not in prefix[1] else ""
    if prefix in ([name], ["quay.io", name]):  # A project's own image, such as `grafana/grafana`.
        owner = name
    return Requirement(
        reference,
        scope,
        line,
        names=(f"{prefix[-1]}/{name}",),
        repo_names=(name, f"docker-{name}", f"{name}-docker", *holder),
        owner=owner,
        namespace=namespace_of(reference),
    )


def _interpolate(text: str, values: Mapping[str, str]) -> str:
    def value_of(found: re.Match[str]) -> str:
        default = found[3] if found[2] == "-" else UNKNOWN
        return values.get(found[1] or found[4]) or default

    for _ in range(3):  # A default can hold another variable.
        text = _VARIABLE.sub(value_of, text[:_MAX_VALUE])
    return text
