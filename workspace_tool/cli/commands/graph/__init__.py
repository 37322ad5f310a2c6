"""`wsctl graph`."""

COMMANDS = {
    "export": "commands.graph.export:export",
    "impact": "commands.graph.queries:impact",
    "affected": "commands.graph.affected:affected",
    "path": "commands.graph.queries:path",
    "cycles": "commands.graph.queries:cycles",
    "order": "commands.graph.queries:order",
}
