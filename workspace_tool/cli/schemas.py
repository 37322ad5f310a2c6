"""`wsctl schema`: the JSON Schema of each format, generated from its type."""

from typing import Any

import msgspec
from msgspec import Struct

from workspace_tool.core.repo_settings import AgentSettings
from workspace_tool.core.settings import Settings
from workspace_tool.messages.storage.groups import Group
from workspace_tool.messages.storage.packages import Package, Request
from workspace_tool.team.goal_state.model import Goal, Plan
from workspace_tool.team.model.contract import Contract
from workspace_tool.team.store.events import Event
from wsctl_manifests.base.errors import NotFound, did_you_mean
from wsctl_manifests.repo.schema import ManifestFile, Requests


class ConfigFile(Struct):
    """`.prd_plugin/config.json`. Other tools may keep their own keys in it."""

    requests: Requests | None = None
    agents: AgentSettings | None = None


class RequestsFile(Struct):
    """`.prd_plugin/state/requests.json`, as wsctl writes it."""

    requests: list[Request]


FORMATS: dict[str, type] = {
    "manifest": ManifestFile,
    "config": ConfigFile,
    "settings": Settings,
    "requests": RequestsFile,
    "request": Request,
    "package": Package,
    "group": Group,
    "contract": Contract,
    "event": Event,
    "plan": Plan,
    "goal": Goal,
}
_ALIASES = {
    "services": "manifest",
    "tree": "settings",
    "wsctl": "settings",
    "record": "request",
}


def schema_of(name: str) -> dict[str, Any]:
    """Return the schema of one format. A file name, such as `wsctl.toml`, is accepted too."""
    stem = name.lower().removesuffix(".json").removesuffix(".toml")
    shape = FORMATS.get(_ALIASES.get(stem, stem))
    if shape is None:
        hint = f"{did_you_mean(name, FORMATS)}The formats are: {', '.join(FORMATS)}."
        raise NotFound("schema-unknown", f"There is no format called '{name}'.", hint)
    dialect = "https://json-schema.org/draft/2020-12/schema"
    if shape is Settings:  # pydantic validates these, and knows their bounds and descriptions.
        from pydantic import TypeAdapter

        return {"$schema": dialect, **TypeAdapter(Settings).json_schema()}
    schema = msgspec.json.schema(shape)
    top = schema["$defs"][schema["$ref"].rpartition("/")[2]]
    return {"$schema": dialect, **top, "$defs": schema["$defs"]}
