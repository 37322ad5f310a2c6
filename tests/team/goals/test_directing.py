import pytest

from tests.support import codes
from tests.team.goals.support import finish, plan_of, refunds, refused, task, unread


def test_pause_and_resume_cascade_and_reach_new_tasks(team):
    ann = team.worker("ann")
    ann.goals.claim("T1")
    assert team.goals.pause("P", reason="freeze").changed == 8
    assert set(team.states().values()) == {"paused"}
    assert unread(ann) == ["P/T1 is paused; ann-alpha still holds it.\nfreeze"]
    plan = refunds()
    plan["tasks"].append(task("T4", repo="web"))
    team.compile(plan)
    with refused("goal-paused"):
        ann.goals.claim("T4")
    with refused("goal-paused", "P is paused"):
        team.goals.resume("T3")
    team.goals.resume("P")
    assert (team.ready(), team.states()["T1"]) == (["T3", "T4"], "claimed")
    kinds = [event.kind for event in team.goals.history("T2a").events]
    assert kinds == ["goal-compiled", "goal-paused", "goal-resumed"]


def test_cancel_cascades_keeps_finished_tasks_and_survives_a_compile(team):
    ann = team.worker("ann")
    for id in ("T1", "T2a", "T3"):
        finish(ann, id)
    ann.goals.claim("T2b")
    assert team.goals.cancel("T2").superseded == ["ann-alpha"]
    with refused("stale-attempt", "cancelled"):
        ann.goals.complete("T2b")
    with refused("goal-done"):
        team.goals.cancel("T1")
    plan = refunds()
    plan["tasks"][1]["tasks"].append(task("T2c"))
    team.compile(plan)
    states = [team.states()[id] for id in ("P", "T2", "T2a", "T2b", "T2c")]
    assert states == ["done", "cancelled", "done", "cancelled", "cancelled"]


def test_dependents_of_a_cancelled_goal_wait_and_are_reported(team):
    team.goals.cancel("T1")
    assert (team.states()["@billing"], team.ready()) == ("cancelled", ["T3"])
    [finding] = team.goals.audit().findings
    assert "P/T1 is cancelled, so it will never be done, and holds up 2 tasks" in finding.message
    team.goals.add("@billing", "Another way", id="T9")
    assert (team.states()["@billing"], team.ready()) == ("open", ["T9", "T3"])


def test_assigning_supersedes_the_holder(team):
    ann, bob = team.worker("ann"), team.worker("bob")
    ann.goals.claim("T3")
    assert team.goals.assign("T3", "bob-alpha").attempt == 2
    assert unread(ann) == unread(bob) == ["P/T3 was assigned to bob-alpha, who now holds it."]
    with refused("stale-attempt"):
        ann.goals.complete("T3")
    with refused("goal-waiting"):
        team.goals.assign("T2a", "bob-alpha")
    assert team.goals.assign("T2a", "bob").assignee == "bob"
    with refused("usage"):
        team.goals.assign("T3")
    assert team.goals.assign("T3", anyone=True).state == "ready"


def test_split_subtasks_inherit_requirements_and_survive_a_compile(team):
    ann = team.worker("ann")
    ann.goals.claim("T1")
    result = team.goals.split("T1", ["Endpoint", "Migration"])
    assert (result.added, result.superseded) == (["P/T1.1", "P/T1.2"], ["ann-alpha"])
    assert team.compile().unchanged == 8
    assert team.goals.show("T1.1").missing == ["unit tests", "commit"]
    audit = team.goals.audit()
    assert (audit.ok, codes(audit)) == (True, ["goal-unplanned"])
    finish(ann, "T1.1")
    assert "P/T1" in finish(ann, "T1.2").finished


def test_changes_to_the_plans_tasks_are_drift_until_the_next_compile(team):
    original = team.goals.tree().goals
    assert codes(team.goals.edit("T2", title="Other", depends_on=[])) == ["plan-drift"]
    assert team.ready() == ["T1", "T2a", "T2b", "T3"]
    assert team.goals.move("T3", "@billing").repo == "billing"
    team.goals.remove("T2b")
    [finding] = team.goals.audit().findings
    assert "P/T3 (parent, repo), P/T2 (title, depends_on)" in finding.message
    assert team.compile().updated == 3
    restored = team.goals.tree().goals
    assert [(g.id, g.title, g.state) for g in restored] == [
        (g.id, g.title, g.state) for g in original
    ]
    assert team.goals.audit().ok


def test_audit_reports_a_changed_invalid_or_deleted_plan(team):
    team.write("plan.json", plan_of(task("T3", title="Help text"), task("T4")))
    assert codes(team.goals.audit()) == ["plan-drift"] * 3
    team.write("plan.json", "{")
    assert codes(team.anonymous("goals", "audit", code=1)) == ["plan-unusable"]
    (team / "plan.json").unlink()
    assert codes(team.goals.audit()) == ["plan-unusable"]
    team.goals.remove("P")
    assert (team.goals.audit().plans, team.goals.tree().goals) == ([], [])


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("dependency-cycle", lambda goals: goals.edit("T1", depends_on="T2a")),
        ("dependency-cycle", lambda goals: goals.move("T2", "T2a")),
        ("dependency-cycle", lambda goals: goals.move("T1", "T2")),
        ("dependency-cycle", lambda goals: goals.add("T1", "x", depends_on=["T2"])),
        ("goal-needed", lambda goals: goals.remove("@billing")),
        ("task-repeated", lambda goals: goals.add("T2", "x", id="t1")),
        ("repo-outside-workspace", lambda goals: goals.add("P", "x", repo="nowhere")),
        ("usage", lambda goals: goals.add("P", "x")),
        ("title-invalid", lambda goals: goals.split("T3", ["a", " "])),
        ("goal-not-leaf", lambda goals: goals.split("T2", ["a", "b"])),
        ("goal-not-task", lambda goals: goals.edit("P", title="x")),
        ("file-missing", lambda goals: goals.compile("no\0such.json")),
    ],
)
def test_an_invalid_edit_changes_nothing(team, code, change):
    before = team.sql("SELECT * FROM goals"), team.event_count()
    with refused(code):
        change(team.goals)
    assert (team.sql("SELECT * FROM goals"), team.event_count()) == before
