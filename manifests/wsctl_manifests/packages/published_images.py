"""Find the namespaces under which a repo's build and CI files publish container images.

These files are scripts, so this looks for the usual ways to push or tag. To pull an image, run it
or build on it does not count.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.documents.source import MAX_SCRIPT_BYTES, read_source
from wsctl_manifests.packages.ecosystems.docker import UNKNOWN, namespace_of

_FILES = (
    *(".github/workflows/*.y*ml", ".gitlab-ci.y*ml", ".gitlab/**/*.y*ml", ".circleci/config.yml"),
    *("Jenkinsfile*", "azure-pipelines*.y*ml", "bitbucket-pipelines.yml", "cloudbuild*.y*ml"),
    *("[Mm]akefile", "*.mk", "[Jj]ustfile", "Taskfile.y*ml", "*.sh", "scripts/*.sh", "ci/*"),
    *("docker-bake.*", "skaffold.y*ml", ".goreleaser.y*ml", "package.json"),
    *("pom.xml", "build.gradle*", "buildspec*.y*ml", ".travis.yml", "Earthfile"),
)
_MAX_LINE = 1000
_ASSIGNMENT = re.compile(
    r"^[ \t]*+(?:export )?(\w++)[ \t]*+(?:[:?]?=|:)[ \t]*+[\"']?([^\s\"']++)", re.MULTILINE
)
_VARIABLE = re.compile(
    r"\$\{\{ *+(?:env\.)?([^{}]*?) *+\}\}|\$[({](\w++)(?::-([^${}]*+))?[)}]|\$(\w++)"
)
_IMAGE = re.compile(rf"[\w.:{UNKNOWN}-]++(?:/[\w.{UNKNOWN}-]++)++")
_COMMAND = re.compile(
    r"""\b(?:docker|podman|buildah)(?:\ image|\ manifest)?\ push(?:\ -\S++)*+\ (\S++)
    | \s--destination[\ =](\S++)
    | docker\.build\((\S++)""",
    re.VERBOSE,
)
_BUILD = re.compile(r"\b(?:docker|podman|buildah|buildx)(?: image)? (?:build|bud)\b([^;&|]*+)")
_TAG_OPTION = re.compile(r" (?:-t|--tag)[ =](\S++)")
# The inputs of GitHub's Docker actions, and the settings of bake, GoReleaser and Skaffold.
_LIST_KEY = re.compile(r"([ \t-]*+)(?:tags|images|image_templates|artifacts) *+[:=](.*)")
_JIB_TARGET = re.compile(r"(?:<to>\s*+<image>|\bto(?:\s*+\{\s*+|\.)image\s*+=\s*+)(\S++)")


def published_namespaces(project: str) -> set[str]:
    """Return the namespaces, in the form of `Requirement.namespace`."""
    found = set()
    for path in (path for pattern in _FILES for path in Path(project).glob(pattern)):
        with suppress(FileNotFoundError, ParseError):
            text = _with_variables(read_source(str(path), MAX_SCRIPT_BYTES))
            images = (image for target in _targets(text) for image in _IMAGE.findall(target))
            found |= set(map(namespace_of, images))
    return found


def _with_variables(text: str) -> str:
    """Join continued lines, drop comments, and fill in the variables that the file itself sets."""
    lines = re.sub(r"\\\n\s*+", " ", text).split("\n")
    text = "\n".join(line for line in lines if not line.lstrip().startswith("#"))
    values: dict[str, str] = {}

    def value_of(found: re.Match[str]) -> str:
        return values.get(found[1] or found[2] or found[4]) or found[3] or UNKNOWN

    for name, value in _ASSIGNMENT.findall(text):
        values.setdefault(name, _VARIABLE.sub(value_of, value[:_MAX_LINE])[:100])
    return "\n".join(_VARIABLE.sub(value_of, line[:_MAX_LINE]) for line in text.split("\n"))


def _targets(text: str) -> Iterator[str]:
    """Yield each piece of text that says where an image goes."""
    yield from _JIB_TARGET.findall(text)
    list_indent = None
    for line in text.split("\n"):
        yield from ("".join(groups) for groups in _COMMAND.findall(line))
        for options in _BUILD.findall(line):
            yield from _TAG_OPTION.findall(options)
        indent = len(line) - len(line.lstrip(" \t-"))
        key = _LIST_KEY.match(line)
        if key:
            list_indent = indent
            yield key[2]
        elif list_indent is not None and indent > list_indent:
            yield line
        else:
            list_indent = None
