"""Every finding code. The audit, `wsctl explain` and docs/findings.md all read this table."""

from workspace_tool.audit.rule import Rule
from workspace_tool.audit.rules import (
    changes,
    declarations,
    dependencies,
    drift,
    general,
    identity,
    notes,
    other_commands,
    routes,
    runtime,
    transport,
    versions,
    workspaces,
)

SECTIONS: dict[str, tuple[Rule, ...]] = {
    "identity": identity.RULES + workspaces.RULES + drift.IDENTITY_RULES + runtime.STORE_RULES,
    "routing": routes.RULES + declarations.RULES + dependencies.RULES + drift.ROUTING_RULES,
    "transport": transport.RULES,
    "any": general.RULES,
    "other": other_commands.RULES + changes.RULES + versions.RULES + runtime.RULES + notes.RULES,
}
RULES = {rule.code: rule for rules in SECTIONS.values() for rule in rules}
SECTION_OF = {rule.code: section for section, rules in SECTIONS.items() for rule in rules}
