"""A whole plan, run by separate processes with no help from the test."""

import os
import subprocess
import sys

import pytest

from tests.support import PROJECT
from tests.team.goals.support import plan_of, request, task

pytestmark = pytest.mark.slow


def test_a_plan_with_a_review_a_send_back_and_a_request_finishes_unattended(shop):
    for name in ("docs", "planning"):
        shop.repo(name, workspace="shop", consumes=["vendor"])
    plan = plan_of(
        task("api", repo="billing", validations=["tests"], wsctl={"review": True}),
        task("guide", "api", repo="docs"),
        request("keys", "guide"),
        task("page", "guide", "keys"),
    )
    shop.write("planning/plan.json", plan)
    cast = [("worker", at, shop.join(at=at).env) for at in ("billing", "docs", "web")]
    cast += [("outsider", "vendor", {})]
    cast += [("orchestrator", "planning", shop.join("lead", "orchestrator", at="planning").env)]
    agents = [
        subprocess.Popen(
            [sys.executable, PROJECT / "tests/team/goals/stand_in.py", role, at],
            cwd=shop.root,
            env=os.environ | env,
        )
        for role, at, env in cast
    ]
    try:
        assert [agent.wait() for agent in reversed(agents)] == [0] * len(cast)
    finally:
        for agent in agents:
            agent.kill()
    assert shop.goals.show("P").progress == 1
    assert shop.goals.show("page").note == "web(docs(billing(sent back)), vendor's answer)"
    assert shop.asked() == ["planning:REQ-001"]
