"""The exported form of a contract, and its digest."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal

from msgspec import UNSET, Struct, UnsetType

from workspace_tool.team.model.channels import Audience, PostKind, Role
from workspace_tool.team.model.policy import Switch, Switches
from wsctl_manifests.base.text import normalize_name

CONTRACT_VERSION: Literal[1] = 1


class Member(Struct, frozen=True, omit_defaults=True):
    """A repo in the workspace. `path` is relative to the tree's root."""

    id: str
    path: str
    aliases: tuple[str, ...] = ()


class ContractChannel(Struct, frozen=True):
    """A channel, the kind of post that goes to it, and who receives those posts."""

    role: Role
    title: str
    kind: PostKind
    audience: Audience


class RepoPolicy(Struct, frozen=True):
    """One member's `agents` object.

    `defaults` and `profiles` have `enabled` and the lobby's switches. `channels` has the defaults
    for the other channels, and `profile_channels` has them for each profile.
    """

    messaging: bool = False
    defaults: Switches = {}
    profiles: dict[str, Switches] = {}
    overridable: list[Switch] = []
    channels: dict[Role, Switches] = {}
    # It is left out when empty, so that a saved contract without it keeps its digest.
    profile_channels: dict[str, dict[Role, Switches]] | UnsetType = UNSET

    def defaults_in(self, channel: Role) -> Switches:
        """Return the defaults for one channel."""
        return self.defaults if channel == "lobby" else self.channels.get(channel, {})

    def profile_in(self, name: str, channel: Role) -> Switches:
        """Return what a profile sets for one channel."""
        if channel == "lobby":
            return self.profiles.get(name, {})
        return (self.profile_channels or {}).get(name, {}).get(channel, {})


class Policy(Struct, frozen=True):
    """The workspace's defaults, and each member's policy by its id."""

    defaults: Switches
    repos: dict[str, RepoPolicy]
    channels: dict[Role, Switches] = {}

    def defaults_in(self, channel: Role) -> Switches:
        """Return the workspace's defaults for one channel."""
        return self.defaults if channel == "lobby" else self.channels.get(channel, {})


class Contract(Struct, frozen=True):
    """Everything that a substrate needs to serve a workspace."""

    contract_version: Literal[1]
    digest: str
    workspace: str
    members: list[Member]
    channels: list[ContractChannel]
    policy: Policy

    def member(self, name: str) -> Member | None:
        """Return the member with this id, or the only one with this alias. Case is ignored."""
        key = normalize_name(name)
        if found := next(
            (member for member in self.members if normalize_name(member.id) == key), None
        ):
            return found
        aliased = [member for member in self.members if key in map(normalize_name, member.aliases)]
        return aliased[0] if len(aliased) == 1 else None


def digest_of(document: Mapping[str, Any]) -> str:
    """Return the SHA-256 of every key but `digest`, as compact UTF-8 JSON with sorted keys."""
    content = {key: value for key, value in document.items() if key != "digest"}
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()
