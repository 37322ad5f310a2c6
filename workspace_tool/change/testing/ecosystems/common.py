"""What several ecosystems need."""

from pathlib import Path
from typing import Any

from workspace_tool.change.testing.ecosystems.base import Site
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


def require_in_snapshot(site: Site, path: Path) -> None:
    """Raise `Untested` if a write to `path` would follow a link to a file of the user's."""
    if not path.resolve().is_relative_to(site.tree.resolve()):
        raise Untested(f"linking must change {path}, which leads to {path.resolve()}")


def write_in_snapshot(site: Site, file: Path, content: bytes) -> None:
    """Write a file of the snapshot. If it is a symbolic link, replace the link."""
    require_in_snapshot(site, file.parent)
    file.parent.mkdir(exist_ok=True)
    file.unlink(missing_ok=True)
    file.write_bytes(content)
