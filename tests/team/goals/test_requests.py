"""Tasks that are requests to a repo outside the workspace, and `block --on`."""

import itertools
import os
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from unittest import mock

import pytest

from tests.support import WSCTL, codes, in_child
from tests.team.goals.support import Team, finish, heard, plan_of, refused, request, task
from tests.team.support import OPERATOR
from workspace_tool.team import access

FIRST, SECOND = "web:REQ-001", "web:REQ-002"


@pytest.fixture
def due(shop):
    """A request task that became ready through work in another repo, so it is not sent yet."""
    shop.compile(plan_of(task("A", repo="billing"), request("R", "A"), task("B", "R")))
    finish(shop.worker("bill", "billing"), "A")
    return shop


def test_only_a_write_in_the_plans_repo_sends_a_request(due):
    ann = due.join("ann")
    assert "P/R  unsent (waits to be sent)  vendor: Do R" in ann.text("goals", "tree")
    for event in ("session-start", "prompt", "stop"):
        ann.hook(event)
    due.json("billing", "messages", "sync")
    due.json("billing", "goals", "pause", "B", env=OPERATOR)
    due.goals.compile(due / "plan.json", dry_run=True)
    assert (due.asked(), due.ready(), due.states()["R"]) == ([], [], "unsent")
    with refused("goal-is-request"):
        due.goals.claim("R")
    due.goals.resume("B")
    assert (due.asked(), due.states()["R"], due.goals.show("R").request_id) == (
        [FIRST],
        "requested",
        FIRST,
    )


@pytest.mark.parametrize(
    ("at", "line", "code"),
    [
        ("web", "messages sync", 0),
        (".", "messages sync --all", 0),
        ("web", "goals wait --timeout 0", 5),
    ],
)
def test_sync_and_wait_send_a_request(due, at, line, code):
    due.json(at, *line.split(), env=OPERATOR, code=code)
    assert due.asked() == [FIRST]


def test_a_done_answer_completes_the_task_at_the_next_hook(due):
    due.json("web", "messages", "sync")
    ann = due.join("ann")
    due.json("vendor", "messages", "reply", FIRST, "--body", "Looking into it.")
    assert due.states()["R"] == "requested"
    due.answer(FIRST, body="é" * 5000)
    assert "P/B is ready" in ann.hook("prompt")
    [result] = ann("goals", "claim")["upstream"]
    assert (result["id"], result["note"]) == ("P/R", "é" * 998 + "...")


def test_a_declined_request_blocks_its_task_and_unblocking_asks_again(shop):
    lead = shop.worker("lead", "billing", "orchestrator")
    shop.compile(plan_of(request("R")))
    shop.answer(FIRST, "declined", "Not this year.")
    assert "declined: Not this year." in shop.goals.show("R").blocked
    assert heard(lead) == ["blocked R"]
    assert shop.goals.unblock("R").request_id == SECOND


def test_an_answer_can_be_reviewed_and_sent_back(shop):
    shop.compile(plan_of(request("R", description="Add /v2."), wsctl={"review": True}))
    shop.answer(FIRST)
    assert shop.states()["R"] == "in-review"
    shop.goals.reopen("R", "It returns 404.")
    body = shop.json("vendor", "messages", "show", SECOND)["body"]
    assert body == "Add /v2.\n\nAn earlier answer was sent back: It returns 404."
    shop.answer(SECOND)
    assert shop.goals.accept("R").finished == ["P"]


@pytest.mark.parametrize("verb", ["cancel", "remove"])
def test_dropping_a_task_withdraws_its_request_from_the_plans_repo(shop, verb):
    shop.compile(plan_of(request("R")))
    shown = partial(shop.json, "vendor", "messages", "show", FIRST)
    shop.json("billing", "goals", verb, "R", env=OPERATOR)
    assert shown()["resolution"] is None
    shop.json("web", "messages", "sync")
    shop.json("web", "messages", "sync")
    assert (shown()["resolution"], len(shown()["thread"])) == ("withdrawn", 1)


def test_editing_a_sent_task_sends_nothing_unless_its_target_changes(shop):
    shop.repo("web", workspace="shop", consumes=["vendor", "other"])
    shop.repo("other")
    shop.compile(plan_of(request("R")))
    shop.compile(plan_of(request("R", title="Reworded")))
    assert shop.json("billing", "goals", "audit")["findings"] == []
    shop.compile(plan_of(request("R", repo="other")))
    sent = shop.json("web", "messages", "sent")["requests"]
    assert {r["target_repo"]: r["resolution"] for r in sent} == {
        "vendor": "withdrawn",
        "other": None,
    }
    assert (len(sent), shop.goals.show("R").request_id) == (2, SECOND)


def test_a_send_that_the_gates_refuse_blocks_the_task(due):
    due.repo("web", workspace="shop")
    assert codes(due.json("web", "messages", "sync")) == ["goal-request-failed"]
    assert "does not declare 'vendor'" in due.goals.show("R").blocked
    due.repo("web", workspace="shop", consumes=["vendor"])
    assert due.goals.unblock("R").state == "requested"
    assert due.asked() == [FIRST]


@pytest.mark.parametrize(
    ("entry", "code", "phrase"),
    [
        (request("R", repo="stranger"), "target-undeclared", "does not declare 'stranger'"),
        (request("R", repo="billing"), "plan-invalid", "in the workspace"),
        (request("R", repo=None), "plan-invalid", "names no repo"),
        (request("R", tasks=[task("S")]), "plan-invalid", "cannot have tasks"),
        (task("R", repo="vendor"), "repo-outside-workspace", '"request": true'),
        (task("R", wsctl={"review": "maybe"}), "plan-invalid", "true or false"),
        (task("R", wsctl={"reveiw": True}), "plan-invalid", "'review'"),
        (task("R", wsctl="review"), "plan-invalid", "a table"),
    ],
)
def test_a_bad_option_or_target_is_refused_with_its_line(shop, entry, code, phrase):
    with refused(code, phrase, "task R") as caught:
        shop.compile(plan_of(task("A"), entry))
    line = int(caught.value.message.partition("plan.json:")[2].partition(":")[0])
    assert line > 10, "the line is within the second task"
    assert (shop.states(), shop.asked()) == ({}, [])


def test_a_plan_with_requests_must_be_compiled_in_a_repo(shop):
    shop.write("plan.json", plan_of(request("R")))
    error = shop.json(".", "goals", "compile", "plan.json", env=OPERATOR, code=2)["error"]
    assert "Compile it in a repo" in error["hint"]


@pytest.mark.parametrize("resolution", ["done", "declined"])
def test_the_answer_to_a_request_unblocks_the_task_that_waits_for_it(team, resolution):
    ann = team.worker("ann")
    ann.goals.claim("T3")
    team.json("web", "messages", "send", "--to", "vendor", "-s", "Keys?", "--body", "Please.")
    with refused("id-unknown"):
        ann.goals.block("T3", on="web:REQ-009")
    assert ann.goals.block("T3", on="REQ-001").blocked == f"waits for vendor to answer {FIRST}"
    team.answer(FIRST, resolution)
    [event] = ann.goals.wait(timeout=0).events
    assert (event.kind, team.states()["T3"]) == ("goal-unblocked", "claimed")
    assert f"resolved as {resolution}: It is live." in event.body
    again = ann.goals.block("T3", on=FIRST)
    assert (again.state, codes(again)) == ("claimed", ["request-already-resolved"])
    assert again.findings[0].message == (
        f"P/T3 is not blocked, because {FIRST} is already resolved as {resolution}"
    )


def test_an_answer_does_not_lift_a_later_block_for_another_reason(team):
    team.json("web", "messages", "send", "--to", "vendor", "-s", "Keys?", "--body", "Please.")
    team.goals.block("T3", on=FIRST)
    team.goals.block("T3", "legal review")
    team.answer(FIRST)
    assert team.goals.show("T3").blocked == "legal review"


def test_a_wait_that_times_out_says_if_a_request_is_lost(shop):
    shop.compile(plan_of(request("R")))
    shop.sql("UPDATE goal_requests SET request_id = 'web:REQ-404'")
    shop.sql("UPDATE goals SET request_id = 'web:REQ-404' WHERE request")
    assert codes(shop.goals.tree()) == ["goal-request-failed"]
    with refused("timeout", "P/R: web:REQ-404 could not be read"):
        shop.goals.wait(timeout=0)


def test_two_racing_commands_send_each_request_once(shop):
    shop.compile(plan_of(task("A", repo="billing"), *(request(f"R{n}", "A") for n in range(5))))
    finish(shop.worker("bill", "billing"), "A")
    lines = [["messages", "sync"], ["goals", "resume", "P"]]
    options = {"cwd": shop / "web", "env": os.environ | OPERATOR, "stdout": subprocess.DEVNULL}
    racers = [subprocess.Popen([*WSCTL, *line], **options) for line in lines]
    assert [racer.wait() for racer in racers] == [0, 0]
    assert sorted(shop.goals.show(f"R{n}").request_id for n in range(5)) == shop.asked()
    assert len(shop.asked()) == 5


def sync_and_die(team, fatal_write):
    """Run `messages sync`, and exit just before a file is published or a transaction commits."""
    writes, transaction = itertools.count(), access.transaction

    def tick():
        if next(writes) == fatal_write:
            os._exit(9)

    def counted(function):
        return lambda *args, **kwargs: tick() or function(*args, **kwargs)

    @contextmanager
    def counted_transaction(db, *, write):
        with transaction(db, write=write):
            yield
            if write:
                tick()

    patches = {name: counted(getattr(os, name)) for name in ("link", "replace", "rename")}
    with (
        mock.patch.multiple(os, **patches),
        mock.patch.object(access, "transaction", counted_transaction),
    ):
        return team.json("web", "messages", "sync")


@pytest.mark.parametrize("then", ["edit", "cancel"])
@pytest.mark.slow
def test_a_kill_at_any_write_neither_loses_nor_repeats_a_request(due, tmp_path, then):
    due.json("vendor", "messages", "sync")
    for fatal_write in itertools.count():
        team = Team(shutil.copytree(due.root, tmp_path / str(fatal_write)))
        survived = in_child(partial(sync_and_die, team, fatal_write))
        if then == "edit":
            team.goals.edit("R", title="Reworded after the kill")
            assert (team.asked(), team.goals.show("R").request_id) == ([FIRST], FIRST)
        else:
            team.goals.cancel("R")
            sent = team.json("web", "messages", "sent")["requests"]
            assert [r["resolution"] for r in sent] in ([], ["withdrawn"])
            assert len(team.asked()) <= len(sent)
        if survived:
            break
    assert fatal_write > 5


@pytest.mark.parametrize("is_sent_again", [False, True])
def test_an_answer_to_a_request_from_before_a_reopening_stays_flagged(due, is_sent_again):
    due.json("web", "messages", "sync")
    due.goals.reopen("A", "Wrong field.")
    assert "Tell vendor" in due.goals.audit().findings[0].hint
    resolution = "declined" if is_sent_again else "done"
    due.json("vendor", "messages", "reply", FIRST, "--resolve", resolution, "--body", "Here.")
    finish(due.admin, "A")
    if is_sent_again:
        due.goals.unblock("R")
        due.answer(SECOND)
    assert due.states()["R"] == "done"
    assert codes(due.goals.audit()) == ["upstream-reopened"] * (not is_sent_again)
    due.goals.accept("R")
    assert codes(due.goals.audit()) == []
