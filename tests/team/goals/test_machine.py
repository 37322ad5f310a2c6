"""Seeded random walks over the goal state machine, checked against an independent model."""

import random
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from tests.team.goals.support import Team, heard, plan_of, task
from wsctl_manifests.base.errors import NotFound, Refused, TryAgain

pytestmark = pytest.mark.slow

NAMES = ("ann", "bob", "cat")
SEEDS, STEPS = 4, 130
FINAL_STATES = ("done", "cancelled", "retired")


class Machine:
    def __init__(self, root, seed, seen):
        self.random, self.team, self.seen = random.Random(seed), Team(root), seen
        self.workers = {name: self.team.worker(name) for name in NAMES}
        self.lead = self.team.worker("lead", "billing", "orchestrator")
        self.due = []  # the events that the orchestrator should get from this step
        self.failing, self.accepted = set(), set()
        self.holders = {}  # goal: (name, end of lease, attempt)
        self.past = []  # every (goal, name) that was ever a holder
        self.disabled, self.goals, self.time = set(), {}, 0
        self.tasks = {}  # id: (parent, dependencies)
        for _ in range(6):
            self.grow()
        self.recompile()
        self.check()

    def step(self):
        weights = {"claim": 8, "complete": 6, "expire": 2, "recompile": 3, "switch": 2}
        weights |= {"renew": 3, "release": 1, "handoff": 2, "assign": 1, "pause": 2, "cancel": 0.4}
        weights |= {"accept": 2, "reopen": 1.5, "test": 2, "hurry": 2}
        [verb] = self.random.choices(list(weights), list(weights.values()))
        try:
            getattr(self, verb)()
            self.seen[verb] += 1
        except (Refused, NotFound) as error:
            self.seen[f"{verb}: {error.code}"] += 1
        self.check()

    def check(self):
        before, self.goals = self.goals, {g.id: g for g in self.team.goals.tree(retired=True).goals}
        self.check_events(before)
        for id, goal in self.goals.items():
            if goal.state == "done" and goal.leaf and goal.review:
                assert id in self.accepted, "a review was skipped"
            if goal.state in ("cancelled", "retired") or not goal.leaf:
                self.holders.pop(id, None)
            name, _, attempt = self.holders.get(id, (None, 0, goal.attempt))
            assert (goal.holder, goal.attempt) == (name and f"{name}-alpha", attempt)
            assert (goal.state == "release_requested") >= (name in self.disabled)
            was = before[id].state if id in before else None
            assert goal.attempt >= (before[id].attempt if was else 0)
            if goal.state == "ready" or goal.state == "done" != was:
                assert not self.unmet(id)
            if goal.state == "waiting":
                assert self.unmet(id)
            child_states = {g.state for g in self.goals.values() if g.parent == id} - {"retired"}
            if goal.state == "done":
                assert child_states <= set(FINAL_STATES)
            elif "done" in child_states and child_states <= set(FINAL_STATES):
                assert goal.state in FINAL_STATES or self.unmet(id)

    def check_events(self, before):
        events = [event for event in heard(self.lead) if not event.startswith("finished")]
        expired = [event for event in events if event.startswith("expired")]
        assert [event for event in events if event not in expired] == self.due
        self.due = []
        ready = heard(self.workers["ann"])
        for id, goal in self.goals.items():
            name, was = id.removeprefix("P/"), before[id].state if id in before else None
            if (was, goal.state) == ("claimed", "expired"):
                assert expired.count(f"expired {name}") == 1
                self.seen["expiry reported"] += 1
            if was in ("waiting", "paused", "done", "in-review") and goal.state == "ready":
                assert f"ready {name}" in ready or "ann" in self.disabled

    def unmet(self, id):
        goal = self.goals[id]
        own = [needed for needed in goal.depends_on if self.goals[needed].state != "done"]
        return own + (self.unmet(goal.parent) if goal.parent else [])

    def any_goal(self, *states):
        matching = [id for id, goal in self.goals.items() if goal.state in states]
        return self.random.choice(matching or list(self.goals))

    def any_holder(self):
        """Pick a current or former holder of a goal."""
        current = [(id, name) for id, (name, *_) in self.holders.items()]
        pool = self.random.choice([current, self.past[-8:]]) or [(self.any_goal(), "ann")]
        id, name = self.random.choice(pool)
        return id, name, self.workers[name].goals

    def record_lease(self, goal, name, ttl=3600):
        assert name not in self.disabled
        assert goal.attempt > self.goals[goal.id].attempt
        self.holders[goal.id] = name, self.time + ttl, goal.attempt
        self.past.append((goal.id, name))

    def claim(self):
        name, ttl = self.random.choice(NAMES), self.random.choice([60, 60, 3600])
        id = self.random.choice([None, self.any_goal("ready", "claimed", "expired", "paused")])
        id = next((id for id, goal in self.goals.items() if goal.state == "expired"), id)
        goal = self.workers[name].goals.claim(id, ttl=ttl)
        assert self.holders.get(goal.id, (None, 0))[1] <= self.time, "two holders"
        assert self.goals[goal.id].state != "paused"
        assert not self.unmet(goal.id)
        self.seen["claim after expiry"] += goal.id in self.holders
        self.record_lease(goal, name, ttl)

    def hurry(self):
        """Try to complete a held task whose dependency is not done."""
        for id, (name, *_) in list(self.holders.items()):
            if self.unmet(id):
                self.complete((id, name, self.workers[name].goals))

    def complete(self, holding=None):
        id, name, goals = holding or self.any_holder()
        holder, end, _ = self.holders.get(id, (None, 0, 0))
        try:
            result = goals.complete(id)
        except Refused:
            assert holder != name or self.unmet(id) or id in self.failing, (
                "a holder could not finish"
            )
            raise
        if result.duplicate:
            assert self.goals[id].state in ("done", "in-review")
        else:
            assert holder == name, "a superseded holder completed"
            self.seen["complete late"] += end <= self.time
            assert id not in self.failing, "a task with a failure was completed"
            assert result.state == ("in-review" if self.goals[id].review else "done")
            kind = "submitted" if self.goals[id].review else "completed"
            self.due.append(f"{kind} {id.removeprefix('P/')}")
            del self.holders[id]

    def test(self):
        id, name, goals = self.any_holder()
        goals.evidence(id, "tests", "run", failed=id not in self.failing)
        self.failing ^= {id}
        self.complete((id, name, goals))

    def accept(self):
        id = self.any_goal("in-review")
        if not self.lead.goals.accept(id).duplicate:
            assert self.goals[id].state == "in-review" or self.goals[id].reopened_upstream
            self.accepted.add(id)

    def reopen(self):
        id = self.any_goal("in-review", "done")
        result = self.lead.goals.reopen(id, "again")
        assert self.goals[id].state in ("in-review", "done")
        self.accepted.discard(id)
        after = {goal.id: goal for goal in self.team.goals.tree(retired=True).goals}
        for other, goal in self.goals.items():
            has_started = goal.holder or goal.state in ("done", "in-review")
            if (
                goal.leaf
                and has_started
                and self.goals[id].state == "done"
                and id in goal.depends_on
            ):
                assert other in result.flagged
                assert (after[other].holder, id in after[other].reopened_upstream) == (
                    goal.holder,
                    True,
                )
        self.seen["flagged"] += len(result.flagged)

    def renew(self):
        asked = [(id, name) for id, (name, *_) in self.holders.items() if name in self.disabled]
        id, name = asked[0] if asked else self.any_holder()[:2]
        goal = self.workers[name].goals.renew(id, ttl=60)
        assert self.holders[id][0] == name not in self.disabled
        self.holders[id] = name, self.time + 60, goal.attempt

    def release(self):
        id, name, goals = self.any_holder()
        goals.release(id)
        assert self.holders.pop(id)[0] == name

    def handoff(self):
        id, name, goals = self.any_holder()
        other = self.random.choice([other for other in NAMES if other != name])
        goal = goals.handoff(id, f"{other}-alpha")
        assert self.holders[id][0] == name
        self.record_lease(goal, other)

    def assign(self):
        name = self.random.choice(NAMES)
        self.record_lease(
            self.team.goals.assign(self.any_goal("claimed", "ready"), f"{name}-alpha"), name
        )

    def expire(self):
        self.time += 60
        self.team.clock.advance(60)

    def switch(self):
        if self.disabled:
            self.team.admin.resume(self.disabled.pop())
            return
        name, force = self.any_holder()[1], self.random.random() < 0.3
        self.team.admin.suspend(name, force=force)
        self.disabled.add(name)
        self.holders = {id: h for id, h in self.holders.items() if not force or h[0] != name}

    def pause(self):
        if paused := [id for id, goal in self.goals.items() if goal.state == "paused"]:
            self.team.goals.resume(paused[0])
        else:
            self.team.goals.pause(self.any_goal("claimed", "ready", "open"))

    def cancel(self):
        self.team.goals.cancel(self.any_goal("claimed"))

    def grow(self):
        """Append a task. Dependencies point to earlier non-ancestors, so there is no cycle."""
        ancestors, parent = [], next(reversed(self.tasks), None)
        while parent:
            ancestors.append(parent)
            parent = self.tasks[parent][0]
        parent = self.random.choice([None, None, *ancestors])
        self.tasks[f"T{len(self.tasks)}"] = parent, []
        id = self.random.choice(list(self.tasks)[-4:])
        earlier = [
            other for other in list(self.tasks)[: int(id[1:])] if not self.is_within(id, other)
        ]
        self.tasks[id][1][:] = self.random.sample(earlier, min(len(earlier), 1))

    def is_within(self, id, other):
        return id is not None and (id == other or self.is_within(self.tasks[id][0], other))

    def recompile(self):
        self.grow()
        dropped = self.random.choice([None, *list(self.tasks)[1:]])
        kept = {id: task(id, tasks=[]) for id in self.tasks if not self.is_within(id, dropped)}
        for id, entry in kept.items():
            parent, needs = self.tasks[id]
            entry["depends_on"] = [needed for needed in needs if needed in kept]
            entry["wsctl"] = {"review": int(id[1:]) % 2 == 0}
            if parent:
                kept[parent]["tasks"].append(entry)
        plan = plan_of(*(entry for id, entry in kept.items() if not self.tasks[id][0]))
        self.team.compile(plan)
        assert self.team.compile(plan, dry_run=True).changes == []


def test_never_two_holders_a_stale_completion_or_a_goal_done_too_early(tmp_path):
    seen = Counter()
    for seed in range(SEEDS):
        machine = Machine(tmp_path / str(seed), seed, seen)
        # While another connection is open, closing one does not checkpoint the WAL each time.
        with closing(sqlite3.connect(machine.team.store)) as db:
            db.execute("SELECT 1 FROM goals").fetchall()
            for _ in range(STEPS):
                machine.step()
    wanted = {"claim after expiry", "complete late", "handoff", "assign", "cancel"}
    wanted |= {"claim: goal-held", "claim: goal-paused", "claim: agent-disabled"}
    wanted |= {"complete: stale-attempt", "hurry: goal-waiting", "renew: release-requested"}
    wanted |= {"accept", "reopen", "flagged", "expiry reported", "test: evidence-failed"}
    assert wanted - set(+seen) == set()


def test_concurrent_workers_and_a_reviewer_do_each_task_once_for_each_attempt(shop):
    ids = [f"T{n}" for n in range(9)]
    tasks = (task(id, *ids[max(n - 3, 0) : max(n - 2, 0)]) for n, id in enumerate(ids))
    lead, workers = shop.worker("lead", "billing", "orchestrator"), list(map(shop.worker, NAMES))
    shop.compile(plan_of(*tasks, wsctl={"review": True}))
    sent_back, completed = set(ids[::4]), []

    def work(goals):
        while goals.show("P").state != "done":
            with suppress(TryAgain, NotFound):
                goals.wait(timeout=0.3)
                claimed = goals.claim()
                assert [result.id for result in claimed.upstream] == list(claimed.depends_on)
                completed.append(goals.complete(claimed.id).id.removeprefix("P/"))

    with ThreadPoolExecutor(len(workers)) as pool:
        running = [pool.submit(work, worker.goals) for worker in workers]
        try:
            while lead.goals.show("P").state != "done":
                for event in lead.goals.wait(timeout=60).events:
                    id = event.data["goal"].removeprefix("P/")
                    if event.kind == "goal-submitted" and id in sent_back:
                        sent_back.remove(id)
                        lead.goals.reopen(id, "again")
                    elif event.kind == "goal-submitted":
                        lead.goals.accept(id)
        finally:
            for worker in workers:
                lead.leave(worker.read().handle)  # This ends its loop, even if the test failed.
    for error in filter(None, (future.exception() for future in running)):
        assert getattr(error, "code", error) == "unverified"
    assert Counter(completed) == Counter(ids + ids[::4])
