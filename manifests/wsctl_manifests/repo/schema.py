"""The canonical manifest and config, for `wsctl schema`. The readers accept more variants."""

from typing import Literal

from msgspec import Struct


class Repository(Struct):
    """The repo's identity. An id of `auto` follows the folder's name."""

    id: str = "auto"
    workspace: str | None = None
    owners: list[str] = []
    aliases: list[str] = []
    description: str = ""


class Consumes(Struct):
    """A service that this repo uses, and the id of the repo that provides it."""

    provider: str
    service: str = ""


class Provides(Struct):
    """A service that this repo offers, a repo that uses it, and the files that implement it."""

    consumer: str = ""
    service: str = ""
    paths: list[str] = []


class ManifestFile(Struct):
    """`.prd_plugin/services.json`, or `services.toml`."""

    repository: Repository
    consumes: list[Consumes] = []
    provides: list[Provides] = []


class Requests(Struct):
    """Peers by id and path, the hub's path, and which senders are accepted."""

    peers: dict[str, str] = {}
    upstream_hub_path: str | None = None
    accept: Literal["any", "mutual"] = "any"
    dispatch: bool = True
