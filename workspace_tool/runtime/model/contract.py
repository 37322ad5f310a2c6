"""The published form of a contract, and its digest."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from workspace_tool.runtime.model.channels import Audience, PostKind, Role
from workspace_tool.runtime.model.policy import Switch, Switches
from wsctl_manifests.base.text import normalize_name

CONTRACT_VERSION: Literal[1] = 1


class Member(Struct, frozen=True, omit_defaults=True):
    """A repo of the workspace. `path` is from the tree's root."""

    id: str
    path: str
    aliases: tuple[str, ...] = ()


class ContractChannel(Struct, frozen=True):
    """A channel, the kind of post that goes to it, and to whom that is delivered."""

    role: Role
    title: str
    kind: PostKind
    audience: Audience


class RepoPolicy(Struct, frozen=True):
    """The `agents` table of one member. `channels` is kept for switches on one channel."""

    messaging: bool = False
    defaults: Switches = {}
    profiles: dict[str, Switches] = {}
    overridable: list[Switch] = []
    channels: dict[Role, Switches] = {}


class Policy(Struct, frozen=True):
    """The workspace's defaults, and each member's policy by its id."""

    defaults: Switches
    repos: dict[str, RepoPolicy]
    channels: dict[Role, Switches] = {}


class Contract(Struct, frozen=True):
    """All that a substrate must know to serve a workspace."""

    contract_version: Literal[1]
    digest: str
    workspace: str
    members: list[Member]
    channels: list[ContractChannel]
    policy: Policy

    def member(self, name: str) -> Member | None:
        """The member with this id, or else the only one with this alias, in any letter case."""
        key = normalize_name(name)
        if found := next(
            (member for member in self.members if normalize_name(member.id) == key), None
        ):
            return found
        aliased = [member for member in self.members if key in map(normalize_name, member.aliases)]
        return aliased[0] if len(aliased) == 1 else None


def digest_of(document: Mapping[str, Any]) -> str:
    """SHA-256 of all but the digest, as UTF-8 JSON with sorted keys and no spaces."""
    content = {key: value for key, value in document.items() if key != "digest"}
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
