"""`.gitmodules`."""

import os
import posixpath

from wsctl_manifests.documents.git_config import parse_git_config
from wsctl_manifests.documents.source import read_source
from wsctl_manifests.packages.ecosystems.base import (
    FileCache,
    PackageInfo,
    Requirement,
    resolve_path,
)
from wsctl_manifests.repo.remotes import parse_url, remote_urls


def read(path: str, _files: FileCache) -> PackageInfo:
    """Read the submodules' URLs. A relative one starts at the repo's remote, if it has one."""
    folder, requirements = os.path.dirname(path), []
    for section, _, key, value, line in parse_git_config(read_source(path)):
        if (section, key) != ("submodule", "url"):
            continue
        if not value.startswith(("./", "../")):
            requirements.append(Requirement(value, "build", line, url=value))
        elif urls := remote_urls(folder):
            remote, _ = parse_url(urls[0])
            # A colon keeps an alias such as `work:` in the form that git expands.
            separator = ":" if remote.host and "." not in remote.host else "/"
            url = remote.host + separator + posixpath.normpath(posixpath.join(remote.path, value))
            requirements.append(Requirement(value, "build", line, url=url))
        else:
            target = resolve_path(folder, value.removesuffix(".git"))
            requirements.append(Requirement(value, "build", line, folder=target, taken_by="url"))
    return PackageInfo(requirements)
