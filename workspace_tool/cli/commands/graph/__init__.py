"""`wsctl graph`."""

COMMANDS = {
    "affected": "commands.graph.affected:affected",
    "uses": "commands.graph.uses:uses",
    "export": "commands.graph.export:export",
    "impact": "commands.graph.queries:impact",
    "path": "commands.graph.queries:path",
    "cycles": "commands.graph.queries:cycles",
    "order": "commands.graph.queries:order",
}
