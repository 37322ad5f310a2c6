"""Random histories over three repos, against a simple model of what must be true."""

import os
import shutil
import tempfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import permutations

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from tests.messages.support import in_transit, records, repo
from tests.support import Clock, Sandbox
from workspace_tool import Refused

pytestmark = pytest.mark.slow

NAMES = "abc"
RECORDS = ".prd_plugin/state/requests.json"
names = st.sampled_from(NAMES)
pairs = st.sampled_from(list(permutations(NAMES, 2)))
picks = st.integers(0, 100)


@dataclass
class Asked:
    asker: str
    target: str
    subject: str
    replies: list = field(default_factory=list)
    resolution: str | None = None
    state: str = "unread"


class Loop(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.top = Sandbox(tempfile.mkdtemp())
        self.tree = Sandbox(self.top / "tree")
        self.clock = Clock()
        self.declared, self.away, self.asked, self.history = set(), set(), [], {}

    @initialize(declared=st.sets(pairs, min_size=3))
    def start(self, declared):
        self.declared = declared
        for name in NAMES:
            self.write_manifest(name)
            self.history[name] = [None]

    def write_manifest(self, name):
        at = f"../away/{name}" if name in self.away else name
        self.tree.repo(at, name, consumes=[b for a, b in self.declared if a == name])

    @contextmanager
    def acting(self, name):
        """Run a command, and check that it wrote only where it may."""
        others = [other for other in NAMES if other != name and other not in self.away]
        before = {other: self.tree.snapshot(other) for other in others}
        yield repo(self.tree, name, clock=self.clock)
        for other in others:
            after = self.tree.snapshot(other)
            changed = {path for path, _ in before[other].items() ^ after.items()}
            assert not changed or (name, other) in self.declared
            assert all("/inbox/" in path or "/mailboxes/" in path for path in changed)
        assert not any((self.tree / other).exists() for other in self.away)
        file = self.tree / name / RECORDS
        self.history[name].append(file.read_bytes() if file.exists() else None)

    def seen_by(self, actor, asked):
        found = [m for m in actor.search(asked.subject).messages if m.kind == "request"]
        assert len(found) <= 1
        return found[0].id if found else None

    @rule(pair=pairs, with_key=st.booleans())
    def send(self, pair, with_key):
        asker, target = pair
        subject = f"<request {len(self.asked)}>"
        if asker in self.away:
            return
        with self.acting(asker) as actor:
            if pair not in self.declared:
                with pytest.raises(Refused):
                    actor.send(target, subject, "body")
                return
            for _ in range(1 + with_key):
                sent = actor.send(target, subject, "body", key=subject if with_key else None)
                assert sent.outcome == ("held" if target in self.away else "delivered")
        self.asked.append(Asked(asker, target, subject))

    @precondition(lambda self: self.asked)
    @rule(pick=picks, by_asker=st.booleans(), settles=st.booleans(), seconds=st.integers(-5, 5))
    def reply(self, pick, by_asker, settles, seconds):
        asked = self.asked[pick % len(self.asked)]
        name = asked.asker if by_asker else asked.target
        resolve = (
            ("withdrawn" if by_asker else "done") if settles and not asked.resolution else None
        )
        self.clock.advance(seconds)
        if name in self.away:
            return
        with self.acting(name) as actor:
            if id := self.seen_by(actor, asked):
                asked.replies.append(f"reply {len(asked.replies)}")
                actor.reply(id, asked.replies[-1], resolve=resolve)
                asked.resolution = asked.resolution or resolve
                if not by_asker and resolve and asked.state != "archived":
                    asked.state = "actioned"
                elif not by_asker and asked.state == "unread":
                    asked.state = "read"

    @precondition(lambda self: self.asked)
    @rule(pick=picks, act=st.sampled_from(["unread", "read", "archived", "import", "import"]))
    def mark_or_import(self, pick, act):
        asked = self.asked[pick % len(self.asked)]
        if asked.target in self.away or (act == "import" and asked.resolution == "withdrawn"):
            return
        with self.acting(asked.target) as actor:
            id = self.seen_by(actor, asked)
            if id and act != "import":
                actor.mark(id, state=act)
                asked.state = act
            elif id and actor.import_request(id).outcome == "imported":
                asked.state = "archived" if asked.state == "archived" else "actioned"

    @rule(name=names)
    def sync(self, name):
        if name not in self.away:
            with self.acting(name) as actor:
                actor.sync()

    @rule(name=names)
    def move(self, name):
        here, there = self.tree / name, self.top / "away" / name
        there.parent.mkdir(exist_ok=True)
        os.rename(*((there, here) if name in self.away else (here, there)))
        self.away ^= {name}

    @rule(pair=pairs)
    def declare_or_withdraw(self, pair):
        self.declared ^= {pair}
        self.write_manifest(pair[0])

    @rule(name=names, pick=picks)
    def rewind(self, name, pick):
        """What `git stash`, `reset` and `checkout` do to the one tracked file."""
        file, earlier = self.tree / name / RECORDS, self.history[name]
        if name not in self.away and file.exists():
            content = earlier[pick % len(earlier)]
            file.write_bytes(content) if content else file.unlink()

    def teardown(self):
        try:
            if self.history:
                self.settle()
                self.check_against_the_model()
        finally:
            shutil.rmtree(self.top.root)

    def settle(self):
        for name in list(self.away):
            self.move(name)
        for asked in self.asked:
            self.declared.add((asked.asker, asked.target))
            self.write_manifest(asked.asker)
        for name in NAMES * 3:
            self.sync(name)

    def check_against_the_model(self):
        assert in_transit(self.tree) == []
        for name in NAMES:
            actor = repo(self.tree, name)
            listed = actor.check(archived=True, limit=1000).messages
            received = sorted((m.subject, m.state) for m in listed if m.kind == "request")
            assert received == sorted((a.subject, a.state) for a in self.asked if a.target == name)
            sent = [(r.subject, r.delivery, r.resolution) for r in actor.sent(limit=1000).requests]
            assert sorted(sent) == sorted(
                (a.subject, a.state.replace("unread", "delivered"), a.resolution)
                for a in self.asked
                if a.asker == name
            )
            assert set(Counter(r["uid"] for r in records(self.tree, name)).values()) <= {1}
            for asked in (a for a in self.asked if name in (a.asker, a.target)):
                thread = actor.show(self.seen_by(actor, asked), peek=True).thread
                assert sorted(message.body for message in thread) == sorted(asked.replies)


def test_nothing_is_lost_doubled_or_written_without_consent():
    examples = settings().max_examples // 2
    run_state_machine_as_test(
        Loop, settings=settings(max_examples=examples, stateful_step_count=30)
    )
