"""A workspace with a plan, a clock, and callers of the Python API."""

import copy
from contextlib import contextmanager

import pytest

from tests.support import Clock
from tests.team.support import OPERATOR, Shop
from workspace_tool.api.workspace import Workspace
from wsctl_manifests.base.errors import WsctlError

PLAN = {
    "id": "P",
    "title": "Refunds",
    "status": "approved",
    "tasks": [
        {"id": "T1", "title": "API", "repo": "billing", "validations": ["unit tests"]}
        | {"evidence": ["commit"]},
        {"id": "T2", "title": "Page", "repo": "web", "depends_on": ["T1"]}
        | {"tasks": [{"id": "T2a", "title": "Form"}, {"id": "T2b", "title": "Styles"}]},
        {"id": "T3", "title": "Help text", "repo": "web"},
    ],
}


def refunds():
    return copy.deepcopy(PLAN)


def plan_of(*tasks, **keys):
    return {"id": "P", "status": "approved", "repo": "web", "tasks": list(tasks), **keys}


def task(id, *depends_on, **keys):
    return {"id": id, "title": f"Do {id}", "depends_on": list(depends_on), **keys}


def request(id, *depends_on, **keys):
    return task(id, *depends_on, **{"repo": "vendor", "wsctl": {"request": True}} | keys)


@contextmanager
def refused(code, *phrases):
    with pytest.raises(WsctlError) as caught:
        yield caught
    assert caught.value.code == code, caught.value.message
    for phrase in phrases:
        assert phrase in f"{caught.value.message} {caught.value.hint}"


def finish(worker, id):
    """Claim a goal, record its required entries, and complete it."""
    for name in worker.goals.claim(id).missing:
        worker.goals.evidence(id, name, "ok")
    return worker.goals.complete(id)


def unread(worker):
    """Read a worker's events, and return the text of those that do not announce a ready task."""
    return [event.body for event in worker.read().events if event.kind != "goal-ready"]


def heard(worker):
    """Read a worker's events, and return the kind and goal of each."""
    events = (event for event in worker.read().events if event.channel == "goals")
    return [f"{e.kind.removeprefix('goal-')} {e.data['goal'].removeprefix('P/')}" for e in events]


class Team(Shop):
    def __init__(self, root):
        super().__init__(root)
        self.repo("web", workspace="shop", consumes=["vendor"])
        self.repo("vendor")
        self.clock = Clock()
        self.admin = Workspace(self.context("web", env=OPERATOR, clock=self.clock))
        self.goals = self.admin.goals

    def worker(self, name, at="web", *roles):
        workspace = Workspace(self.context(at, env=OPERATOR, clock=self.clock))
        workspace.join(name, roles)
        return workspace

    def compile(self, plan=PLAN, file="plan.json", **options):
        return self.goals.compile(self.write(file, plan), **options)

    def states(self):
        tree = self.goals.tree(retired=True).goals
        return {goal.id.removeprefix("P/"): goal.state for goal in tree}

    def ready(self):
        return [goal.id.removeprefix("P/") for goal in self.goals.ready().goals]

    def asked(self):
        """Return the requests that the repo outside the workspace has received."""
        messages = self.json("vendor", "messages", "check", "--archived")["messages"]
        return sorted(message["id"] for message in messages if ":REQ-" in message["id"])

    def answer(self, id, resolution="done", body="It is live."):
        self.json("vendor", "messages", "reply", id, "--resolve", resolution, "--body", body)

    def event_count(self):
        return self.sql("SELECT count(*) FROM events WHERE channel = 'goals'")[0][0]
