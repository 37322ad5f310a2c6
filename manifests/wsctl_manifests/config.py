"""A repo's `config.json`: its peers, its hub, and whom it accepts requests from."""

from msgspec import Struct

from wsctl_manifests.base.findings import Finding
from wsctl_manifests.declarations import Declaration
from wsctl_manifests.documents.fields import Field, ParseContext, normalize_key
from wsctl_manifests.paths import RepoPaths

_REQUESTS_KEYS = dict.fromkeys(
    map(normalize_key, ("peers", "upstream_hub_path", "accept")), "requests"
)


class Config(Struct, frozen=True):
    """What a config says about requests. Other features read their own tables from `top`."""

    declarations: tuple[Declaration, ...] = ()
    accepts_only_mutual: bool = False
    top: Field | None = None
    findings: tuple[Finding, ...] = ()


def read_config(places: RepoPaths) -> Config:
    """Read as much as can be read. What cannot is in `findings`."""
    reading = ParseContext("config-invalid")
    top = reading.open(places.config)
    if top is None:
        return Config(findings=tuple(reading.findings))
    [requests] = top.pick("requests")
    top.report_misplaced_keys(_REQUESTS_KEYS)
    peers, hub, accept = requests.pick("peers|peer", "upstream_hub_path", "accept")
    declarations = _peers(peers)
    if hub_path := hub.path():
        declarations.append(Declaration("hub", "", hub_path, hub))
    only_mutual = accept.choice("any", "mutual") == "mutual"
    return Config(tuple(declarations), only_mutual, top, tuple(reading.findings))


def _peers(peers: Field) -> list[Declaration]:
    """A table of ids and paths, or else a list in which each item is an id or a path."""
    if isinstance(peers.value, dict):
        return [Declaration("peers", name, at.path(), at) for name, at in peers.entries() if name]
    declarations = []
    for item in peers.items():
        if isinstance(item.value, dict):
            name, path = item.pick("id|name", "path")
            if name.text() or path.path():
                declarations.append(Declaration("peers", name.text(), path.path(), path))
            else:
                declarations += _peers(item)
        elif word := item.path():
            is_path = "/" in word or word.startswith((".", "~"))
            declarations.append(
                Declaration("peers", *(("", word) if is_path else (word, "")), item)
            )
    return declarations
