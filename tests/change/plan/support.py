"""Small families of repos to plan a release for."""

from pathlib import Path

OLD, NEW = "def old(): ...\ndef kept(): ...\n", "def kept(): ...\n"


def released(tree, name, files, tag=None):
    for path, content in files.items():
        tree.write(f"{name}/{path}", content)
    tree.commit(name)
    if tag:
        tree.git(name, "tag", tag)


def project(name, version, *needs, dev=()):
    stated = f'version = "{version}"' if version else 'dynamic = ["version"]'
    groups = f"[dependency-groups]\ndev = {list(dev)}\n" if dev else ""
    text = f'[project]\nname = "{name}"\n{stated}\ndependencies = {list(needs)}\n{groups}'
    return {"pyproject.toml": text, f"{name}.py": OLD}


def family(tree):
    """`lib` drops a function. `app` pins `mid`, which caps `lib`. `tool` needs it for its tests."""
    tree.write("wsctl.toml", "")
    released(tree, "lib", project("lib", "1.4.2"), "v1.4.2")
    released(tree, "mid", {**project("mid", "0.3.0", "lib>=1.2,<2"), "uv.lock": ""}, "v0.3.0")
    released(tree, "app", project("app", "5.0.0", "mid==0.3.0"))
    released(tree, "tool", project("tool", "1.0.0", dev=["lib~=1.4"]))
    released(tree, "easy", project("easy", "1.0.0", "lib>=1"))
    tree.write("lib/lib.py", NEW)


def plan(tree, *options, at="lib", code=0):
    return tree.json(at, "change", "plan", *options, code=code)


def stages(result):
    keys = ("repo", "version", "next_version", "bump")
    return [[tuple(row[key] for key in keys) for row in stage] for stage in result["stages"]]


def edits(result):
    return [(e["repo"], Path(e["file"]).name, e["from"], e["to"]) for e in result["edits"]]
