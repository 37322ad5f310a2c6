"""How to start each real host, and how to point it at the scripted model."""

from dataclasses import dataclass, field

API_KEY = "sk-not-a-real-key-0123456789abcdefghij"


@dataclass(frozen=True)
class RealHost:
    """`headless` takes the prompt as one more argument. `ready` matches the idle screen.

    `dialogs` maps the text of each first-run dialog to the keys that accept it.
    """

    interactive: tuple[str, ...]
    headless: tuple[str, ...]
    ready: str
    dialogs: dict[str, tuple[str, ...]] = field(default_factory=dict)


HOSTS = {
    "claude-code": RealHost(
        interactive=("claude", "--permission-mode", "manual"),
        headless=("claude", "--permission-mode", "dontAsk", "-p"),
        ready="mode on|for shortcuts",
        dialogs={"I trust this folder": ("Down", "Enter"), "New MCP server": ("Up", "Up", "Enter")},
    ),
    "codex": RealHost(
        interactive=("codex",),
        headless=("codex", "exec"),
        ready="for shortcuts",
        dialogs={"Trust and continue": ("Enter",), "Hooks need review": ("Down", "Enter")},
    ),
    "opencode": RealHost(
        interactive=("opencode",), headless=("opencode", "run"), ready="Ask anything"
    ),
    "gemini": RealHost(
        interactive=("gemini",),
        headless=("gemini", "-p"),
        ready="Type your message",
        dialogs={"Do you trust the files in this folder": ("Enter",)},
    ),
}


def environment(url):
    """Return the variables that select the scripted model and disable updates and telemetry."""
    switches = (
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
        "DISABLE_AUTOUPDATER",
        "DISABLE_TELEMETRY",
        "OPENCODE_DISABLE_AUTOUPDATE",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS",
        "OPENCODE_DISABLE_LSP_DOWNLOAD",
        "OPENCODE_DISABLE_MODELS_FETCH",
    )
    return {
        **dict.fromkeys(switches, "1"),
        **dict.fromkeys(("ANTHROPIC_API_KEY", "GEMINI_API_KEY", "SCRIPTED_API_KEY"), API_KEY),
        **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), url),
        "NO_PROXY": "127.0.0.1,localhost",
        "ANTHROPIC_BASE_URL": f"{url}/claude-code",
        "GOOGLE_GEMINI_BASE_URL": f"{url}/gemini",
        "npm_config_offline": "true",
    }


def user_settings(url):
    """Return the files of a home folder in which each host is logged in to the scripted model."""
    return {
        ".claude.json": {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [API_KEY[-20:]]},
        },
        ".codex/config.toml": f"""\
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.daemon_updates = false
# The test's tree is in /tmp, which the sandbox would otherwise leave writable.
sandbox_workspace_write.exclude_slash_tmp = true

[model_providers.scripted]
name = "scripted"
base_url = "{url}/codex/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
""",
        ".config/opencode/opencode.json": {
            "model": "scripted/model",
            "autoupdate": False,
            "share": "disabled",
            "provider": {
                "scripted": {
                    "npm": "@ai-sdk/openai-compatible",
                    "options": {"baseURL": f"{url}/opencode/v1", "apiKey": API_KEY},
                    "models": {"model": {"tool_call": True}},
                }
            },
        },
        ".gemini/settings.json": {
            "model": {"name": "gemini-2.5-pro"},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        },
    }
