"""The module sources of Terraform, OpenTofu and Terragrunt."""

import os
import re
from collections.abc import Iterator
from typing import Any

from workspace_tool.adopt.ecosystems.base import (
    FileCache,
    Line,
    PackageInfo,
    Problem,
    Requirement,
    resolve_path,
)
from workspace_tool.adopt.formats.source import MAX_SCRIPT_BYTES, read_source
from workspace_tool.adopt.formats.tables import TableFile
from wsctl_manifests.documents.errors import ParseError, TooDeep

_REGISTRY = re.compile(
    r"(?:tfr://)?(?:([\w-]++\.[\w.:-]++)?/)?([\w-]++)/([\w-]++)/(\w++)(?://.*|\?.*)?"
)
_PUBLIC_REGISTRIES = (None, "registry.terraform.io", "registry.opentofu.org")
_MAX_CHECKED_LENGTH = 16_384  # Of a `main.tf` that is parsed only to report a syntax error.
_MAY_HAVE_MODULE = re.compile(r"^[ \t]*+module\b", re.MULTILINE)


def read(path: str, _files: FileCache) -> PackageInfo:
    """Read an HCL file. The parser is slow, so most files that name no module are skipped."""
    text, name = read_source(path, MAX_SCRIPT_BYTES), os.path.basename(path)
    package = PackageInfo()
    is_checked = name == "main.tf" and len(text) <= _MAX_CHECKED_LENGTH
    if is_checked or name == "terragrunt.hcl" or _MAY_HAVE_MODULE.search(text):
        for source, line in _sources(text, "terraform" if name.endswith(".hcl") else "module"):
            if re.fullmatch(r'"[^"]*"', source) and "${" not in source.partition("?")[0]:
                package.requirements.append(_requirement(source[1:-1], path, line))
            else:
                cause = "a module's source is computed, and expressions are not evaluated"
                package.problems.append(Problem("unsupported", cause, line))
    return package


def read_json(path: str, _files: FileCache) -> PackageInfo:
    """Read a `.tf.json` file."""
    file = TableFile(path)
    sources = (("module", name, "source") for name in file.find(dict, "module"))
    return PackageInfo([_requirement(file.text(*keys), path, file.line(*keys)) for keys in sources])


def _sources(text: str, block_type: str) -> Iterator[tuple[str, int]]:
    import hcl2
    from lark import LarkError

    try:
        tree = hcl2.parses_to_tree(text + "\n")
    except LarkError as error:
        line = min(max(getattr(error, "line", 1), 1), text.count("\n") + 1)
        raise ParseError("not valid HCL", line) from None
    except RecursionError:
        raise TooDeep from None
    for block in _named(tree, "block", block_type):
        for attribute in _named(block, "attribute", "source"):
            value = attribute.children[-1].meta
            yield text[value.start_pos : value.end_pos], value.line


def _named(parent: Any, rule: str, name: str) -> Iterator[Any]:
    """Yield the blocks or attributes with a name, in the body of a file or a block."""
    for body in (child for child in parent.children if getattr(child, "data", "") == "body"):
        for child in body.children:
            if getattr(child, "data", "") == rule and child.children[0].children == [name]:
                yield child


def _requirement(source: str, path: str, line: Line) -> Requirement:
    if source.startswith((".", "/")):
        return Requirement(
            source, "deploy", line, folder=resolve_path(os.path.dirname(path), source)
        )
    registry = _REGISTRY.fullmatch(source)
    if not registry or registry[1] in ("github.com", "bitbucket.org"):
        return Requirement(source, "deploy", line, url=source)
    # A registry requires this repo name. The public one takes the namespace from the repo's owner.
    host, namespace, name, provider = registry.groups()
    owner = namespace.lower() if host in _PUBLIC_REGISTRIES else ""
    return Requirement(
        source, "deploy", line, repo_names=(f"terraform-{provider}-{name}".lower(),), owner=owner
    )
