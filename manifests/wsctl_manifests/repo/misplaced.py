"""Report keys that wsctl knows, but that stand in the wrong table or file of a repo.

Other tools share these files. So their tables are not searched, and a word that they may well use
themselves, such as `id` or `enabled`, counts only where it is likely to be meant for wsctl.
"""

from wsctl_manifests.documents.fields import Field, homes_of

_MAX_PROFILES = 20  # Enough to tell whose table it is.

_TOP = homes_of("the top level of services.json", "repository", "consumes", "provides")
_IDENTITY = homes_of("`repository` in services.json", "workspace", "owners", "aliases", "alias")
_ID = homes_of("`repository` in services.json", "id", "owner")
_CONSUMES = homes_of("an entry of `consumes`", "provider", "providers")
_PROVIDES = homes_of("an entry of `provides`", "consumer", "consumers", "paths")

_SECTIONS = homes_of("the top level of config.json", "requests", "agents")
_REQUESTS = homes_of("`requests` in config.json", "peers", "upstream_hub_path", "accept")
_DISPATCH = homes_of("`requests` in config.json", "dispatch")
_AGENTS = homes_of("`agents` in config.json", "overridable")
_MESSAGING = homes_of("`agents` in config.json", "messaging")
_LEVELS = homes_of("`agents` in config.json", "defaults", "profiles")
_SWITCHES = homes_of("`agents.defaults` or a profile", "listening")
_OTHER_SWITCHES = homes_of("`agents.defaults` or a profile", "enabled", "reply", "channels")

_TREE = homes_of("wsctl.toml", "require_mutual", "substrate", "chat_hint", "max_between_prompts")

REPO_KEYS = _TOP | _IDENTITY | _SECTIONS | _REQUESTS | _DISPATCH | _AGENTS | _MESSAGING
"""The keys of a repo's files, for reporting them in the tree's file."""

_NOT_IN_MANIFEST = _REQUESTS | _AGENTS | _TREE
_NOT_AT_TOP = _NOT_IN_MANIFEST | _SECTIONS | _CONSUMES | _PROVIDES
_NOT_IN_REPOSITORY = _NOT_AT_TOP | _TOP
_NOT_IN_ENTRY = _NOT_IN_MANIFEST | _TOP | _IDENTITY
_NOT_IN_ENTRY_OF = {"consumes": _NOT_IN_ENTRY | _PROVIDES, "provides": _NOT_IN_ENTRY | _CONSUMES}

_NOT_IN_CONFIG = _TOP | _IDENTITY | _TREE | _SWITCHES
_NOT_IN_SECTION = {
    "requests": _NOT_IN_CONFIG | _SECTIONS | _AGENTS | _MESSAGING,
    "agents": _NOT_IN_CONFIG | _SECTIONS | _REQUESTS | _DISPATCH | _OTHER_SWITCHES,
    "test": _NOT_IN_CONFIG | _SECTIONS | _REQUESTS | _DISPATCH | _AGENTS | _MESSAGING,
}


def check_manifest(top: Field) -> None:
    """Report the misplaced keys of a manifest."""
    repository = top.child("repository")
    top.report_misplaced_keys(_NOT_AT_TOP)
    top.report_misplaced_keys(_IDENTITY, unless_in=repository)
    top.report_misplaced_keys(_ID, unless_in=repository)
    repository.report_misplaced_keys(_NOT_IN_REPOSITORY)
    for kind, homes in _NOT_IN_ENTRY_OF.items():
        for entry in top.child(kind).items():
            entry.report_misplaced_keys(homes, unless_in=repository)


def check_config(top: Field) -> None:
    """Report the misplaced keys of a config."""
    top.report_misplaced_keys(_NOT_IN_CONFIG | _REQUESTS | _AGENTS)
    # A table with one of these names is another tool's, unless it has wsctl's switches in it.
    flags = _DISPATCH | _MESSAGING
    top.report_misplaced_keys({key: flags[key] for key in flags if _is_flag(top.child(key))})
    top.report_misplaced_keys({key: _LEVELS[key] for key in _LEVELS if _has_switch(top.child(key))})
    for name, homes in _NOT_IN_SECTION.items():
        top.child(name).report_misplaced_keys(homes)


def _is_flag(field: Field) -> bool:
    return str(field.value).lower() in ("true", "false")


def _has_switch(table: Field) -> bool:
    if not isinstance(table.value, dict):
        return False
    tables = [table, *(table.child(key) for key in list(table.value)[:_MAX_PROFILES])]
    return any(
        _is_flag(inner.child(switch)) for inner in tables for switch in ("listening", "reply")
    )
