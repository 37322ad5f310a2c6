"""The Work view's reasons, and the commands that it and Mail offer, run from the root."""

import sys

from playwright.sync_api import expect

from tests.support import symlink
from tests.ui.support import ANSWERING, run_offered, send, values, visit

OPERATOR = {"WSCTL_OPERATOR": "1"}
TASKS = [
    {"id": "review", "repo": "catalog", "wsctl": {"review": True}},
    {"id": "after", "repo": "billing", "depends_on": ["review"], "wsctl": {"request": True}},
    {"id": "refused", "repo": "billing", "wsctl": {"request": True}},
    {"id": "failing", "repo": "catalog", "validations": ["tests"]},
    {"id": "stuck", "repo": "catalog"},
    {"id": "paused", "repo": "catalog"},
    {"id": "stalled", "repo": "design-kit"},
    {"id": "parent", "repo": "catalog", "depends_on": ["failing"], "tasks": [{"id": "child"}]},
]


def plant_goals(tree):
    tasks = [{"title": task["id"], **task} for task in TASKS]
    plan = tree.write("plan.json", {"id": "P", "status": "approved", "tasks": tasks})
    tree.json("shop/storefront", "goals", "compile", plan, env=OPERATOR)
    steps = {
        "catalog": [
            *("claim review", "complete review", "claim stuck", "block stuck --reason Undecided"),
            *("claim failing", "evidence failing --name tests --ref 3-failed --failed"),
        ],
        "design-kit": ["claim stalled"],
    }
    for repo, commands in steps.items():
        agent = {"WSCTL_AGENT_TOKEN": tree.json(f"shop/{repo}", "agents", "join")["token"]}
        for command in commands:
            tree.json(f"shop/{repo}", "goals", *command.split(), env=agent)
    for command in ("goals pause paused", "agents suspend design-kit --reason Looping"):
        tree.json("shop/catalog", *command.split(), env=OPERATOR)
    answer = "--resolve", "declined", "--body", "Not this year."
    tree.json("finance/billing", "messages", "reply", "storefront:REQ-001", *answer)


def test_goals_and_agents_give_their_reasons_and_their_commands_move_them_on(company, serve, page):
    plant_goals(company)
    page.goto(serve(company).url + "#view=work")
    reasons = {
        "review": "it waits for a review",
        "after": "it waits for P/review",
        "refused": "storefront:REQ-001 was resolved as declined: Not this year.",
        "failing": "tests failed: 3-failed",
        "stuck": "Undecided",
        "stalled": "was disabled, and still holds it",
        "child": "its parent P/parent waits for P/failing",
    }
    for id, reason in reasons.items():
        expect(page.locator(f'[data-goal="P/{id}"] .reason')).to_contain_text(reason)
    page.get_by_label("Needs attention").check()
    urgent = {f"P/{id}" for id in ("review", "refused", "failing", "stuck", "stalled")}
    assert set(values(page, ".goal.stuck", "data-goal")) == urgent
    agent = page.locator("[data-name]")
    expect(agent.locator(".state, .reason")).to_have_text(["Looping", "suspended"])
    page.get_by_label("Search").press("ArrowDown")
    expect(agent).to_be_focused()

    moves = {
        "review": "done",
        "refused": "requested",
        "stuck": "claimed",
        "paused": "ready",
        "stalled": "ready",
    }
    for id, state in moves.items():
        visit(page, f"view=work&goal=shop/P/{id}")
        outcome = run_offered(company, page.locator("#side .command").inner_text())
        assert outcome.code == 0, outcome
        expect(page.locator("#side .state")).to_have_text(state)
    # Only a command in the plan's repo sends the request that was waiting for the review.
    expect(page.locator('[data-goal="P/after"] .state')).to_have_text("requested")
    assert run_offered(company, agent.locator(".command").inner_text()).code == 0
    expect(agent.locator(".command")).to_have_count(0)


def test_a_run_shows_its_log_and_needs_attention_until_it_is_made_good(tree, serve, page):
    tree.repo("a", consumes=["b", "closed"])
    tree.repo("b")
    tree.repo("closed", config={"requests": {"dispatch": False}})
    id = send(tree, "a", "b")
    send(tree, "a", "closed")
    noisy = "for n in range(9000): print(f'<b>line {n}</b>')\nraise SystemExit(3)"
    for _ in range(2):
        tree.run(".", "dispatch", "--all", "--", sys.executable, "-c", noisy)
    page.goto(serve(tree).url + "#view=work&attention=1")
    expect(page.locator('[data-run="closed"]')).to_contain_text("dispatch to falseskipped")
    page.locator('[data-run="b"]').click()
    expect(page.locator(".log")).to_contain_text("<b>line 8999</b>")
    assert "line 0<" not in page.locator(".log").inner_text()
    page.get_by_role("button", name="First").click()
    expect(page.locator(".log")).to_contain_text("<b>line 0</b>")

    retry = page.locator("#side .command").inner_text()
    log = tree / page.locator("#side .facts .id").inner_text()
    log.unlink()
    symlink(log, tree.write("private.txt", "Not a log."))
    assert run_offered(tree, retry, agent=ANSWERING).code == 0
    expect(page.locator("[data-run]")).to_have_count(1)
    expect(page.locator("#side")).to_contain_text("This log is a link to another file.")

    # The answer waits for its reader, and then the thread is over.
    visit(page, f"view=mail&thread={id}")
    assert run_offered(tree, page.locator("#side .command").inner_text()).code == 0
    expect(page.locator(f'[data-thread="{id}"]')).to_have_count(0)
    page.locator("a.thread").click()
    for label, state in [("Read it as closed", "read"), ("Resolve it as closed", "done")]:
        expect(page.locator("#side .action")).to_contain_text(label)
        line = page.locator("#side .command").inner_text()
        assert run_offered(tree, line, TEXT="Here.").code == 0
        expect(page.locator("a.thread .state")).to_have_text(state)
