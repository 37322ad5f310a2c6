"""Whatever is edited, tested, answered or withdrawn, no gate passes while a dependant is broken.

The dependants reach `old` through a computed name, so only their tests can find the break.
"""

import os
import random

import pytest

from tests.change.release.support import BRANCH, announce, answer, make_family, status
from tests.change.testing.support import PY_LIB, PY_LIB_WITHOUT_OLD, PY_USES_MID

pytestmark = pytest.mark.slow

STEPS = int(os.environ.get("EXAMPLES", "16"))
# Its walk has a false answer from `mid`, a break in `app` alone, and a pass that goes stale.
SEED = 1061
OLD = "getattr(lib, 'ol' + 'd')()"
FILES = {
    "lib": "lib/src/lib/__init__.py",
    "mid": "mid/src/mid/__init__.py",
    "app": "app/test_app.py",
}
CONTENTS = {
    "lib": {"keeps old": PY_LIB + "# new\n", "drops old": PY_LIB_WITHOUT_OLD},
    "mid": {
        "uses old": f"import lib\n\n\ndef value():\n    return {OLD}\n",
        "fixed": "import lib\n\n\ndef value():\n    return 1\n",
    },
    "app": {
        "uses old": f"import lib\n{PY_USES_MID}\n\ndef test_old():\n    assert {OLD}\n",
        "fixed": PY_USES_MID,
    },
}


class Machine:
    """The real repos, and a model of them that knows only what each one's file says."""

    def __init__(self, tree, seed):
        self.tree, self.random = make_family(tree, "mid", "app"), random.Random(seed)
        self.versions, self.accepted, self.tested = {}, set(), set()
        self.notice = self.request = self.resolution = None
        tree.json("lib", "change", "start", BRANCH)
        for repo, version in (("lib", "drops old"), ("mid", "uses old"), ("app", "fixed")):
            self.put(repo, version)

    def put(self, repo, version):
        self.versions[repo] = version
        self.tree.write(FILES[repo], CONTENTS[repo][version])

    def edit(self):
        repo = self.random.choice(list(FILES))
        self.put(repo, next(each for each in CONTENTS[repo] if each != self.versions[repo]))

    def test(self):
        self.tree.run("lib", "test", "--since", "v1.0.0")
        self.tested.add(tuple(self.versions.values()))

    def commit(self):
        self.tree.commit(self.random.choice(list(FILES)))

    def ask(self):
        if self.notice is None:
            self.notice, asked = announce(self.tree)
            self.request, self.resolution = asked["mid"], None
        else:
            sent = self.tree.json(
                "lib", "messages", "announce", "--update", self.notice, "--to", "mid"
            )
            self.request = sent["recipients"][0]["id"]

    def answer(self):
        if self.notice:
            self.resolution = self.random.choice(["done", "done", "unaffected", "declined"])
            answer(self.tree, "mid", self.request, self.resolution)

    def withdraw(self):
        if self.notice:
            answer(self.tree, "lib", self.notice, "withdrawn")
            assert self.tree.run("lib", "messages", "tally", self.notice, "--check").code == 1
            self.notice = None

    def accept(self):
        repo = self.random.choice(["mid", "app"])
        self.tree.json("lib", "change", "accept", repo, "--reason", "I know.")
        self.accepted.add((repo, self.versions["lib"]))

    def broken(self):
        if self.versions["lib"] == "keeps old":
            return set()
        if self.versions["mid"] == "uses old":
            return {"mid", "app"}
        return {"app"} if self.versions["app"] == "uses old" else set()

    def check(self):
        """Compare both gates with the model, and return whether they pass."""
        excused = {repo for repo, version in self.accepted if version == self.versions["lib"]}
        is_ready = all(row["state"] == "ready" for row in status(self.tree).values())
        assert not (is_ready and self.broken() - excused)
        if self.notice:
            tally = self.tree.run("lib", "messages", "tally", self.notice, "--check")
            assert (tally.code == 0) == is_ready, tally
        is_objected_to = self.notice and self.resolution in (None, "declined")
        if (
            tuple(self.versions.values()) in self.tested
            and not self.broken()
            and not is_objected_to
        ):
            assert is_ready
        return is_ready


def test_no_gate_passes_while_a_dependant_is_broken(tree):
    machine = Machine(tree, seed=None if "EXAMPLES" in os.environ else SEED)
    weights = {"edit": 4, "test": 5, "answer": 4, "ask": 2, "commit": 1, "withdraw": 1, "accept": 1}
    outcomes = set()
    for step in ["ask", *machine.random.choices(list(weights), list(weights.values()), k=STEPS)]:
        print(step, machine.versions)
        getattr(machine, step)()
        outcomes.add((machine.check(), bool(machine.broken())))
    assert outcomes >= {(True, False), (False, True)}
