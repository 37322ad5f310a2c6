"""The protocol that each file in `languages/` implements."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from workspace_tool.change.symbols.files import Files
from workspace_tool.change.symbols.outline import Outline


class Place(NamedTuple):
    """A module, or with `name` something that is defined in it."""

    module: str
    name: str = ""


class EntryPoint(NamedTuple):
    """A module that other repos can import, under the name that they know it by.

    It has no places if the package names a file whose source cannot be found.
    """

    name: str
    places: list[Place]
    is_private: bool = False


class Layout(Protocol):
    """How the files of one repo form modules, and which module an import means."""

    def module_of(self, path: str) -> str:
        """Return the key of the module that a file belongs to."""

    def find_own(self, path: str, imported: str) -> list[Place]:
        """Return what an import in the file at `path` means, if it is in this repo."""

    def external_name(self, path: str, imported: str) -> str:
        """Return what another repo calls an import that this one may have renamed."""

    def find_exported(self, imported: str) -> list[Place]:
        """Return what another repo gets from this one with an import."""

    def entry_points(self) -> list[EntryPoint]:
        """Return the modules that make up the repo's interface."""

    def qualified_name(self, place: Place) -> str:
        """Return a name for something that no entry point leads to."""


@dataclass(frozen=True)
class Language:
    """A language whose symbols wsctl reads."""

    name: str
    suffixes: tuple[str, ...]
    related_suffixes: tuple[str, ...]
    """Files that can use this language's packages, and that have no reader."""
    package_files: tuple[str, ...]
    """The files that the layout reads."""
    read: Callable[[bytes, str], Outline]
    """Outline a file, given its content and its name."""
    is_importable: Callable[[str], bool]
    """Whether another repo could import the file at this path."""
    layout: Callable[[Files, Mapping[str, Outline]], Layout]
    needs_package_file: bool = False
    """Whether source can be imported only from a repo that has one."""
    vendor_folder: str | None = None
    """The name of a folder that holds copies of dependencies."""
    has_dotted_modules: bool = False
    """Whether `a.b` is a member of the module `a`, to which several repos may contribute."""
    is_typings: Callable[[str], bool] = lambda _: False
    """Whether a module only declares the types of another, which may disagree with it."""

    def exports(self, path: str) -> bool:
        """Return whether a file is source in this language that another repo could import."""
        return path.endswith(self.suffixes) and self.is_importable(path)

    def is_offered_by(self, files: Files) -> bool:
        """Return whether a repo has anything to import in this language."""
        is_packaged = not self.needs_package_file or bool(files.named(*self.package_files))
        return is_packaged and any(map(self.exports, files.blobs))
