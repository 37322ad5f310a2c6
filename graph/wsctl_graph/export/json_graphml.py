"""The formats that programs read."""

import json

import msgspec

from wsctl_graph.model import RouteMap
from wsctl_manifests.base.findings import Finding
from wsctl_manifests.base.text import printable


def to_json(routes: RouteMap, findings: list[Finding]) -> str:
    """The node-link form that `networkx.node_link_graph` loads."""
    document = {
        "directed": True,
        "multigraph": False,
        "graph": {},
        "nodes": list(routes.nodes.values()),
        "edges": routes.edges,
        "findings": findings,
    }
    try:
        return msgspec.json.format(msgspec.json.encode(document), indent=2).decode() + "\n"
    except UnicodeEncodeError:  # a folder name that is not UTF-8
        return json.dumps(msgspec.to_builtins(document), indent=2) + "\n"


def to_graphml(routes: RouteMap) -> str:
    """GraphML has no lists and no null: a list is joined by commas, and a null is left out."""
    import networkx as nx

    from wsctl_graph.network import to_networkx

    graph = to_networkx(routes)
    graph = nx.relabel_nodes(graph, {key: xml_text(key) for key in graph})
    for *_, fields in (*graph.nodes(data=True), *graph.edges(data=True)):
        for name, value in list(fields.items()):
            if value is None:
                del fields[name]
            elif not isinstance(value, bool):
                fields[name] = xml_text(",".join(value) if isinstance(value, list) else value)
    lines = nx.generate_graphml(graph, named_key_ids=True)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + "\n".join(lines) + "\n"


def xml_text(text: str) -> str:
    """Text with those characters spelled out that XML cannot hold even as references."""
    return printable(text).replace("\ufffe", r"\ufffe").replace("\uffff", r"\uffff")
