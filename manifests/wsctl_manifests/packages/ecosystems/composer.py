"""`composer.json`. Names ignore letter case."""

from wsctl_manifests.packages.ecosystems.base import FileCache, PackageInfo, Requirement
from wsctl_manifests.packages.formats.members import find_members
from wsctl_manifests.packages.formats.tables import TableFile
from wsctl_manifests.packages.scopes import Scope

_TABLES: dict[str, Scope] = {"require": "runtime", "require-dev": "dev"}


def read(path: str, files: FileCache) -> PackageInfo:
    """Read a `composer.json`. A repository is not a dependency, but it says where one is."""
    file = TableFile(path)
    listed = [*file.find(list, "repositories"), *file.find(dict, "repositories").values()]
    sources = [
        (found.get("type"), str(found.get("url"))) for found in listed if isinstance(found, dict)
    ]
    patterns = [url for kind, url in sources if kind == "path"]
    members = (
        find_members(file.folder, "composer.json", patterns, extended=True) if patterns else []
    )
    others = filter(None, (files.load(TableFile, member) for member in members))
    folders = {other.find(str, "name").lower(): other.folder for other in others}
    urls = {
        url.rstrip("/").removesuffix(".git").rpartition("/")[2].lower(): url
        for kind, url in sources
        if kind in ("vcs", "git", "github", "gitlab")
    }
    requirements = [
        Requirement(
            f"{key} {file.text(table, key)}",
            scope,
            file.line(table, key),
            (key.lower(),),
            folder=folders.get(key.lower()),
            url=urls.get(key.lower().partition("/")[2]),
            is_url_a_guess=True,
            constraint=file.text(table, key),
        )
        for table, scope in _TABLES.items()
        for key in file.table(table)
        if "/" in key  # not `php` or an extension
    ]
    name = file.text("name")
    names = (name.lower(),) if name else ()
    description, version = file.find(str, "description"), file.find(str, "version")
    return PackageInfo(requirements, name, names, description, members=members, version=version)
