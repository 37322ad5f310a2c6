"""What a package file says, in the terms that all ecosystems share."""

import os
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeVar

from msgspec import Struct, structs

from wsctl_manifests.base.urls import without_credentials
from wsctl_manifests.documents.errors import ParseError
from wsctl_manifests.packages.scopes import Scope
from wsctl_manifests.repo.paths import self_and_parents

T = TypeVar("T")

_MAX_PATH_LENGTH = 4096  # Resolving a path takes time in proportion to the square of its length.

Line = int | Callable[[], int] | None
"""A line, or a function that finds it. Few requirements name a sibling, so few need theirs."""

TakenBy = Literal["name", "path", "url"]
"""How a consumer gets a package. Only by `path` does it use the provider's checkout."""


class Requirement(Struct, frozen=True):
    """One direct dependency. A `folder` outranks a `url`, which outranks the names."""

    text: str
    """The requirement as the file states it."""
    scope: Scope
    line: Line
    names: tuple[str, ...] = ()
    """Package names in the form in which the ecosystem compares them, best match first."""
    folder: str | None = None
    url: str | None = None
    """The git repo that it comes from."""
    is_url_a_guess: bool = False
    """Whether a repo with another remote can still match by name."""
    repo_names: tuple[str, ...] = ()
    """What its repo is called by convention, in lower case, if no package has one of `names`."""
    owner: str = ""
    """If set, a repo that has remotes matches by name only if one of them has this owner."""
    namespace: str = ""
    """For an image, who publishes it. A repo with another owner must show that it does."""
    is_local: bool = False
    """Whether it is a workspace reference, which a private package can satisfy."""
    file: str | None = None
    """The file that states it, if that is an included one."""
    constraint: str = ""
    """The range of versions as it is written, if there is one."""
    taken_by: TakenBy | None = None
    """Set only where `folder` or `url` would mislead, as the URL that a Go module's name gives."""
    range_line: Line = None
    """Where the range is written, if that may not be on `line`."""
    range_file: str = ""
    """The file of `range_line` if it is another, such as a catalog, from this file's folder."""

    def __post_init__(self) -> None:
        for field in ("text", "constraint", "url"):
            value = getattr(self, field)
            if value and ("@" in value or "?" in value):
                structs.force_setattr(self, field, without_credentials(value))


class Problem(Struct, frozen=True):
    """A part of a file that was skipped, because it is invalid or is computed by code."""

    kind: Literal["invalid", "unsupported"]
    cause: str
    line: int | None = None
    file: str | None = None

    def __post_init__(self) -> None:
        structs.force_setattr(self, "cause", without_credentials(self.cause))


class PackageInfo(Struct, frozen=True):
    """What one file publishes and requires."""

    requirements: list[Requirement] = []
    name: str = ""
    names: tuple[str, ...] = ()
    """The names that it publishes, in the form of `Requirement.names`."""
    description: str = ""
    is_private: bool = False
    repository: str = ""
    """The URL of the repo that the package says it is from."""
    members: list[str] = []
    """The package files that it brings into its workspace."""
    is_workspace: bool = False
    """Whether `members` is complete, so that any other package below is not part of the build."""
    links_members: bool = False
    """Whether a member gets another from its folder, though it asks for it by name and version."""
    problems: list[Problem] = []
    missing_parent: str = ""
    """The name of a package that it inherits from, and that no path leads to."""
    version: str = ""
    """Its own version, if the file spells it out."""
    shares_version: bool = False
    """Whether it takes its version from its workspace."""


class FileCache:
    """The files that many packages refer to, such as a parent POM, each parsed once."""

    def __init__(self) -> None:
        self._results: dict[tuple[object, str], Any] = {}
        self.parents: dict[str, str] = {}
        """The file of each package that another names as its `missing_parent`."""

    def load(self, parse: Callable[[str], T], path: str) -> T | None:
        """Return a parsed file, or None. An invalid one is reported when it is read for itself."""
        if (parse, path) not in self._results:
            try:
                self._results[parse, path] = parse(path)
            except (FileNotFoundError, ParseError):
                self._results[parse, path] = None
        result: T | None = self._results[parse, path]
        return result

    def above(self, parse: Callable[[str], T], folder: str, name: str) -> Iterator[T]:
        """Yield the files with this name in a folder and its parents, nearest first."""
        for parent in folders_to_top(folder):
            if (found := self.load(parse, os.path.join(parent, name))) is not None:
                yield found


def folders_to_top(folder: str) -> Iterator[str]:
    """Yield a folder and its parents, up to the top of its checkout."""
    for parent in self_and_parents(folder):
        yield parent
        if os.path.isdir(os.path.join(parent, ".git")):
            return


def resolve_path(folder: str, path: object) -> str | None:
    """Return where a path in a package file leads, or None if the value is not a path."""
    if not isinstance(path, str) or len(path) > _MAX_PATH_LENGTH or not path.isprintable():
        return None
    return os.path.normpath(os.path.join(folder, os.path.expanduser(path.replace("\\", "/"))))
