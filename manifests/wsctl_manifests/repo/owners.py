"""Find a repo's owners: in its manifest, or else in CODEOWNERS, or else in a Backstage catalog."""

import os
from contextlib import suppress

from wsctl_manifests.base.text import decode
from wsctl_manifests.documents.document import read_bytes
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.repo.codeowners import SECTION, github_owners, gitlab_owners
from wsctl_manifests.repo.git_layout import config_file
from wsctl_manifests.repo.info import RepoInfo
from wsctl_manifests.repo.paths import MARKER, is_within, self_and_parents

# In the order in which each host looks.
_GITHUB = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS")
_GITLAB = ("CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")


def owners_of(repo: RepoInfo, root: str) -> list[str]:
    """Return the repo's owners. In a monorepo, the checkout's top CODEOWNERS applies."""
    return list(repo.manifest.owners) or folder_owners(repo.path, root)


def folder_owners(path: str, root: str) -> list[str]:
    """Return the owners that a folder's files name, apart from its manifest."""
    return _code_owners(path, root) or _catalog_owner(path)


def _code_owners(path: str, root: str) -> list[str]:
    """Use the nearest CODEOWNERS, up to the checkout's top or `root`."""
    for folder in self_and_parents(path):
        found = [name for name in (*_GITHUB, _GITLAB[-1]) if os.path.isfile(f"{folder}/{name}")]
        if found:
            file = os.path.relpath(os.path.join(path, MARKER, "file"), folder)
            return _match(folder, found, file.replace(os.sep, "/"))
        if os.path.exists(os.path.join(folder, ".git")) or is_within(root, folder):
            break
    return []


def _match(folder: str, found: list[str], file: str) -> list[str]:
    rules = _read(os.path.join(folder, found[0]))
    for_gitlab = [name for name in found if name in _GITLAB]
    has_sections = found[0] in _GITLAB and bool(SECTION.search(rules))
    if for_gitlab and (found[0] not in _GITHUB or _is_on_gitlab(folder, has_sections)):
        return gitlab_owners(_read(os.path.join(folder, for_gitlab[0])), file)
    return github_owners(rules, file)


def _is_on_gitlab(folder: str, has_sections: bool) -> bool:
    config = _read(config_file(folder))
    has_pipeline = os.path.exists(os.path.join(folder, ".gitlab-ci.yml"))
    return "github.com" not in config and ("gitlab" in config or has_pipeline or has_sections)


def _read(path: str) -> str:
    try:
        data = read_bytes(path)
    except (OSError, ParseError):
        return ""
    return decode(data, "replace")


def _catalog_owner(folder: str) -> list[str]:
    """Return the owner of the first component. Inference reports a catalog that is invalid."""
    for name in ("catalog-info.yaml", "catalog-info.yml"):
        if os.path.isfile(path := os.path.join(folder, name)):
            from wsctl_manifests.documents.yaml_syntax import read_yaml

            with suppress(FileNotFoundError, ParseError):
                entities = sorted(
                    read_yaml(path), key=lambda e: e["kind"].text.lower() != "component"
                )
                return [owner for e in entities if (owner := e["spec"]["owner"].text)][:1]
    return []
