"""Who receives each goal event, and `goals wait`."""

import pytest

from tests.team.goals.support import finish, heard, plan_of, refused, task
from workspace_tool.team.goals.query import repos_needing_workers
from workspace_tool.team.goals.wait import wait_for_goals


@pytest.fixture
def lead(team):
    return team.worker("lead", "billing", "orchestrator")


def test_orchestrators_hear_of_blocks_completions_and_the_end_of_a_plan(shop):
    shop.compile(plan_of(task("A"), task("B")))
    lead, ann = shop.worker("lead", "billing", "orchestrator"), shop.worker("ann")
    ann.goals.claim("A")
    ann.goals.progress("A", "started")
    ann.goals.block("A", "stuck")
    ann.goals.unblock("A")
    ann.goals.complete("A")
    finish(ann, "B")
    assert heard(lead) == ["blocked A", "completed A", "completed B", "finished P"]
    assert heard(ann) == []


def test_a_ready_task_reaches_the_enabled_sessions_of_its_repo_until_it_is_taken(team):
    ann, bob, off = team.worker("ann"), team.worker("bob"), team.worker("off")
    bill = team.worker("bill", "billing")
    team.admin.suspend("off")
    finish(bill, "T1")
    assert heard(ann) == ["ready T2a", "ready T2b"]
    ann.goals.claim("T2a")
    assert (heard(bob), heard(off), heard(bill)) == (["ready T2b"], [], [])
    ann.goals.release("T2a")
    assert (heard(bob), heard(ann)) == (["ready T2a"], [])


def test_compiling_and_resuming_announce_a_bounded_number_of_tasks(shop):
    ann = shop.worker("ann")
    shop.compile(plan_of(*(task(f"T{n}") for n in range(25))))
    events = ann.read().events
    assert [event.data["more"] for event in events] == [0] * 9 + [15]
    shop.goals.pause("T0")
    shop.goals.resume("T0")
    shop.goals.pause("T1")
    shop.goals.resume("T1")
    shop.goals.cancel("T1")
    assert heard(ann) == ["ready T0"]


def test_an_assigned_task_is_announced_only_to_its_assignee(team):
    ann, bill = team.worker("ann"), team.worker("bill", "billing")
    team.goals.assign("T2a", "bill")
    finish(bill, "T1")
    assert (heard(bill), heard(ann)) == (["assigned T2a", "ready T2a"], ["ready T2b"])


def test_an_expired_lease_is_reported_once_for_each_lease(team, lead):
    ann, bob = team.worker("ann"), team.worker("bob")
    ann.goals.claim("T3", ttl=60)
    team.clock.advance(60)
    assert heard(lead) == ["expired T3"]
    assert (heard(lead), heard(bob)) == ([], ["ready T3"])
    ann.goals.renew("T3", ttl=60)
    team.clock.advance(1)
    assert heard(lead) == []
    ann.leave()
    assert heard(lead) == ["expired T3"]


def test_an_unblocked_task_reaches_the_next_session_of_its_last_holder(team):
    ann = team.worker("ann", "billing")
    ann.goals.claim("T3")
    ann.goals.block("T3", "stuck")
    ann.goals.release("T3")
    ann.leave()
    again = team.worker("ann", "billing")
    team.goals.unblock("T3")
    assert heard(again) == ["unblocked T3"]


def test_an_agent_that_is_enabled_again_continues_with_its_claim(team):
    ann = team.worker("ann")
    ann.goals.claim("T3")
    team.admin.set_policy("ann", enabled=False)
    team.admin.set_policy("ann", enabled=True)
    assert team.states()["T3"] == "claimed"
    assert ann.goals.renew("T3").attempt == 1


def test_wait_returns_ready_tasks_and_goal_events_and_leaves_chat_unread(team, lead):
    ann = team.worker("ann")
    ann.post("hello")
    finish(ann, "T3")
    updates = lead.goals.wait(timeout=0)
    assert [goal.id for goal in updates.goals] == ["P/T1"]
    assert [event.kind for event in updates.events] == ["goal-completed"]
    lead.goals.claim()
    with refused("timeout"):
        lead.goals.wait(timeout=0)
    assert [event.body for event in lead.read().events] == ["hello"]


def test_wait_checks_its_caller_and_its_timeout(team):
    assert team.anonymous.error("goals", "wait") == "unverified"
    assert team.operator.error("goals", "wait", "--timeout", "nan", code=2) == "usage"
    ann = team.join("ann")
    assert "P/T3" in ann.text("goals", "wait")
    team.admin.suspend("ann")
    assert ann.error("goals", "wait", "--timeout", "0", code=5) == "timeout"


def test_a_waiting_operator_hears_what_happens_after_the_wait_began(shop):
    shop.compile(plan_of(task("A"), task("B"), repo="billing"))
    bill, checks = shop.worker("bill", "billing"), []
    finish(bill, "A")

    def finish_after_the_first_check(_):
        if len(checks) == 1:
            finish(bill, "B")
        checks.append(None)

    updates = wait_for_goals(shop.admin._caller(), 30, None, finish_after_the_first_check)
    assert [(e.kind, e.data["goal"]) for e in updates.events] == [
        ("goal-completed", "P/B"),
        ("goal-finished", "P"),
    ]


def test_repos_with_ready_tasks_and_no_session_are_listed(team):
    def idle():
        return {r.repo: (r.path, r.goals) for r in repos_needing_workers(team.context())}

    assert idle() == {
        "billing": (str(team / "billing"), ["P/T1"]),
        "web": (str(team / "web"), ["P/T3"]),
    }
    ann = team.worker("ann")
    finish(ann, "T1")
    assert idle() == {}
    ann.leave()
    assert idle()["web"][1] == ["P/T2a", "P/T2b", "P/T3"]
