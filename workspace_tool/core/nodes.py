"""Find the node of a graph that a user names."""

from workspace_tool.core.context import Context
from workspace_tool.core.repo_names import typed_folder
from wsctl_graph.model import Node
from wsctl_graph.network import Graph, key_of, list_nodes
from wsctl_graph.unadopted import adoption_hints
from wsctl_manifests.base.errors import BadInput, NotFound, did_you_mean
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.paths import real_path


def find_node(context: Context, graph: Graph, name: str) -> str:
    """Return the key of the repo that a user names by its node key, id, alias or path."""
    repos = [node for node in list_nodes(graph) if node.is_repo]
    key = normalize_name(name.strip())
    found = [node for node in repos if key in (normalize_name(node.id), normalize_name(node.repo))]
    if len(found) > 1:
        message = f"Several repos are called '{name}': {', '.join(n.id for n in found)}."
        raise BadInput("target-ambiguous", message, "Specify one of them as it is written here.")
    if found:
        return found[0].id
    if context.scan.by_name(name):
        return key_of(graph, context.scan.one(name))
    return _at_path(context, repos, name)


def _at_path(context: Context, repos: list[Node], name: str) -> str:
    by_path = {node.path: node.id for node in repos}
    for start in (context.cwd, context.root):
        path = context.scan.relative(real_path(typed_folder(start, name)))
        if name and path in by_path:
            return by_path[path]
    hint = Hint(did_you_mean(name, by_path.values()), "See ", wsctl("repos"), ".")
    if adoption := adoption_hints(context.scan).get(normalize_name(name)):
        hint = adoption if context.infer is False else Hint(adoption, " Or add --infer.")
    raise NotFound("repo-unknown", f"No repo under {context.root} is called '{name}'.", hint)
