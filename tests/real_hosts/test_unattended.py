"""From `wsctl setup` to a finished job, with no keystroke after the first prompt."""

import pytest

from tests.real_hosts.hosts import HOSTS
from tests.real_hosts.model import Call
from tests.team.goals.support import plan_of, request, task


def start(lab, host, repo, *launcher):
    """Start a host, and take the steps that `setup` lists."""
    pane = lab.start(host, repo, launcher=launcher)
    if host != "claude-code":
        pane.turn("Hello")
    return pane


def answer(match):
    return [Call("messages_reply", id=match[1], body="Here.", resolve="done")]


def work(action, id, **arguments):
    return Call("goals_work", action=action, id=f"P/{id}", **arguments)


def finish(id):
    return work("claim", id), work("complete", id, note="Finished.")


def workspace(lab, *members):
    for name in members:
        lab.tree.repo(name, workspace="shop", consumes=["vendor"])
        lab.tree.commit(name)
    lab.tree.repo("vendor")
    lab.tree.commit("vendor")
    lab.tree.write("wsctl.toml", '[workspaces.shop]\nsubstrate = "embedded"\n')


def progress(lab):
    return lab.wsctl("web", "goals", "show", "P")["progress"]


def test_setup_takes_plain_clones_to_a_request_that_wakes_both_ends(lab, model):
    lab.tree.write("core/pyproject.toml", '[project]\nname = "core"\n')
    lab.tree.write("app/pyproject.toml", '[project]\nname = "app"\ndependencies = ["core"]\n')
    for name in ("core", "app"):
        lab.tree.commit(name)
    result = lab.wsctl(".", "setup", "--wake", "--yes")
    assert [host["host"] for host in result["hosts"]] == list(HOSTS)
    model.on("Ask core", Call("messages_send", to="core", subject="SUBJECT", body="Please."))
    model.on(r"\nrequest (\S+)", answer)
    start(lab, "codex", "core")
    start(lab, "claude-code", "app").submit("Ask core")
    lab.wait_for(lambda: model.saw("\nreply core:MSG-001", "claude-code"), "the answer")


def test_goal_events_wake_sessions_until_a_plan_is_finished(lab, model):
    workspace(lab, "planning", "api", "web")
    plan = plan_of(
        task("api", repo="api", wsctl={"review": True}),
        request("keys", "api"),
        task("page", "keys"),
    )
    lab.tree.write("planning/plan.json", plan)
    lab.wsctl(".", "setup", "--wake", "--yes", *(f"--host={h}" for h in HOSTS if h != "gemini"))
    read = Call("chat_read")
    submissions = set()

    def review(match):
        submissions.add(match[1])
        if len(submissions) == 1:
            return read, Call("goals_review", action="reopen", id="P/api", reason="Again.")
        return read, Call("goals_review", action="accept", id="P/api")

    model.on(r"#(\d+) \(goal-submitted\)", review)
    model.on(r"\(goal-(ready|reopened)\)", read, *finish("api"), host="codex")
    model.on(r"\(goal-ready\)", read, *finish("page"), host="opencode")
    model.on(r"\nrequest (\S+)", answer)
    run = ("wsctl", "agents", "run")
    start(lab, "codex", "api", *run, "ann", "--")
    start(lab, "opencode", "web", *run, "bob", "--")
    start(lab, "claude-code", "vendor")
    start(lab, "claude-code", "planning", *run, "lead", "--role", "orchestrator", "--").turn(
        "Hello"
    )
    lab.wsctl("planning", "goals", "compile", "plan.json", env={"WSCTL_OPERATOR": "1"})
    # Asking for the progress would be a goals command, which could move the plan along.
    lab.wait_for(lambda: model.saw(r"\(goal-submitted\)"), "the first submission")
    lab.wait_for(lambda: model.saw("\nrequest planning:REQ-001"), "the outside request")
    lab.wait_for(lambda: model.saw(r"\(goal-finished\)", "claude-code"), "the end of the plan")
    assert (progress(lab), len(submissions)) == (1, 2)


@pytest.mark.parametrize("host", HOSTS)
def test_dispatch_starts_a_joined_worker(lab, model, host):
    workspace(lab, "web")
    lab.prepare_dispatch(host)
    lab.tree.write("web/plan.json", plan_of(task("page")))
    lab.wsctl("web", "goals", "compile", "plan.json", env={"WSCTL_OPERATOR": "1"})
    model.on("Tasks are ready", *finish("page"))
    lab.wsctl(".", "dispatch", "--all", "--goals", "--host", host)
    assert progress(lab) == 1
