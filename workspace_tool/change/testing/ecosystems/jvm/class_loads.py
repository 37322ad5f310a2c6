"""Find out, from the JVM's own log, which file each class was loaded from.

A class path is not enough: a class of the same name in an earlier entry hides the linked one.
"""

import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.request import url2pathname

from workspace_tool.change.testing.ecosystems.base import Site
from workspace_tool.change.testing.errors import Untested
from workspace_tool.change.testing.outcomes import read_lines

_LOAD = re.compile(r"(\S+) source: (?:jar:)?(file:[^!]+|/.+\.jar)")
_BUILD_TOOL = re.compile(r"org\.codehaus\.plexus\.classworlds\.launcher\.|org\.gradle\.launcher\.")


class Library(NamedTuple):
    """A linked library, as the JVM sees it."""

    classes: Collection[str]
    is_linked_copy: Callable[[Path], bool]
    """Whether a jar, or a folder of classes, was built from the snapshot."""


def log_variables(site: Site) -> dict[str, str]:
    """Return the variables that make each JVM write a log. Java 8 has none, and ignores them."""
    log = f'"-Xlog:class+load:file={site.reports / "classes-%p.log"}:none:filecount=0"'
    options = [site.shell.env.get("JAVA_TOOL_OPTIONS", ""), "-XX:+IgnoreUnrecognizedVMOptions", log]
    return {"JAVA_TOOL_OPTIONS": " ".join(options).strip()}


def classes_in_jar(jar: Path) -> set[str]:
    """Return the names of a jar's classes."""
    with zipfile.ZipFile(jar) as archive:
        names = [name for name in archive.namelist() if name.endswith(".class")]
    return {name.removesuffix(".class").replace("/", ".") for name in names}


def require_no_other_copy(site: Site, library: Library) -> None:
    """Raise `Untested` if a test took one of a library's classes from anywhere else."""
    for sources, is_build_tool in _sources(site, library):
        # Maven and Gradle are themselves built on libraries that may be the changed one.
        for source, name in sources.items() if not is_build_tool else ():
            if not library.is_linked_copy(source):
                raise Untested(f"the tests load {name} from {source}, not from the working copy")


def was_loaded(site: Site, library: Library) -> bool:
    """Return whether a test, a plugin or an annotation processor came from the linked copy."""
    return any(any(map(library.is_linked_copy, found)) for found, _ in _sources(site, library))


def note_whether_logged(site: Site) -> None:
    """Keep, for a later trial, the fact that this project's JVM writes the log."""
    if any(site.reports.glob("classes-*.log")):
        (site.scratch / "logs-classes").touch()


def is_logged(site: Site) -> bool:
    """Return whether an earlier trial had a log, so that its silence meant something."""
    return (site.scratch / "logs-classes").exists()


def _sources(site: Site, library: Library) -> Iterator[tuple[dict[Path, str], bool]]:
    """For each JVM, yield the sources of a library's classes, and whether it ran the build."""
    for log in site.reports.glob("classes-*.log"):
        sources, is_build_tool = {}, False
        for line in read_lines(log):
            is_build_tool = is_build_tool or bool(_BUILD_TOOL.match(line))
            load = _LOAD.match(line) if line.partition(" ")[0] in library.classes else None
            if load:
                sources[Path(url2pathname(load[2].removeprefix("file:")))] = load[1]
        yield sources, is_build_tool
