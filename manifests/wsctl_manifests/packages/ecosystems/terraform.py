"""The module sources of Terraform, OpenTofu and Terragrunt."""

import os
import re

from wsctl_manifests.documents.source import MAX_SCRIPT_BYTES, read_source
from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    Line,
    PackageInfo,
    Problem,
    Requirement,
    resolve_path,
)
from wsctl_manifests.packages.formats import hcl
from wsctl_manifests.packages.formats.tables import TableFile

_REGISTRY = re.compile(
    r"(?:tfr://)?(?:([\w-]++\.[\w.:-]++)?/)?([\w-]++)/([\w-]++)/(\w++)(?://.*|\?.*)?"
)
_PUBLIC_REGISTRIES = (None, "registry.terraform.io", "registry.opentofu.org")
_MAX_CHECKED_LENGTH = 16_384
_MAY_HAVE_MODULE = re.compile(r"^[ \t]*+module\b", re.MULTILINE)


def read(path: str, _files: FileCache) -> PackageInfo:
    """Read an HCL file. Only a short `main.tf` is checked for syntax errors throughout."""
    text, name = read_source(path, MAX_SCRIPT_BYTES), os.path.basename(path)
    package, block_type = PackageInfo(), "terraform" if name.endswith(".hcl") else "module"
    if name == "main.tf" and len(text) <= _MAX_CHECKED_LENGTH:
        hcl.parse(text)
    if name == "terragrunt.hcl" or _MAY_HAVE_MODULE.search(text):
        for source, line in hcl.block_attributes(text, block_type, "source"):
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
