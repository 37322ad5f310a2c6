"""What several ecosystems need."""

from pathlib import Path
from typing import Any

from workspace_tool.change.testing.errors import Untested
from wsctl_manifests.documents.document import Document
from wsctl_manifests.documents.errors import ParseError

PROBES = Path(__file__).parent / "probes"
"""The files that are loaded into the dependant's own processes."""

SABOTAGE_MESSAGE = "wsctl broke this copy on purpose, to see whether the tests load it"


def read_table(file: Path) -> dict[str, Any]:
    """Return the content of a JSON or TOML file. A missing file is empty."""
    try:
        return Document.read(str(file)).value
    except FileNotFoundError:
        return {}
    except ParseError as error:
        raise Untested(f"{file.name} cannot be read: {error}") from None


def overwrite(file: Path, content: bytes) -> None:
    """Replace a file. Writing into it would also change the cache that it may be linked to."""
    mode = file.stat().st_mode
    file.unlink()
    file.write_bytes(content)
    file.chmod(mode)


def npm_range_allows(constraint: str, version: str) -> bool:
    """Judge a prerelease as the release that it leads to. A tag or a URL excludes nothing."""
    import semantic_version

    try:
        release = semantic_version.Version.coerce(version).truncate()
        return release in semantic_version.NpmSpec(constraint)
    except (ValueError, AttributeError):
        return True
