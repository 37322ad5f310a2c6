"""`wsctl graph`."""

COMMANDS = {
    "export": "graph.export:export",
    "impact": "graph.questions:impact",
    "path": "graph.questions:path",
    "cycles": "graph.questions:cycles",
    "order": "graph.questions:order",
}
