"""An agent on another machine, through a real `sshd`."""

import json
import os
import subprocess
import time

import psutil
import pytest

from tests.messages.support import send
from tests.remote.support import Server
from tests.support import WSCTL
from tests.team.direct.support import until
from workspace_tool.waking.watchers import live_watchers
from wsctl_manifests.repo.paths import RepoPaths

pytestmark = pytest.mark.slow


def watchers(shop):
    return live_watchers(RepoPaths(str(shop / "web")))


def unread(shop):
    return shop.json("web", "messages", "check")["unread"]


def test_a_request_and_a_direct_message_each_wake_once_and_are_answered(shop, desk, vm, session):
    ledger, one = shop.join("ledger", at="billing"), session(vm, "work")
    with Server(vm / "work") as call:
        assert call("agents_join", name="far", host_session=one.id)["repo"] == "web"
        one.start()
        until(lambda: [watcher for watcher in watchers(shop) if watcher.agent_session])
        assert send(shop, "billing", "web", subject="SUBJECT")["watched"]
        assert one.woken() == ["request billing:REQ-001"]
        assert one.hook("prompt", prompt=one.text) == ""
        shown = call("messages_show", id="billing:REQ-001")
        assert (shown["subject"], shown["waiting"]["unread"]) == ("SUBJECT", 0)
        assert call("messages_check")["unread"] == 0
        call("messages_reply", id="billing:REQ-001", body="Here.", resolve="done")
        assert shop.json("billing", "messages", "sent")["requests"][0]["resolution"] == "done"

        one.start()
        until(lambda: [w for w in watchers(shop) if not w.is_busy(RepoPaths(str(shop / "web")))])
        [sent] = shop.send(ledger, "far", body="Merged?")
        assert one.woken() == [f"direct message #{sent.event} from ledger-alpha"]
        assert one.hook("prompt", prompt=one.text) == ""
        read = call("chat_read")
        assert ([e["body"] for e in read["events"]], read["waiting"]["deliveries"]) == (
            ["Merged?"],
            0,
        )
        assert call("chat_read")["events"] == []
        call("agents_reply", event=sent.event, body="Yes.")
        assert ledger.read() == ["Yes."]

        # Limits and policy are those of a local session, which is never the operator.
        assert call("agents_send", to="ledger", body="More.")["error"]["code"] == "rate-limited"
        assert call("agents_set", name="ledger", reply=False)["error"]["code"] == "not-permitted"
        send(shop, "billing", "web")
        assert one.start().woken() == ["request billing:REQ-002"]
    assert call.process.returncode == 0
    until(lambda: shop.presence()["far-alpha"] == "gone")


def test_an_idle_watcher_holds_one_connection_and_connects_again_after_a_loss(
    shop, desk, vm, session
):
    network, token = desk.network, shop.join("far").token
    one = session(vm, "work", env={"WSCTL_AGENT_TOKEN": token}).start()
    [watcher] = until(lambda: [watcher for watcher in watchers(shop) if watcher.agent_session])
    ends = [*psutil.Process(one.process.pid).children(), psutil.Process(watcher.process.pid)]
    assert [token in " ".join(process.cmdline()) for process in ends] == [False, False]
    time.sleep(4)  # Longer than the first pause, and than the far end's own poll.
    assert (network.opened, network.open) == (1, 1)

    # The wake is sent, but never arrives.
    network.is_deaf = True
    send(shop, "billing", "web")
    until(lambda: network.lost_bytes)
    network.cut()
    assert one.woken() == ["request billing:REQ-001"]
    assert (network.opened, one.text.startswith("wsctl has new items")) == (2, True)


def test_watchers_do_not_pile_up_while_the_machine_is_down(shop, desk, vm, session):
    desk.network.is_down = True
    one = session(vm, "work").start()
    until(lambda: desk.network.opened)
    older = one.process
    one.start()
    assert older.wait(30) == 0
    assert one.process.poll() is None
    vm.json("work", "install", "claude-code", "--no-wake")
    assert one.exit() == (0, "")


def test_a_result_that_is_lost_on_its_way_stays_unread(shop, desk, vm):
    ledger, network = shop.join("ledger", at="billing"), desk.network
    send(shop, "billing", "web")
    with Server(vm / "work") as call:
        call("agents_join", name="far")
        shop.send(ledger, "far", body="Merged?")
        network.is_deaf = True
        for tool, arguments in (("messages_show", {"id": "billing:REQ-001"}), ("chat_read", {})):
            before = network.lost_bytes
            call.ask("tools/call", name=tool, arguments=arguments)
            until(lambda: network.lost_bytes > before + 200)  # noqa: B023
        network.cut()
        assert call.process.wait(30) == 5
        [line] = call.process.stderr.read().splitlines()
        assert line.startswith("error [remote-lost]: The connection to desk was lost")
    until(lambda: shop.presence()["far-alpha"] == "gone")
    assert (unread(shop), shop.join("far").read()) == (1, ["Merged?"])


def test_what_a_hook_could_not_show_is_announced_by_the_next(shop, desk, vm, session):
    far, ledger = shop.join("far"), shop.join("ledger", at="billing")
    one = session(vm, "work", env=far.env)
    send(shop, "billing", "web", subject="SUBJECT")
    shop.send(ledger, "far", body="Merged?")
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    env = os.environ | far.env
    with subprocess.Popen([*WSCTL, "hook", "prompt"], env=env, **pipes) as lost:
        lost.stdout.close()
        lost.stdin.write(one.payload().encode())
    until(
        lambda: (
            shop.sql("SELECT told_through, turns FROM sessions WHERE id = ?", far.id) == [(0, 1)]
        )
    )
    context = json.loads(one.hook("prompt"))["hookSpecificOutput"]["additionalContext"]
    assert all(part in context for part in ("SUBJECT", "Merged?", "1 new direct message"))
    assert one.hook("prompt") == ""


def test_an_agent_that_only_inherited_the_token_does_not_take_its_messages(shop, desk, vm, session):
    far, ledger = shop.join("far"), shop.join("ledger", at="billing")
    parent, child = (session(vm, "work", id, env=far.env) for id in ("parent", "child"))
    vm.spawn("work", "hook", "stop", stdin=parent.payload(), env=far.env)
    shop.send(ledger, "far", body="Merged?")
    host = [WSCTL[0], "-c", f"import subprocess; subprocess.run({[*WSCTL, 'hook', 'prompt']})"]
    stdin, env = child.payload().encode(), os.environ | far.env
    assert subprocess.check_output(host, input=stdin, env=env) == b""
    assert "Merged?" in parent.hook("prompt")


def test_a_silent_machine_counts_as_lost(shop, desk, vm):
    """A machine that is switched off closes no connection. Here, a second is a long silence."""
    script = "import workspace_tool.remote.protocol as p, workspace_tool.__main__ as m"
    desk.replace_wsctl(f'exec {WSCTL[0]} -c "{script}; p.SILENCE_SECONDS = 1; m.main()" "$@"')
    with subprocess.Popen([*WSCTL, "mcp"], cwd=vm / "work", stdin=subprocess.PIPE) as server:
        assert server.wait(30) == 5


def test_a_path_with_spaces_and_quotes_stays_one_argument(shop, desk, vm):
    repo = shop.repo("""it's a "$(touch x)" & more""", "odd")
    installed = vm.json("work", "install", "claude-code", "--remote", desk.address(repo))
    options = installed["next_steps"][0].split("`")[3]
    desk.files.write("home/.bashrc", "printf 'A login script says hello'\n")
    for line in (desk.public_key, f"{options} {desk.public_key}"):
        desk.authorize(line)
        assert vm.run("work", "hook", "session-start").err == ""
    assert vm.json("work", "install", "claude-code", "--check")["ok"]
    assert (repo / ".prd_plugin/local").exists()
