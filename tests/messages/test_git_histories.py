"""Random histories of real git between sends, reads and replies, against a simple model.

`EXAMPLES=500` runs that many histories.
"""

import os
import random
import shutil
from dataclasses import dataclass, field

import pytest

from tests.messages.support import git_status, records, repo
from tests.support import Clock

pytestmark = pytest.mark.slow

HISTORIES = int(os.environ.get("EXAMPLES", "4"))
STEPS = 40
NAMES = "abc"


@dataclass
class Asked:
    sender: str
    target: str
    id: str
    subject: str
    replies: list = field(default_factory=list)
    resolution: str | None = None
    imported_as: str | None = None


class History:
    """`b` is the repo that git works on. `a` and `c` only exchange mail with it."""

    def __init__(self, tree, seed):
        self.tree, self.random, self.clock = tree, random.Random(seed), Clock()
        self.asked, self.local, self.numbers = [], {}, set()
        self.checkouts, self.branches, self.count = ["b"], ["main"], 0
        tree.write("wsctl.toml", "")
        tree.repo("a", consumes=["b"])
        tree.repo("b", consumes=["c"])
        tree.repo("c", consumes=["b"])
        tree.commit("b")
        tree.json("b", "init")

    def run(self):
        mail = [self.send] * 3 + [self.reply] * 3 + [self.accept] * 2 + [self.file, self.read]
        git = [self.commit, self.branch, self.switch, self.switch, self.merge, self.merge]
        git += [self.discard, self.discard, self.worktree, self.second_clone]
        for _ in range(STEPS):
            self.clock.advance(self.random.randint(-3, 10))
            self.at = self.random.choice(self.checkouts)
            self.random.choice(mail + git)()
        self.check()

    def actor(self, name):
        return repo(self.tree, self.at if name == "b" else name, clock=self.clock)

    def git(self, *arguments, check=True):
        return self.tree.git(self.at, *arguments, check=check)

    def unique(self, prefix):
        self.count += 1
        return f"{prefix}-{self.count}."

    def issued(self, label):
        assert label not in self.numbers
        self.numbers.add(label)

    def send(self):
        sender, target = self.random.choice(["ab", "cb", "bc"])
        subject = self.unique("request")
        id = self.actor(sender).send(target, subject, "body").id
        self.issued(id)
        self.asked.append(Asked(sender, target, id, subject))

    def file(self):
        subject = self.unique("local")
        id = self.actor("b").send(None, subject, "body", scope="local").id
        self.issued(id)
        self.local[id] = subject

    def reply(self):
        if self.asked:
            asked, by_sender = self.random.choice(self.asked), self.random.random() < 0.3
            resolves = not asked.resolution and self.random.random() < 0.4
            resolve = ("withdrawn" if by_sender else "done") if resolves else None
            asked.replies.append(self.unique("reply"))
            actor = self.actor(asked.sender if by_sender else asked.target)
            self.issued(actor.reply(asked.id, asked.replies[-1], resolve=resolve).id)
            asked.resolution = asked.resolution or resolve

    def accept(self):
        if wanted := [a for a in self.asked if a.target == "b" and a.resolution != "withdrawn"]:
            asked = self.random.choice(wanted)
            label = self.actor("b").import_request(asked.id).request_id
            if asked.imported_as is None:
                self.issued(f"b:{label}")
                asked.imported_as = label
            assert label == asked.imported_as

    def read(self):
        before = git_status(self.tree, self.at)
        self.tree.run(self.at, "hook", "session-start", stdin="{}")
        self.actor("b").status()
        assert git_status(self.tree, self.at) == before
        uids = [record["uid"] for record in records(self.tree, self.at)]
        self.actor("b").check()
        assert [record["uid"] for record in records(self.tree, self.at)] == uids

    def commit(self):
        self.tree.commit(self.at)

    def branch(self):
        self.branches.append(self.unique("branch")[:-1])
        self.git("checkout", "-qb", self.branches[-1])

    def switch(self):
        self.commit()
        self.git("checkout", "-q", self.random.choice(self.branches), check=False)

    def merge(self):
        self.commit()
        self.git(self.random.choice(["merge", "rebase"]), self.random.choice(self.branches))

    def discard(self):
        choices = [
            "clean -fdxq",
            "reset -q --hard",
            "reset -q --hard HEAD~",
            "stash -qa",
            "stash -qu",
        ]
        self.git(*self.random.choice(choices).split(), check=False)

    def worktree(self):
        if self.at != "b":
            self.checkouts.remove(self.at)
            self.tree.git("b", "worktree", "remove", "--force", self.tree / self.at)
            return
        self.branches.append(self.unique("worktree")[:-1])
        self.checkouts.append(self.branches[-1])
        self.git("worktree", "add", "-q", f"../{self.branches[-1]}")

    def second_clone(self):
        """A teammate files a record in a clone elsewhere, maybe under a number that is in use."""
        self.commit()
        far = "../far/b"
        self.git("clone", "-q", ".", self.tree / far)
        self.actor("b").sync()
        self.tree.json(far, "messages", "send", "--scope", "local", "-s", "far", "--body", "x")
        self.tree.commit(far)
        self.commit()
        self.git("pull", "-q", "--no-rebase", self.tree / far, "HEAD")
        shutil.rmtree(self.tree / far)

    def check(self):
        for checkout in self.checkouts:
            self.at = checkout
            for name in NAMES * 2:
                self.actor(name).sync()
            self.check_records()
            for name in NAMES:
                self.check_mail(name)
            listed = {f"b:{r.id}": r.subject for r in self.actor("b").requests(limit=999).requests}
            assert listed.items() >= self.local.items()

    def check_records(self):
        found = records(self.tree, self.at)
        assert len({record["uid"] for record in found}) == len(found)
        expected = {asked.subject: asked for asked in self.asked}
        for record in (record for record in found if record["subject"] in expected):
            asked = expected[record["subject"]]
            assert sorted(message["body"] for message in record["thread"]) == sorted(asked.replies)
            assert record["resolution"] == asked.resolution

    def check_mail(self, name):
        actor = self.actor(name)
        received = [m.id for m in actor.check(limit=999).messages if m.kind == "request"]
        assert sorted(received) == sorted(a.id for a in self.asked if a.target == name)
        for asked in (a for a in self.asked if name in (a.sender, a.target)):
            shown = actor.show(asked.id, peek=True)
            assert (shown.subject, shown.resolution) == (asked.subject, asked.resolution)
            assert [message.body for message in shown.thread] == asked.replies


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_nothing_is_lost_doubled_misfiled_or_falsely_resolved(tree, seed):
    History(tree, seed).run()
