"""Export a graph as JSON or GraphML."""

import json

import msgspec
import networkx as nx

from wsctl_graph.network import (
    Graph,
    list_dependencies,
    list_edges,
    list_nodes,
    public_copy,
    view_of,
)
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import printable


def to_json(graph: Graph, findings: list[Finding]) -> bytes:
    """Return JSON in the node-link format that `networkx.node_link_graph` loads."""
    document = {
        "directed": True,
        "multigraph": False,
        "graph": graph.graph,
        "nodes": list_nodes(graph),
        "edges": list_edges(graph) if view_of(graph) == "routes" else list_dependencies(graph),
        "findings": findings,
    }
    try:
        return msgspec.json.format(msgspec.json.encode(document), indent=2) + b"\n"
    except UnicodeEncodeError:  # a folder name that is not UTF-8
        return json.dumps(msgspec.to_builtins(document), indent=2).encode() + b"\n"


def to_graphml(graph: Graph) -> str:
    """Return GraphML. It has no lists or nulls, so lists are joined by commas and nulls omitted."""
    graph = nx.relabel_nodes(public_copy(graph), {key: xml_text(key) for key in graph})
    for *_, fields in (*graph.nodes(data=True), *graph.edges(data=True)):
        for name, value in list(fields.items()):
            if value is None:
                del fields[name]
            elif not isinstance(value, bool):
                fields[name] = xml_text(",".join(value) if isinstance(value, list) else value)
    lines = nx.generate_graphml(graph, named_key_ids=True)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + "\n".join(lines) + "\n"


def xml_text(text: str) -> str:
    """Escape the characters that XML cannot hold, even as character references."""
    return printable(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
