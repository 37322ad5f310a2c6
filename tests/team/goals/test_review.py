"""Failed evidence, commit lookup, reviews, reopening, upstream results and saved receipts."""

import json

import pytest

from tests.support import codes
from tests.team.goals.support import finish, heard, plan_of, refused, task

REVIEW = {"review": True}
RECEIPTS = "web/.prd_plugin/state/goal-receipts.json"


def test_the_latest_entry_for_a_name_counts(shop):
    shop.compile(plan_of(task("A", validations=["tests"])))
    goals = shop.worker("ann").goals
    goals.claim()
    assert goals.evidence("A", "tests", "run").progress == 0.5
    failing = goals.evidence("A", "Tests", "run", failed=True)
    assert (failing.progress, failing.missing, failing.failed) == (0, ["tests"], ["Tests"])
    with refused("evidence-failed", "'Tests'", "wsctl goals evidence P/A"):
        goals.complete("A")
    goals.evidence("A", "tests", "run")
    goals.evidence("A", "tests", "run")
    goals.evidence("A", "lint", "3 errors", failed=True)
    with refused("evidence-failed", "'lint'"):
        goals.complete("A")
    goals.evidence("A", "lint", "clean")
    assert [e.failed for e in goals.complete("A").entries] == [False, True, False, True, False]


def test_the_audit_looks_up_commits_in_the_repo_of_their_task(shop):
    shop.commit("web")
    head, tree = shop.git("web", "rev-parse", "HEAD", "HEAD^{tree}").split()
    good = [head, head[:7], "main", f"{head[:9]} Add the form", f"https://x.test/commit/{head}"]
    bad = ["4e1f0c2", tree, "--all", "trust\nme", "HEAD@{upstream}"]
    tasks = [task(f"T{n}") for n in range(10)]
    shop.compile(plan_of(*tasks, task("B", repo="billing")))
    for id, ref in zip([*(t["id"] for t in tasks), "B"], [*good, *bad, head], strict=True):
        shop.goals.claim(id)
        shop.goals.evidence(id, "commit", "0000000")
        shop.goals.evidence(id, "Commit", ref)
    audit = shop.goals.audit()
    assert (audit.ok, set(codes(audit))) == (False, {"evidence-unverified"})
    reported = [finding.message.partition(":")[0] for finding in audit.findings]
    assert reported == ["P/T5", "P/T6", "P/T7", "P/T8", "P/T9", "P/B"]
    assert "cannot be looked up in billing" in audit.findings[-1].message


def test_dependants_wait_until_a_review_is_accepted(shop):
    shop.compile(plan_of(task("A"), task("B", "A", wsctl={"review": False}), wsctl=REVIEW))
    lead, ann = shop.worker("lead", "billing", "orchestrator"), shop.worker("ann")
    with refused("wrong-state", "is ready, not in review", "wsctl goals complete P/A"):
        lead.goals.accept("A")
    assert finish(ann, "A").state == "in-review"
    assert ann.goals.complete("A").duplicate
    assert (heard(lead), shop.states()["B"], shop.goals.receipts().total) == (
        ["submitted A"],
        "waiting",
        0,
    )
    assert shop.goals.audit().findings == []
    with refused("goal-in-review", "wsctl goals accept P/A"):
        ann.goals.claim("A")
    assert lead.goals.accept("A").now_ready == ["P/B"]
    assert lead.goals.accept("A").duplicate
    assert [receipt.by for receipt in shop.goals.receipts().receipts] == ["ann-alpha"]
    assert finish(ann, "B").finished == ["P/@web", "P"]


def test_a_review_cannot_be_skipped_by_splitting_or_restoring_a_task(shop):
    plan = plan_of(task("A", wsctl=REVIEW), task("B", wsctl=REVIEW))
    shop.compile(plan)
    ann = shop.worker("ann")
    shop.goals.split("A", ["One", "Two"])
    assert finish(ann, "A.1").state == "in-review"
    finish(ann, "B")
    shop.goals.remove("B")
    shop.compile(plan)
    assert shop.states()["B"] == "ready"


def test_reopening_reopens_parents_and_stops_or_flags_dependants(shop):
    later = task("L", "G", tasks=[task(id) for id in ("done", "held", "fresh")])
    shop.compile(plan_of(task("G", tasks=[task("A")]), later, task("other")))
    ann, bob = shop.worker("ann", "billing"), shop.worker("bob", "billing")
    finish(ann, "A")
    finish(bob, "done")
    bob.goals.claim("held")
    result = shop.goals.reopen("A", "no migration")
    assert (result.state, result.note, result.findings) == ("ready", "no migration", [])
    assert result.flagged == ["P/done", "P/held"]
    states = [shop.states()[id] for id in ("G", "done", "held", "fresh", "other")]
    assert states == ["open", "done", "claimed", "waiting", "ready"]
    assert (heard(ann), heard(bob)) == (["reopened A"], ["notice held"])
    assert codes(shop.goals.audit()) == ["upstream-reopened"] * 2
    with refused("not-holder", "wsctl goals claim P/A"):
        ann.goals.complete("A")
    with refused("goal-waiting"):
        bob.goals.complete("held")
    with refused("goal-waiting"):
        shop.goals.accept("done")
    assert finish(ann, "A").now_ready == ["P/fresh"]
    assert bob.goals.complete("held").reopened_upstream == ()
    assert shop.goals.show("done").reopened_upstream == ("P/A",)
    shop.goals.accept("done")
    assert shop.goals.audit().findings == []
    kinds = [event.kind for event in shop.goals.history("A").events]
    assert kinds[2:] == ["goal-completed", "goal-reopened", "goal-claimed", "goal-completed"]


def test_reopening_is_refused_with_the_state_and_the_next_command(shop):
    shop.compile(plan_of(task("G", tasks=[task("A"), task("B")])))
    finish(shop.admin, "A")
    with refused("wrong-state", "is ready, not done or in review", "wsctl goals complete P/B"):
        shop.goals.reopen("B", "why")
    with refused("goal-not-leaf", "wsctl goals tree P/G"):
        shop.goals.reopen("G", "why")
    with refused("reason-invalid"):
        shop.goals.reopen("A", " ")
    shop.goals.cancel("G")
    with refused("goal-cancelled", "P/G"):
        shop.goals.reopen("A", "why")


def test_claim_and_show_return_the_results_of_inherited_and_nested_dependencies(shop):
    group = task("G", tasks=[task("A"), task("gone")])
    shop.compile(plan_of(group, task("B"), task("L", "G", tasks=[task("C", "B")])))
    shop.goals.cancel("gone")
    shop.goals.claim("A")
    shop.goals.evidence("A", "commit", "old")
    shop.goals.evidence("A", "commit", "new")
    shop.goals.complete("A", note="It is /v2 now.")
    [first] = shop.goals.show("C").upstream
    assert (first.id, first.note, [e.ref for e in first.evidence]) == (
        "P/A",
        "It is /v2 now.",
        ["new"],
    )
    finish(shop.admin, "B")
    assert sorted(result.id for result in shop.goals.claim("C").upstream) == ["P/A", "P/B"]
    assert "It is /v2 now." in shop.anonymous.text("goals", "show", "C")


def test_the_operator_holds_tasks_without_appearing_as_an_agent(team):
    ann = team.worker("ann")
    assert team.goals.claim().holder == "operator"
    with refused("goal-held", "operator"):
        ann.goals.claim("T3")
    team.configure(defaults={"enabled": False})
    assert team.goals.renew("T3").state == "claimed"
    assert team.goals.complete("T3").state == "done"
    assert team.json(".", "goals", "claim", env=team.operator.env)["id"] == "P/T1"
    assert list(team.presence()) == ["ann-alpha"]
    with refused("target-unknown"):
        team.goals.assign("T1", "operator")


def test_the_audit_reports_a_lease_taken_while_the_clock_was_ahead(team):
    team.clock.advance(86400)
    team.goals.claim("T3")
    team.clock.advance(-86400)
    team.goals.claim("T1", ttl=7 * 86400)
    [finding] = team.goals.audit().findings
    assert (finding.code, finding.repo) == ("lease-in-future", "web")
    team.goals.renew("T3")
    assert team.goals.audit().findings == []


def test_applied_receipts_are_merged_into_the_repos_own_state(team):
    def saved():
        return json.loads((team / RECEIPTS).read_bytes())

    finish(team.admin, "T1")
    finish(team.admin, "T3")
    before = team.snapshot("web"), team.snapshot("billing")
    assert team.goals.receipts(apply=True, dry_run=True).total == 1
    with refused("not-permitted", "Run the command in billing"):
        team.goals.receipts(repo="billing", apply=True)
    assert (team.snapshot("web"), team.snapshot("billing")) == before
    team.anonymous("goals", "receipts", "--apply")
    [receipt] = saved()["receipts"]
    assert (receipt["id"], receipt["by"]) == ("P/T3", "operator")
    team.write(RECEIPTS, saved() | {"ours": 1, "receipts": [{"id": "Old/T"}, receipt | {"x": 1}]})
    team.goals.reopen("T3", "typo")
    team.goals.receipts(apply=True)
    assert [r.get("reopened") for r in saved()["receipts"]] == [None, True]
    finish(team.worker("ann"), "T3")
    team.goals.receipts(apply=True)
    old, new = saved()["receipts"]
    assert (saved()["ours"], old, new["x"], new["by"]) == (1, {"id": "Old/T"}, 1, "ann-alpha")
    assert "reopened" not in new


@pytest.mark.parametrize(
    "content", ["{", "[]", '{"version": 2, "receipts": []}', '{"version": 1, "receipts": [1]}']
)
def test_a_receipts_file_of_another_shape_is_left_alone(team, content):
    finish(team.admin, "T3")
    file = team.write(RECEIPTS, content)
    with refused("receipts-invalid", str(file)):
        team.goals.receipts(apply=True)
    assert file.read_text() == content


def test_accepting_an_unfinished_task_names_the_next_step(shop):
    shop.compile(plan_of(task("A")))
    with refused("wrong-state", "is ready", "wsctl goals claim P/A"):
        shop.goals.accept("A")
    shop.goals.claim("A")
    with refused("wrong-state", "is claimed", "wsctl goals complete P/A"):
        shop.goals.accept("A")


def test_saving_receipts_says_when_only_other_repos_have_some(team):
    finish(team.admin, "T1")
    assert "This repo has no finished goal" in team.run("web", "goals", "receipts", "--apply").out
