"""While a random tree changes, every command names the consumers that a plain model does."""

import random
import shutil

import pytest

from tests.change.support import python
from tests.messages.support import answer, messages
from workspace_tool.map.graph_selection import load_routes
from workspace_tool.ui.changes.read import Changes
from workspace_tool.ui.page.data import PageOptions, page_data, page_tree

pytestmark = pytest.mark.slow

NAMES = "abcde"
KINDS = ("dependencies", "devDependencies", "consumes", "provides")


class Model:
    """Who uses whom, and how. It shares no code with wsctl."""

    def __init__(self, tree, rng):
        self.tree, self.rng = tree, rng
        self.is_adopted = {"lib": True, "a": True}
        self.uses = {("a", "lib", "dependencies")}

    def step(self):
        rng, name = self.rng, self.rng.choice(NAMES)
        if name not in self.is_adopted:
            self.is_adopted[name] = rng.random() < 0.7
        action = rng.random()
        if action < 0.15:
            del self.is_adopted[name]
            self.uses = {use for use in self.uses if name not in use[:2]}
        elif action < 0.3 and self.uses:
            self.uses.remove(rng.choice(sorted(self.uses)))
        else:
            provider = rng.choice(["lib", *sorted(self.is_adopted.keys() - {name})])
            can_declare = self.is_adopted[name] and self.is_adopted[provider]
            self.uses.add((name, provider, rng.choice(KINDS if can_declare else KINDS[:2])))

    def write(self):
        for name in NAMES:
            if name not in self.is_adopted:
                shutil.rmtree(self.tree / name, ignore_errors=True)
        for name, is_adopted in self.is_adopted.items():
            own = {kind: self.providers(name, kind) for kind in KINDS}
            if name != "lib":
                fields = {kind: dict.fromkeys(own[kind], "1") for kind in KINDS[:2]}
                self.tree.write(f"{name}/package.json", {"name": name, **fields})
                self.tree.write(f"{name}/.git/config", "")
            if is_adopted:
                provides = [
                    c for c, p, kind in sorted(self.uses) if (p, kind) == (name, "provides")
                ]
                peers = {n: f"../{n}" for n in self.is_adopted if self.is_adopted[n] and n != name}
                self.tree.repo(name, consumes=own["consumes"], provides=provides, peers=peers)

    def providers(self, name, kind):
        return [use[1] for use in sorted(self.uses) if (use[0], use[2]) == (name, kind)]

    def direct(self):
        return {consumer for consumer, provider, _ in self.uses if provider == "lib"}

    def affected(self):
        carriers = {"lib"}
        for _ in NAMES:
            carriers |= {c for c, p, kind in self.uses if p in carriers and kind != KINDS[1]}
        return {consumer for consumer, provider, _ in self.uses if provider in carriers}


def names(rows, key="repo"):
    return {row[key] for row in rows}


def compare(tree, model, asked):
    direct, affected = model.direct(), model.affected()
    assert names(tree.json("lib", "deps", "list")["used_by"]) == direct
    assert names(tree.json("lib", "deps", "list", "--indirect")["used_by"]) == affected
    assert names(tree.json("lib", "graph", "affected")["affected"], "id") == affected

    plain = {name for name in affected if not model.is_adopted[name]}
    ran = tree.run("lib", "exec", "--affected", "--dry-run", "--json", "--", *python(""))
    assert (names(ran.json["results"]), ran.code) == (affected | {"lib"}, int(bool(plain)))

    notice = messages(tree, "lib", "announce", "-s", "Again", "--body", "x", "--dry-run")
    assert (names(notice["recipients"]), names(notice["indirect"])) == (direct, affected - direct)

    is_complete = direct <= asked
    tally = messages(tree, "lib", "tally", "REQ-001", "--check", code=int(not is_complete))
    assert names(tally["recipients"]) == direct | asked
    assert names(tally["indirect"]) == affected - direct

    shown = page_tree(tree.context(), None)
    page = page_data(shown, load_routes(shown), PageOptions())
    [listed] = Changes(shown, subjects=False).notices
    assert ({row.repo for row in listed.recipients}, listed.complete) == (
        direct | asked,
        is_complete,
    )
    drawn = {(edge.source, edge.target) for edge in page.dependencies}
    assert drawn == {(c, p) for c, p, kind in model.uses if kind != "devDependencies"}


@pytest.mark.parametrize("seed", range(4))
def test_every_command_agrees_with_the_model(tree, seed):
    model = Model(tree, random.Random(seed))
    tree.write("lib/package.json", {"name": "lib"})
    model.write()
    tree.commit("lib")
    tree.write("lib/index.js", "")
    messages(tree, "lib", "announce", "-s", "It changed", "--body", "Check it.")
    answer(tree, "a", "lib:REQ-002", "--resolve", "done")
    asked = {"a"}
    for _ in range(6):
        model.step()
        model.step()
        model.write()
        compare(tree, model, asked)
        if model.rng.random() < 0.5:
            sent = messages(tree, "lib", "announce", "--update", "REQ-001")["recipients"]
            assert names(sent) == model.direct() - asked
            for each in filter(lambda each: each["id"], sent):
                answer(tree, each["repo"], each["id"], "--resolve", "unaffected")
                asked.add(each["repo"])
            messages(tree, "lib", "sync")
