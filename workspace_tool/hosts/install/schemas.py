"""The shapes that hosts require of their files. One wrong value makes a host skip the whole file.

A field that is left out may hold anything. A default is never read: it only makes a key optional.
"""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field


class _ClaudeHook(Struct, kw_only=True, tag_field="type", rename="camel"):
    timeout: Annotated[float, Meta(gt=0)] = 1
    is_async: bool = field(default=False, name="async")
    async_rewake: bool = False
    once: bool = False
    status_message: str = ""


class _ClaudeCommandHook(_ClaudeHook, tag="command"):
    command: str


class _ClaudePromptHook(_ClaudeHook, tag="prompt"):
    prompt: str


class _ClaudeAgentHook(_ClaudePromptHook, tag="agent"):
    pass


class _ClaudeHttpHook(_ClaudeHook, tag="http"):
    url: str


class _ClaudeToolHook(_ClaudeHook, tag="mcp_tool"):
    pass


class ClaudeHookGroup(Struct):
    """An item of a hook event's list in Claude Code's settings."""

    hooks: list[
        _ClaudeCommandHook
        | _ClaudePromptHook
        | _ClaudeAgentHook
        | _ClaudeHttpHook
        | _ClaudeToolHook
    ]
    matcher: str = ""


class _ClaudePermissions(Struct, rename="camel"):
    allow: list[Any] = []
    ask: list[Any] = []
    deny: list[Any] = []
    additional_directories: list[str] = []
    default_mode: Literal[
        "acceptEdits", "auto", "bypassPermissions", "default", "dontAsk", "manual", "plan"
    ] = "default"


class ClaudeSettings(Struct, rename="camel"):
    """Claude Code's `settings.json` and `settings.local.json`, apart from their hooks."""

    api_key_helper: str = ""
    attribution: dict[str, Any] = {}
    cleanup_period_days: int = 0
    disable_all_hooks: bool = False
    enable_all_project_mcp_servers: bool = False
    enabled_plugins: dict[str, Any] = {}
    env: dict[str, Any] = {}
    include_co_authored_by: bool = False
    model: str = ""
    output_style: str = ""
    permissions: _ClaudePermissions = field(default_factory=_ClaudePermissions)
    sandbox: dict[str, Any] = {}
    status_line: dict[str, Any] = {}


class _CodexHook(Struct, rename="camel"):
    type: Literal["command", "mcp_tool", "prompt", "agent"]
    command: str | None = None
    timeout: Annotated[int, Meta(ge=0)] | None = None
    is_async: bool = field(default=False, name="async")
    status_message: str | None = None

    def __post_init__(self) -> None:
        if self.type == "command" and self.command is None:
            raise ValueError("Object missing required field `command`")


class CodexHookGroup(Struct):
    """An item of a hook event's list in Codex's `hooks.json` or `config.toml`."""

    hooks: list[_CodexHook] = []
    matcher: str | None = None


class CodexHooksFile(Struct, forbid_unknown_fields=True):
    """Codex's `hooks.json`."""

    description: str | None = None
    hooks: Any = None


class _CodexServer(Struct):
    # A project may add keys to a server of the user's own settings, so none is required.
    command: str = ""
    url: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    env_vars: list[Any] = []
    enabled: bool = True


class CodexConfig(Struct):
    """Codex's `config.toml`. Codex does not start if it is wrong."""

    model: str = ""
    features: dict[str, Any] = {}
    mcp_servers: dict[str, _CodexServer] = {}


class _GeminiHook(Struct):
    type: str
    command: str = ""
    timeout: float = 0


class GeminiHookGroup(Struct):
    """An item of a hook event's list in Gemini CLI's settings."""

    hooks: list[_GeminiHook]
    matcher: str = ""
