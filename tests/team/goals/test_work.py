import json
import os
import shlex
import sqlite3
import subprocess

import pytest

from tests.support import WSCTL, codes, needs_posix
from tests.team.direct.support import until
from tests.team.goals.support import finish, plan_of, refused, task, unread
from workspace_tool.team.store import database
from wsctl_manifests.base.processes import identify


def test_progress_comes_from_evidence_and_completion_needs_all_of_it(team):
    ann = team.worker("ann", "billing")
    claimed = ann.goals.claim()
    assert (claimed.id, claimed.attempt, claimed.expires_at) == ("P/T1", 1, "2026-03-01T15:15:00Z")
    assert ann.goals.progress("T1", "half way").progress == 0
    assert codes(ann.goals.evidence("T1", "unit test", "ok")) == ["entry-near-miss"]
    for _ in range(2):
        shown = ann.goals.evidence("T1", "Unit Tests", "12 passed")
    assert (shown.progress, shown.missing, len(shown.entries)) == (0.3333, ["commit"], 2)
    assert team.goals.show("P").progress == 0.0833
    with refused("evidence-missing", "'commit'"):
        ann.goals.complete("T1")
    ann.goals.evidence("T1", "commit", "4e1f0c2")
    done = ann.goals.complete("T1", note="merged")
    assert (done.progress, done.finished) == (1, ["P/@billing"])
    assert sorted(done.now_ready) == ["P/T2a", "P/T2b"]
    assert ann.goals.complete("T1").duplicate
    [post] = team.admin.log(channel="work-log").events
    assert post.sender == "ann-alpha"
    assert post.body.splitlines()[:2] == ["Completed P/T1: API", "merged"]
    assert "commit: 4e1f0c2" in post.body


def test_parents_finish_with_their_children_and_receipts_list_them(team):
    ann = team.worker("ann")
    finished = [finish(ann, id).finished for id in ("T1", "T3", "T2a", "T2b")]
    assert finished[1:] == [[], [], ["P/T2", "P/@web", "P"]]
    before = team.snapshot("billing")
    _, receipt = team.goals.receipts(repo="billing").receipts
    assert (receipt.id, receipt.by, receipt.plan_file) == ("P/T1", "ann-alpha", "plan.json")
    assert [entry.name for entry in receipt.entries] == ["unit tests", "commit"]
    assert [r.id for r in team.goals.receipts("T2").receipts] == ["P/T2", "P/T2a", "P/T2b"]
    assert team.snapshot("billing") == before


def test_only_a_ready_leaf_can_be_claimed(team):
    ann, bob = team.worker("ann"), team.worker("bob")
    assert ann.goals.claim().id == "P/T3"
    for id, code, phrase in [
        (None, "nothing-ready", "in web"),
        ("T3", "goal-held", "ann-alpha"),
        ("T2", "goal-not-leaf", "P/T2"),
        ("T2a", "goal-waiting", "P/T2a"),
        ("T2aa", "goal-unknown", "'T2a'"),
    ]:
        with refused(code, phrase):
            bob.goals.claim(id)
    with refused("goal-held", "That is you"):
        ann.goals.claim("T3")
    with refused("not-holder", "ann-alpha"):
        bob.goals.complete("T3")
    with refused("usage"):
        bob.goals.claim("T1", ttl=0)
    assert codes(bob.goals.claim("T1")) == ["goal-elsewhere"]
    team.compile(plan_of(task("T3"), id="Q"), "q.json")
    with refused("goal-ambiguous", "P/T3, Q/T3"):
        bob.goals.claim("T3")


def test_a_late_holder_may_finish_until_another_claims(team):
    ann, bob = team.worker("ann"), team.worker("bob")
    ann.goals.claim("T3", ttl=60)
    ann.goals.claim("T1", ttl=60)
    team.clock.advance(59)
    ann.goals.renew("T1", ttl=2)
    assert team.ready() == []
    team.clock.advance(1)
    assert (team.ready(), team.states()["T3"]) == (["T3"], "expired")
    assert codes(team.goals.audit()) == ["lease-expired"]
    assert ann.goals.complete("T3").state == "done"
    team.clock.advance(1)
    assert bob.goals.claim("T1").attempt == 2
    assert "after the lease of ann-alpha expired" in unread(ann)[0]
    for verb in (ann.goals.complete, ann.goals.renew, ann.goals.release):
        with refused("stale-attempt", "bob-alpha"):
            verb("T1")
    bob.goals.release("T1")
    ann.goals.claim("T1")
    with refused("stale-attempt"):
        ann.goals.evidence("T1", "commit", "x", attempt=1)


def test_a_lease_ends_with_its_session(team):
    ann = team.worker("ann")
    ann.goals.claim("T3")
    ann.leave()
    assert team.worker("ann").goals.claim().holder == "ann-beta"


def test_a_handoff_gives_a_session_the_lease_and_an_agent_the_right_to_claim(team):
    ann, bob, cat = map(team.worker, ("ann", "bob", "cat"))
    ann.goals.claim("T1")
    ann.goals.evidence("T1", "commit", "abc")
    team.admin.suspend("cat")
    for name, code in [
        ("cat", "target-disabled"),
        ("bbo", "target-unknown"),
        ("ann-alpha", "usage"),
    ]:
        with refused(code):
            ann.goals.handoff("T1", name)
    passed = ann.goals.handoff("T1", "@bob-alpha", note="tests are left")
    assert (passed.holder, passed.attempt, passed.missing) == ("bob-alpha", 2, ["unit tests"])
    assert unread(bob)[0].endswith("tests are left")
    with refused("stale-attempt"):
        ann.goals.complete("T1")
    team.admin.resume("cat")
    assert bob.goals.handoff("T1", "cat").holder is None
    with refused("goal-assigned", "cat"):
        ann.goals.claim("T1")
    assert cat.goals.claim().id == "P/T1"


def test_a_block_remains_after_release(team):
    ann, bob = team.worker("ann"), team.worker("bob")
    ann.goals.claim("T1")
    assert ann.goals.block("T1", "no test account").state == "blocked"
    with refused("goal-blocked", "no test account"):
        ann.goals.complete("T1")
    with refused("not-holder"):
        bob.goals.unblock("T1")
    ann.goals.release("T1")
    [finding] = team.goals.audit().findings
    assert "holds up 2 tasks: P/T2b -> P/T2 -> P/T1" in finding.message
    assert team.ready() == ["T3"]
    assert bob.goals.unblock("T1").state == "ready"


def test_a_disabled_holder_is_asked_to_release_and_may_only_finish_held_work(shop):
    shop.compile(plan_of(*(task(id, evidence=["commit"]) for id in "ABCDE")))
    ann, _ = shop.worker("ann"), shop.worker("bob")
    for id in "ABCD":
        ann.goals.claim(id)
    shop.admin.set_policy("ann", enabled=False)
    assert [shop.states()[id] for id in "ABCD"] == ["release_requested"] * 4
    with refused("release-requested"):
        ann.goals.renew("A")
    with refused("agent-disabled"):
        ann.goals.claim("E")
    with refused("target-disabled"):
        shop.goals.assign("E", "ann")
    ann.goals.evidence("A", "commit", "abc")
    assert ann.goals.complete("A").state == "done"
    assert ann.goals.handoff("B", "bob-alpha").state == "claimed"
    assert ann.goals.release("C").state == "ready"
    assert codes(shop.goals.audit()) == ["release-requested", "evidence-unverified"]
    shop.admin.reset_policy("ann")
    assert "hold: P/D (claimed). Ready for you: P/C, P/E." in unread(ann)[-1]


def test_disabling_in_the_config_also_requests_release(team):
    team.worker("ann").goals.claim("T3")
    team.configure(profiles={"ann": {"enabled": False}})
    assert team.states()["T3"] == "release_requested"


def test_a_forced_suspension_takes_claims_and_assignments(team):
    ann = team.worker("ann")
    ann.goals.claim("T3")
    team.goals.assign("T1", "ann")
    team.admin.suspend("ann")
    assert sorted(codes(team.goals.audit())) == ["assignee-disabled", "release-requested"]
    assert codes(team.admin.suspend("ann", force=True)) == ["goal-revoked"]
    assert [(g.id, g.assignee) for g in team.goals.ready().goals] == [
        ("P/T1", None),
        ("P/T3", None),
    ]
    with refused("stale-attempt"):
        ann.goals.complete("T3")


@needs_posix("sh and kill")
@pytest.mark.parametrize("first", ["ready", "briefing"])
def test_a_reader_sees_the_goal_of_an_ended_process_as_free(shop, first):
    shop.compile(plan_of(task("A")))
    ann = shop.join("ann")
    claim_and_kill = f"{shlex.join(WSCTL)} goals claim && echo $$ > pid && kill -9 $PPID"
    command = [*WSCTL, "agents", "run", "--", "sh", "-c", claim_and_kill]
    assert subprocess.run(command, cwd=shop / "web", capture_output=True).returncode == -9
    until(lambda: not identify(int((shop / "web/pid").read_text())))
    if first == "briefing":
        assert "Ready for you: P/A." in ann.hook("session-start")
    assert [goal["state"] for goal in shop.anonymous("goals", "ready")["goals"]] == ["expired"]
    assert shop.presence()["web-alpha"] == "gone"


def test_agents_goals_and_plans_follow_a_repo_to_its_new_folder_and_id(team):
    ann = team.join("ann")
    (team / "web").rename(team / "site")
    team.json("site", "init", "--id", "site")
    assert team.json("site", "goals", "claim", env=ann.env)["id"] == "P/T3"
    compiled = team.json("site", "goals", "compile", "../plan.json", "--dry-run")
    assert "P/@site" in [change["id"] for change in compiled["changes"]]


@pytest.mark.slow
def test_one_of_eight_racing_processes_wins_a_free_or_expired_goal(shop):
    shop.compile(plan_of(task("A")))
    callers = {caller.handle: caller for caller in (shop.join() for _ in range(9))}

    def race(handles):
        processes = [
            subprocess.Popen(
                [*WSCTL, "goals", "claim", "P/A", "--json"],
                cwd=shop / "web",
                env=os.environ | callers[handle].env,
                stdout=subprocess.PIPE,
            )
            for handle in handles
        ]
        results = [json.loads(process.communicate()[0]) for process in processes]
        assert sorted(process.returncode for process in processes) == [0] + [3] * 7
        [won] = [result for result in results if "error" not in result]
        errors = [result["error"] for result in results if result is not won]
        assert all(e["code"] == "goal-held" and won["holder"] in e["message"] for e in errors)
        return won

    first = race(list(callers)[:8])
    shop.sql("UPDATE goals SET free_at = free_at - 3600 WHERE id = 'P/A'")
    second = race(callers.keys() - {first["holder"]})
    assert (first["attempt"], second["attempt"]) == (1, 2)
    late = shop.spawn("web", "goals", "complete", "A", "--json", env=callers[first["holder"]].env)
    assert (late.code, late.json["error"]["code"]) == (3, "stale-attempt")
    assert callers[second["holder"]]("goals", "complete", "A")["state"] == "done"


@pytest.mark.parametrize("id", [None, "T50", "P/T50"])
def test_the_cost_of_a_claim_does_not_grow_with_the_plan(shop, monkeypatch, id):
    ann, steps, counted = shop.worker("ann"), [], []

    def connect(path, connect=database._connect, **options) -> sqlite3.Connection:
        db = connect(path, **options)
        db.set_progress_handler(lambda: steps.append(1), 1)
        return db

    for count in (100, 1000):
        others = [task(f"B{n}", repo="billing") for n in range(count)]
        waiting = [task(f"W{n}", "B0") for n in range(count)]
        shop.compile(plan_of(*others, *waiting, *(task(f"T{n}") for n in range(count))))
        with monkeypatch.context() as patch:
            patch.setattr(database, "_connect", connect)
            steps.clear()
            claimed = ann.goals.claim(id)
        counted.append(len(steps))
        ann.goals.release(claimed.id)
    assert 0 < counted[1] <= counted[0] * 1.1


def test_claim_and_complete_do_not_import_networkx(team):
    env = team.join().env | {"PYTHONPROFILEIMPORTTIME": "1"}
    for verb in ("claim", "complete"):
        outcome = team.spawn("web", "goals", verb, "T3", env=env)
        assert outcome.code == 0
        assert "sqlite3" in outcome.err
        assert "networkx" not in outcome.err
