from wsctl_graph.dependencies.matching import Dependencies
from wsctl_graph.model import Inference
from wsctl_manifests.packages.scopes import SCOPES


def checkout(tree, name, files=(), remote=None):
    """Write a folder that looks like a clone, without the cost of starting git."""
    config = f'[remote "origin"]\n\turl = {remote}\n' if remote else ""
    for path, content in {".git/config": config, **dict(files)}.items():
        tree.write(f"{name}/{path}", content)


def read_all(tree):
    return Dependencies(tree.context().router, Inference(frozenset(SCOPES)))


def edges(tree, *flags):
    graph = tree.json(".", "graph", "export", "--infer", *flags)
    return [(edge["source"], edge["target"]) for edge in graph["edges"]]
