import json

import jsonschema
import pytest

from tests.support import codes
from tests.team.goals.support import PLAN, finish, plan_of, refunds, refused, task, unread
from workspace_tool.team.goal_state import model

TOML = """\
id = "P"
title = "Refunds"
status = "approved"

[[tasks]]
id = "T1"
title = "API"
repo = "billing"
validations = ["unit tests"]
evidence = ["commit"]

[[tasks]]
id = "T2"
title = "Page"
repo = "web"
depends_on = ["T1"]

[[tasks.tasks]]
id = "T2a"
title = "Form"

[[tasks.tasks]]
id = "T2b"
title = "Styles"

[[tasks]]
id = "T3"
title = "Help text"
repo = "web"
"""
SLOPPY = """\ufeff{ // typed by hand\r
 "ID": " P", "Title": "Refunds", "status": "Approved", "owner": "anyone",\r
 "tasks": [
  {"id": "T1", "name": "API", "repo": "Billing", "validations": "unit  tests",
   "evidence": ["commit", "Commit", "commit", null]},
  {"id": "T2", "title": "Page", "repo": "web", "dependsOn": "t1, P/T1", "subtasks": [
    {"id": "T2a", "title": "Form", "depends_on": null}, {"id": "T2b", "title": "Styles"},]},
  {"id": "T3", "title": "Help\\ntext", "repo": "web"},
]}"""


def counts(result):
    return result.created, result.updated, result.retired, result.unchanged


def nested(levels):
    inner = task("L0", validations=["x"])
    for level in range(1, levels):
        inner = task(f"L{level}", tasks=[inner])
    return plan_of(inner)


def test_a_plan_becomes_a_tree_and_children_inherit(shop):
    assert counts(shop.compile()) == (8, 0, 0, 0)
    assert [(g.id, g.parent, g.repo, g.state) for g in shop.goals.tree().goals] == [
        ("P", None, None, "open"),
        ("P/@billing", "P", "billing", "open"),
        ("P/T1", "P/@billing", "billing", "ready"),
        ("P/@web", "P", "web", "open"),
        ("P/T2", "P/@web", "web", "waiting"),
        ("P/T2a", "P/T2", "web", "waiting"),
        ("P/T2b", "P/T2", "web", "waiting"),
        ("P/T3", "P/@web", "web", "ready"),
    ]
    assert shop.goals.show("t2a").waits_for == ["P/T1"]


@pytest.mark.parametrize(
    ("file", "content"),
    [("plan.json", PLAN), ("a.toml", TOML), ("b.json", SLOPPY), ("c.toml", TOML.encode("utf-16"))],
    ids=["same", "toml", "sloppy", "utf-16"],
)
def test_the_same_plan_in_another_format_changes_nothing(team, file, content):
    before = team.sql("SELECT * FROM goals"), team.event_count()
    result = team.compile(content, file)
    assert counts(result) == (0, 0, 0, 8)
    assert (team.sql("SELECT * FROM goals"), team.event_count()) == before
    assert codes(result) == ["plan-moved"] * (file != "plan.json")


@pytest.mark.parametrize(
    ("plan", "code", "words"),
    [
        (plan_of(task("A"), status="draft"), "plan-not-approved", "'draft'"),
        (plan_of(task("A"), status=None), "plan-not-approved", "no status"),
        (plan_of(), "plan-invalid", "no tasks"),
        (plan_of(task("A"), id=None), "plan-invalid", "the plan: it has no id"),
        (plan_of(task("A", tasks=[{"title": "x"}])), "plan-invalid", "a task of P/A: it has no"),
        (plan_of("do it"), "plan-invalid", "tasks[0] should be an object"),
        (plan_of(task("A/B")), "id-invalid", "'A/B' is not a valid id"),
        (plan_of(task("A"), repo=None), "plan-invalid", "task A: it has no repo"),
        (plan_of(task("A", repo="wbe")), "repo-outside-workspace", "task A: 'wbe' is not"),
        (plan_of(task("A", repo="other")), "repo-outside-workspace", "wsctl messages send"),
        (plan_of(task("A", tasks=[task("a")])), "task-repeated", "task a:"),
        (plan_of(task("A", "Forn"), task("Form")), "dependency-unknown", "mean 'Form'?"),
        (plan_of(task("A", evidence=[{"x": 1}])), "plan-invalid", "task A: tasks[0].evidence[0]"),
        (plan_of(task("A", title="x" * 301)), "title-invalid", "task A:"),
        (plan_of(task("A", "A")), "dependency-cycle", "A -> A."),
        (
            plan_of(task("A", "B"), task("B", "C"), task("C", "A")),
            "dependency-cycle",
            "A -> B -> C -> A",
        ),
        (plan_of(task("A", tasks=[task("B", "A")])), "dependency-cycle", "B -> A -> B"),
        (plan_of(task("A", "B", tasks=[task("B")])), "dependency-cycle", "A -> B -> A"),
        (
            plan_of(task("A", "C", tasks=[task("B")]), task("C", "B")),
            "dependency-cycle",
            "A -> C -> B -> A",
        ),
        (nested(model.MAX_LEVELS + 1), "plan-too-large", "task L0 is 31 levels deep"),
        ('{"tasks": [' * 50_000, "plan-too-large", "30 levels"),
        (" " * (model.MAX_PLAN_BYTES + 1), "plan-too-large", "8 MiB"),
        (json.dumps(PLAN)[:-9], "plan-invalid", "plan.json:1"),
        ('{"id": "P"\n"title": "Rate limit the API"}', "plan-invalid", "plan.json:2"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_bad_plan_is_refused_whole_with_its_cause(team, plan, code, words):
    team.repo("other")
    before = team.sql("SELECT * FROM goals"), team.event_count()
    with refused(code, words, "plan.json"):
        team.compile(plan)
    assert (team.sql("SELECT * FROM goals"), team.event_count()) == before


def test_an_error_reports_the_line_of_the_task(shop):
    with refused("repo-outside-workspace", "a.toml:26: task T3"):
        shop.compile(TOML.removesuffix('"web"\n') + '"x"', "a.toml")


def test_the_limits_are_exact(shop, monkeypatch):
    assert shop.compile(nested(model.MAX_LEVELS)).created == model.MAX_LEVELS + 2
    with refused("plan-too-large"):
        shop.goals.split("L0", ["a", "b"])
    monkeypatch.setattr(model, "MAX_TASKS", 3)
    monkeypatch.setattr(model, "MAX_DEPENDENCIES", 2)
    shop.compile(plan_of(task("A"), task("B"), task("C", "A", "B")))
    with refused("plan-too-large", "more than 3."):
        shop.compile(plan_of(*map(task, "ABCD")))
    with refused("plan-too-large", "too many dependencies"):
        shop.compile(plan_of(task("A"), task("B", "A"), task("C", "A", "B")))


def test_a_long_chain_compiles_and_its_cycle_is_shown_briefly(shop):
    chain = [task(f"T{n}", f"T{n - 1}") for n in range(1, 1500)]
    shop.compile(plan_of(task("T0"), *chain))
    assert shop.ready() == ["T0"]
    with refused("dependency-cycle", "(1,489 more)"):
        shop.compile(plan_of(task("T0", "T1499"), *chain))


def test_unread_keys_and_unchecked_requirements_are_reported_once(shop):
    typos = [{"id": name, "depend_on": ["A"]} for name in "BCD"]
    result = shop.compile(plan_of(task("A", evidence=["commit"], tasks=typos)))
    assert sorted(codes(result)) == ["key-near-miss", "key-unread", "requirement-unchecked"]


@pytest.mark.parametrize("substrate", ["none", "external", "embedded"])
def test_emit_needs_no_substrate_and_stores_nothing(shop, substrate):
    shop.write("wsctl.toml", f'[workspaces.shop]\nsubstrate = "{substrate}"\n')
    shop.write("web/plan.json", PLAN)
    before = shop.snapshot()
    emitted = json.loads(shop.anonymous.text("goals", "compile", "plan.json", "--emit"))
    assert {g["id"]: g["depends_on"] for g in emitted["goals"]}["P/T2"] == ["P/T1"]
    if substrate == "embedded":
        assert shop.anonymous("goals", "compile", "plan.json", "--dry-run")["created"] == 8
    else:
        assert "substrate" in shop.operator.error("goals", "compile", "plan.json")
    assert shop.snapshot() == before


def test_a_changed_plan_keeps_work_and_a_dry_run_previews_it(team):
    ann, bob = team.worker("ann"), team.worker("bob")
    finish(ann, "T1")
    ann.goals.claim("T2a")
    bob.goals.claim("T3")
    bob.goals.evidence("T3", "draft", "help.md")
    plan = refunds()
    plan["tasks"][1]["tasks"][0]["evidence"] = ["screenshot"]
    plan["tasks"][2] = task("T4", repo="web")
    before, preview = team.states(), team.compile(plan, dry_run=True)
    assert team.states() == before
    result = team.compile(plan)
    assert counts(result) == counts(preview) == (1, 1, 1, 6)
    assert (result.changes[1].id, result.changes[1].supersedes) == ("P/T3", "bob-alpha")
    assert [team.states()[id] for id in ("T1", "T2a", "T3")] == ["done", "claimed", "retired"]
    assert unread(ann) == ["P/T2a changed (evidence); ann-alpha still holds it."]
    assert unread(bob) == ["P/T3 is retired, and bob-alpha no longer holds it."]
    with refused("stale-attempt"):
        bob.goals.complete("T3")
    team.compile()
    assert [entry.ref for entry in bob.goals.claim("T3").entries] == ["help.md"]


def test_finished_work_survives_being_dropped_or_split(shop):
    plan = plan_of(task("A"), task("B", "A"), task("C"))
    shop.compile(plan)
    ann = shop.worker("ann")
    finish(ann, "A")
    finish(ann, "B")
    for interim in ([task("B")], [task("A", tasks=[task("A1")]), task("B")]):
        shop.compile(plan_of(*interim, task("C")))
        assert shop.states()["A"] != "done"
        assert codes(shop.compile(plan)) == []
        assert (shop.states()["A"], shop.ready()) == ("done", ["C"])


def test_a_plan_finishes_when_its_last_task_is_dropped_and_reopens_with_a_new_one(shop):
    shop.compile(plan_of(task("A"), task("B")))
    finish(shop.worker("ann"), "A")
    shop.compile(plan_of(task("A")))
    assert shop.states()["P"] == "done"
    result = shop.compile(plan_of(task("A", "C"), task("C")))
    assert (shop.states()["P"], shop.states()["A"]) == ("open", "done")
    assert codes(result) == ["dependency-late"]


def test_renumbering_warns_and_keeps_the_original_receipt(shop):
    shop.compile(plan_of(task("T1", title="API", evidence=["commit"])))
    finish(shop.worker("ann"), "T1")
    page = task("T1", title="Page", repo="billing", validations=["e2e"])
    result = shop.compile(plan_of(page, task("T2", title="API")))
    assert codes(result) == codes(shop.goals.audit())[:1] == ["finished-changed"]
    assert "P/T1 (title, repo, validations, evidence)" in result.findings[0].message
    [receipt] = (found for found in shop.goals.receipts().receipts if found.by)
    assert (receipt.title, receipt.repo) == ("API", "web")


@pytest.mark.parametrize("keys", [{"children": [{"id": "K"}]}, {"after": "a"}])
def test_an_unread_key_that_may_be_meant_for_wsctl_is_named(shop, keys):
    [finding] = shop.compile(plan_of(task("B", **keys), task("A", owner="web"))).findings
    assert (finding.code, finding.message) == ("key-unread", f'not read: "{next(iter(keys))}"')


def test_ids_keep_their_original_letter_case(shop):
    shop.compile(plan_of(task("Api"), task("B", "Api")))
    result = shop.compile(plan_of(task("API"), task("B", "api"), task("C"), id="p"))
    assert (result.created, result.retired) == (1, 0)
    assert list(shop.states()) == ["P", "@web", "Api", "B", "C"]


def test_plans_and_goals_match_the_published_schemas(team):
    jsonschema.validate(PLAN, team.json(".", "schema", "plan"))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(plan_of({"title": "no id"}), team.json(".", "schema", "plan"))
    jsonschema.validate(team.anonymous("goals", "show", "T1"), team.json(".", "schema", "goal"))
