"""Turn a function into a tool. Its signature defines the schema and validates the arguments."""

import inspect
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any

import msgspec

from workspace_tool.core.context import Context
from wsctl_manifests.base.errors import BadInput, did_you_mean
from wsctl_manifests.base.findings import Report

AllowSecret = Annotated[bool, msgspec.Meta(description="Only if a refused secret is not real")]


@dataclass(frozen=True)
class Call:
    """The context of one tool call.

    `memory` is per-repo state that lasts as long as the server. `host_session` is the host's id for
    the conversation that made the call, if the host sent one.
    """

    context: Context
    memory: dict[str, str] = field(default_factory=dict)
    cancelled: threading.Event = field(default_factory=threading.Event)
    host_session: str | None = None


@dataclass(frozen=True)
class Tool:
    """A function that takes a `Call` and the tool's arguments. Its docstring is the description.

    Describe an argument with `Annotated[..., msgspec.Meta(description=...)]`. A trailing `_` is
    dropped from an argument's name. `more` is appended to the description.
    """

    run: Callable[..., object]
    read_only: bool = False
    more: str = ""
    destructive: bool = False
    """Whether it can end or discard someone's work. Hosts ask the user before they run it."""

    @property
    def name(self) -> str:
        """The tool's name."""
        return self.run.__name__

    @property
    def description(self) -> str:
        """The docstring as one paragraph."""
        return " ".join(f"{self.run.__doc__ or ''} {self.more}".split())

    @cached_property
    def schema(self) -> dict[str, Any]:
        """The input schema, kept minimal because hosts include it in every prompt."""
        _, components = msgspec.json.schema_components([self._arguments])
        full_schema = components[self.name]
        properties = {name: _compact(schema) for name, schema in full_schema["properties"].items()}
        required = {"required": full_schema["required"]} if full_schema["required"] else {}
        return {
            "type": "object",
            "properties": properties,
            **required,
            "additionalProperties": False,
        }

    def __call__(self, call: Call, arguments: dict[str, Any]) -> object:
        known = list(self.schema["properties"])
        hint = f"{self.name} takes: {', '.join(known) or 'no arguments'}."
        if unknown := next((name for name in arguments if name not in known), None):
            message = f"There is no argument '{unknown}'."
            raise BadInput("usage", message, did_you_mean(unknown, known) + hint)
        provided = {
            name: _decode_list(value, self.schema["properties"][name])
            for name, value in arguments.items()
            if value is not None
        }
        try:
            validated = msgspec.convert(provided, self._arguments, strict=False)
        except msgspec.ValidationError as error:
            raise BadInput("usage", f"{error}.", hint) from None
        result = self.run(call, **msgspec.structs.asdict(validated))
        if isinstance(result, Report):
            result.findings = call.context.with_file_findings(result.findings)
        return result

    @cached_property
    def _arguments(self) -> type[msgspec.Struct]:
        parameters = list(inspect.signature(self.run).parameters.values())[1:]
        fields = [
            (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default)
            for p in parameters
        ]
        return msgspec.defstruct(self.name, fields, kw_only=True, rename=lambda n: n.rstrip("_"))


def _decode_list(value: object, schema: dict[str, Any]) -> object:
    """Decode a list that a model has sent as JSON text, if the argument can be a list."""
    takes_list = any(option.get("type") == "array" for option in schema.get("anyOf", [schema]))
    if takes_list and isinstance(value, str):
        with suppress(msgspec.MsgspecError, ValueError, RecursionError):
            return msgspec.json.decode(value, type=list)
    return value


def _compact(schema: dict[str, Any]) -> dict[str, Any]:
    """Drop null from the schema of an optional argument, which callers can simply omit."""
    options = [option for option in schema.get("anyOf", ()) if option != {"type": "null"}]
    if len(options) == 1:
        schema = options[0] | {key: value for key, value in schema.items() if key != "anyOf"}
    if "enum" in schema:
        schema = {"type": "string", **schema, "enum": list(filter(None, schema["enum"]))}
    return {key: value for key, value in schema.items() if key != "default" or value}
