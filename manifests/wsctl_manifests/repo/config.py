"""A repo's `config.json`: its peers, its hub, and which repos it accepts requests from."""

from msgspec import Struct

from wsctl_manifests.base.findings import Finding
from wsctl_manifests.documents.fields import Field, ParseContext, normalize_key
from wsctl_manifests.repo.declarations import Declaration
from wsctl_manifests.repo.misplaced import check_config
from wsctl_manifests.repo.paths import RepoPaths


class Config(Struct, frozen=True, gc=False):
    """The `requests` section of a config. Other features read their sections from `top`."""

    declarations: tuple[Declaration, ...] = ()
    accepts_only_mutual: bool = False
    top: Field | None = None
    findings: tuple[Finding, ...] = ()
    allows_dispatch: bool = True


def read_config(paths: RepoPaths) -> Config:
    """Read a repo's config. Problems are returned in `findings`, not raised."""
    parsing = ParseContext("config-invalid")
    top = parsing.open(paths.config)
    if top is None:
        return Config(findings=tuple(parsing.findings))
    [requests] = top.pick("requests")
    check_config(top)
    peers, hub, accept = requests.pick("peers|peer", "upstream_hub_path", "accept")
    declarations = _peers(peers)
    if hub_path := hub.path():
        declarations.append(Declaration("hub", "", hub_path, hub))
    only_mutual = accept.choice("any", "mutual") == "mutual"
    # Other tools may use this key or a similar one, so nothing about it is a finding.
    entries = requests.value.items() if isinstance(requests.value, dict) else ()
    dispatch = {str(value).lower() for key, value in entries if normalize_key(key) == "dispatch"}
    allows_dispatch = dispatch.isdisjoint(("false", "no", "off", "0"))
    return Config(tuple(declarations), only_mutual, top, tuple(parsing.findings), allows_dispatch)


def _peers(peers: Field) -> list[Declaration]:
    """Parse a table of ids and paths, or a list in which each item is an id or a path."""
    if isinstance(peers.value, dict):
        return [
            Declaration("peers", name, field.path(), field)
            for name, field in peers.entries()
            if name
        ]
    declarations = []
    for item in peers.items():
        if isinstance(item.value, dict):
            name, path = item.pick("id|name", "path")
            if name.text() or path.path():
                declarations.append(Declaration("peers", name.text(), path.path(), path))
            else:
                declarations += _peers(item)
        elif value := item.path():
            if "/" in value or value.startswith((".", "~")):
                declarations.append(Declaration("peers", name="", path=value, field=item))
            else:
                declarations.append(Declaration("peers", name=value, field=item))
    return declarations
