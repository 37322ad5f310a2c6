"""When a change notice is work for dispatch, and in which order its recipients get it."""

import sys

import pytest

from tests.change.support import python
from tests.hosts.dispatch.test_dispatch import AGENT, ECHO, SILENT, dispatch, statuses
from tests.support import codes
from workspace_tool.hosts.dispatch.agent_run import Progress, choose_agent
from workspace_tool.hosts.dispatch.single_run import run_for_notice

LEAVES_IT_OPEN = [
    sys.executable,
    "-c",
    "import os, workspace_tool.core.context as c, workspace_tool.messages.reply as r;"
    "r.reply(c.Context(), os.environ['WSCTL_MESSAGES'], 'This needs an edit.')",
]


def announce(tree):
    sent = tree.json("lib", "messages", "announce", "-s", "Subject", "--body", "Body")
    return f"lib:{sent['recipients'][0]['id'].rpartition(':')[2]}"


@pytest.fixture
def notice(tree):
    tree.repo("lib", provides=["app"])
    tree.repo("app", consumes=["lib"])
    return announce(tree)


def test_a_notice_that_someone_has_read_is_still_taken(tree, notice):
    tree.json("app", "messages", "show", notice)
    assert statuses(dispatch(tree, AGENT)) == [("app", "answered")]


@pytest.mark.parametrize(
    "action", ["import", "status --set archived", "reply --body x --resolve done"]
)
def test_a_notice_that_was_dealt_with_is_left_alone(tree, notice, action):
    dispatch(tree, SILENT, "--all --max-runs 1", code=1)
    verb, *options = action.split()
    tree.json("app", "messages", verb, notice, *options)
    assert dispatch(tree, SILENT)["runs"] == []


def test_a_notice_that_an_agent_left_open_gets_its_second_try_in_the_next_dispatch(tree, notice):
    assert statuses(dispatch(tree, LEAVES_IT_OPEN)) == [("app", "answered")]
    assert statuses(dispatch(tree, LEAVES_IT_OPEN)) == [("app", "answered")]
    last = dispatch(tree, LEAVES_IT_OPEN)
    assert (last["runs"], codes(last)) == ([], ["dispatch-gave-up"])
    assert "is not resolved" in last["findings"][0]["message"]


def test_a_single_run_takes_any_notice_in_any_folder_with_more_instructions(tree, notice):
    shown = []
    progress = Progress(lambda _: None, lambda _, lines: shown.extend(lines))
    checkout = tree.write("checkout/file", "").parent

    def run(command, folder):
        context = tree.context()
        [app] = context.scan.by_name("app")
        agent = choose_agent(context, None, command, edit=True)
        return run_for_notice(
            context, app, str(folder), notice, agent, progress, instructions="Mend it."
        )

    assert run(AGENT, tree / "app").run.status == "answered"
    assert run(ECHO, checkout).is_try
    assert {f"request {notice}", "Mend it."} <= set(shown)
    run(python("open('made', 'w')"), checkout)
    assert (checkout / "made").exists()
    assert not run(["no-such-agent"], checkout).is_try
    tree.json("app", "config", "set", "requests.dispatch", "false")
    assert run(AGENT, checkout).run.status == "skipped"


def test_providers_have_all_their_tries_before_their_consumers_start(tree):
    # `glue` gets no notice, and `zone` and `yard` depend on each other.
    tree.repo("lib", provides=["app", "zone", "yard"])
    tree.repo("app", consumes=["lib", "glue"])
    tree.repo("glue", consumes=["zone"])
    tree.repo("zone", consumes=["lib", "yard"])
    tree.repo("yard", consumes=["lib", "zone"])
    announce(tree)
    repos = [run["repo"] for run in dispatch(tree, SILENT, code=1)["runs"]]
    assert (sorted(repos[:4]), repos[4:]) == (["yard", "yard", "zone", "zone"], ["app", "app"])
    result = dispatch(tree, AGENT, "--only app --retry")
    assert statuses(result) == [("app", "answered")]
