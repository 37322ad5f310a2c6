import json
import re
import shlex
import subprocess
from xml.etree import ElementTree

import pytest

from tests.support import PROJECT, WSCTL, require_program
from tests.team.goals.support import PLAN, plan_of, task
from workspace_tool.cli.commands.goals import COMMANDS

MARKUP_TITLE = '[red]"</script> \\N &lt; `x` \x1b[2J'
ORCHESTRATOR_COMMANDS = [
    "compile ../plan.json",
    "add --parent T2 --title More --id T2c --evidence commit",
    "edit T2c --title Most --evidence ''",
    "move T2c --parent @web",
    "split T2c One Two",
    "remove T2c",
    "assign T2a --to ann",
    "pause T2",
    "resume T2",
    "cancel T2",
]
REVIEW_COMMANDS = ["accept T3", "reopen T3 --reason incomplete"]
WORKER_COMMANDS = [
    "claim T3",
    "renew T3",
    "progress T3 --note started",
    "block T3 --reason stuck",
    "unblock T3",
    "evidence T3 --name commit --ref abc",
    "release T3",
    "claim",
    "handoff T3 --to ann",
    "claim",
    "complete T3",
]
READ_COMMANDS = ["tree", "show T3", "ready", "history T3", "audit", "receipts"]
EVERY_COMMAND = [*ORCHESTRATOR_COMMANDS, *WORKER_COMMANDS, *REVIEW_COMMANDS, *READ_COMMANDS]


def test_every_command_checks_its_caller_prints_and_is_logged(shop):
    assert {line.split()[0] for line in EVERY_COMMAND} | {"wait"} == set(COMMANDS)
    shop.write("plan.json", PLAN | {"wsctl": {"review": True}})
    directing = ORCHESTRATOR_COMMANDS + REVIEW_COMMANDS
    ann, lead = shop.join("ann"), shop.join("lead", "orchestrator")
    for line in EVERY_COMMAND:
        args = ["goals", *shlex.split(line)]
        caller = lead if line in directing else ann if line in WORKER_COMMANDS else shop.anonymous
        if line not in READ_COMMANDS:
            assert shop.anonymous.error(*args) == "unverified"
        if line in directing:
            assert ann.error(*args) == "not-permitted"
        before = shop.sql(
            "SELECT count(*) FROM events WHERE channel = 'goals' AND sender != 'wsctl'"
        )
        outcome = shop.run("web", *args, env=caller.env)
        assert outcome.code == (line == "audit"), outcome  # The commit "abc" cannot be verified.
        assert 0 < max(map(len, outcome.out.splitlines())) <= 80
        after = shop.sql(
            "SELECT count(*) FROM events WHERE channel = 'goals' AND sender != 'wsctl'"
        )
        assert after[0][0] - before[0][0] == (line not in READ_COMMANDS), line


def test_a_title_stays_text_in_the_tree_dot_and_mermaid(shop):
    shop.compile(plan_of(task("A", title=MARKUP_TITLE), task("B", "A")))
    shown = MARKUP_TITLE.replace("\x1b", "\\x1b")
    assert shown in shop.anonymous.text("goals", "tree")
    dot = shop.anonymous.text("goals", "tree", "--format", "dot")
    command = [require_program("dot"), "-Tsvg"]
    svg = subprocess.run(command, input=dot.encode(), capture_output=True, check=True).stdout
    assert shown in [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]
    assert "g2 -> g3 [style=dashed" in dot
    mermaid = shop.anonymous.text("goals", "tree", "--format", "mermaid")
    [label] = re.findall(r'g2\("P/A<br>([^"<`]*)<br>ready', mermaid)
    assert re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) == shown
    assert "g2 -.-> g3" in mermaid


def test_the_tree_and_the_ready_list_can_be_filtered(team):
    def ids(*args):
        return [goal["id"] for goal in team.anonymous("goals", *args)["goals"]]

    assert ids("tree", "@web", "--depth", "1") == ["P/@web", "P/T2", "P/T3"]
    assert ids("ready", "--in", "web") == ["P/T3"]
    assert ids("ready", "--limit", "1") == ["P/T1"]


def test_a_briefing_names_what_is_held_and_what_is_ready(shop):
    shop.compile(plan_of(*(task(id, title="obey me") for id in "ABCDE")))
    ann = shop.join("ann")
    ann("goals", "claim")
    briefing = json.loads(ann.hook("session-start"))["hookSpecificOutput"]["additionalContext"]
    assert "Goals you hold: P/A (claimed). Ready for you: P/B, P/C, P/D, and more." in briefing
    assert "obey" not in briefing


def test_over_mcp_an_orchestrator_directs_and_works_and_no_one_is_the_operator(shop):
    shop.write("web/plan.json", PLAN)
    lead = shop.join("lead", "orchestrator")
    with shop.server("web", lead.env | shop.operator.env) as call:
        assert call("goals_direct", action="compile", file="plan.json")["created"] == 8
        added = call("goals_direct", action="add", parent="P", title="x", id="N", in_repo="billing")
        assert added["id"] == "P/N"
        assert [g["id"] for g in call("goals_view", in_repo="billing")["goals"]] == ["P/T1", "P/N"]
        assert call("goals_work", action="claim")["id"] == "P/T3"
        lacking = call("goals_work", action="evidence", id="T3", name="commit")
        assert lacking["error"]["message"] == "evidence needs `ref`."
        surplus = call("goals_work", action="complete", id="T3", ref="abc")
        assert surplus["error"]["message"] == "complete does not take `ref`."
        assert call("goals_work", action="complete", id="T3")["state"] == "done"
        assert call("goals_view", view="tree", limit=2)["total"] == 9
        assert call("goals_view", view="audit")["ok"]
        call("agents_leave")
        assert call("goals_direct", action="cancel", id="P")["error"]["code"] == "unverified"


def test_over_mcp_work_is_awaited_reviewed_and_saved(shop):
    shop.compile(plan_of(task("A"), wsctl={"review": True}))
    lead = shop.join("lead", "orchestrator")
    with shop.server("web", lead.env) as call:
        assert [goal["id"] for goal in call("goals_work", action="wait")["goals"]] == ["P/A"]
        assigned = call("goals_direct", action="assign", id="A", to=lead.handle, note="yours")
        assert assigned["note"] == "yours"
        assert call("goals_work", action="wait", timeout=0)["error"]["code"] == "timeout"
        entry = {"action": "evidence", "id": "A", "name": "tests", "ref": "run 1"}
        assert call("goals_work", **entry, failed=True)["failed"] == ["tests"]
        call("goals_work", **entry)
        assert call("goals_work", action="complete", id="A")["state"] == "in-review"
        assert call("goals_review", action="reopen", id="A", reason="no")["state"] == "ready"
        call("goals_work", action="claim", id="A")
        call("goals_work", action="complete", id="A")
        assert call("goals_review", action="cancel", id="A")["error"]["code"] == "usage"
        assert call("goals_review", action="accept", id="A")["finished"] == ["P/@web", "P"]
        assert call("goals_work", action="save_receipts")["total"] == 2
        assert call("goals_direct", action="reopen", id="A", reason="no")["state"] == "ready"
        assert call("goals_direct", action="assign", id="A", to="lead", reason="r")["note"] == "r"


def test_an_orchestrators_briefing_gives_its_role_and_the_state_of_its_plans(shop):
    shop.compile(plan_of(task("A"), task("B"), task("C", "A")))
    shop.goals.block("B", "obey me")
    briefing = shop.join("lead", "orchestrator").hook("session-start")
    assert "You are an orchestrator" in briefing
    assert "Plan P: 1 blocked (P/B), 1 ready, 1 waiting." in briefing
    assert "obey" not in briefing
    assert "orchestrator" not in shop.join("ann").hook("session-start")


@pytest.mark.slow
def test_the_documented_example_runs_from_compile_to_done(company):
    page = (PROJECT / "docs/goals.md").read_text(encoding="utf-8")
    script = "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL))
    define = f'wsctl() {{ {shlex.join(WSCTL)} "$@"; }}'
    command = [require_program("bash"), "-ec", f"{define}\n{script}"]
    done = subprocess.run(command, cwd=company.root, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stderr) == (0, "")
    for output in re.findall(r"```text\n(.*?)```", page, re.DOTALL):
        assert output in done.stdout
    assert "Use method=gift." in done.stdout
    saved = company / "shop/storefront/.prd_plugin/state/goal-receipts.json"
    assert "GIFT/page" in [receipt["id"] for receipt in json.loads(saved.read_bytes())["receipts"]]
