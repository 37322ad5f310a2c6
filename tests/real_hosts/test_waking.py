"""Real hosts are woken with no keystroke. tmux only holds them."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.real_hosts.model import Call, Pause, Shell
from tests.support import codes

WAKING = ["claude-code", "codex", "opencode"]


def watching(lab, host, repo, **options):
    """Install, start the host, and take the steps that `install --wake` lists."""
    lab.wsctl(repo, "install", host, "--wake", "--allow")
    pane = lab.start(host, repo, **options)
    if host != "claude-code":
        pane.turn("Hello")
    return pane


def is_watched(lab, sender="api"):
    return lab.wsctl(sender, "destinations")["destinations"][0]["watched"]


def send(lab):
    return lab.wsctl("api", "messages", "send", "--to", "web", "-s", "SUBJECT", "--body", "BODY")


def answer(match, **options):
    return Call("messages_show", id=match[1]), Call(
        "messages_reply", id=match[1], body="Here.", **options
    )


@pytest.mark.parametrize(
    ("asker", "answerer"),
    [("claude-code", "codex"), ("codex", "opencode"), ("opencode", "claude-code")],
)
def test_a_request_wakes_an_idle_agent_and_its_answer_wakes_the_asker(lab, model, asker, answerer):
    lab.repos("api", "web")
    model.on("Ask web", Call("messages_send", to="web", subject="SUBJECT", body="Please."))
    model.on(r"\nrequest (\S+)", lambda match: answer(match, resolve="done"))
    watching(lab, answerer, "web")
    watching(lab, asker, "api").submit("Ask web")
    lab.wait_for(lambda: model.saw("\nreply web:MSG-001 to api:REQ-001", asker), "the answer")
    assert lab.wsctl("api", "messages", "sent")["requests"][0]["resolution"] == "done"
    assert sum("api:REQ-001" in prompt for prompt in model.prompts(answerer)) == 1
    assert not model.saw("SUBJECT", answerer)


@pytest.mark.parametrize("host", WAKING)
def test_a_draft_survives_a_wake_and_mail_in_a_turn_waits_for_its_end(lab, model, host):
    lab.repos("api", "web")
    pane = watching(lab, host, "web")
    model.on("Work", pause := Pause())
    pane.submit("Work")
    lab.wait_for(pause.reached.is_set)
    pane.type("half a thought")
    lab.wait_for(lambda: is_watched(lab))
    assert send(lab)["watched"]
    time.sleep(2)
    assert not model.saw("api:REQ-001")
    pause.resume()
    lab.wait_for(lambda: model.saw("\nrequest api:REQ-001"), "the wake after the turn")
    send(lab)
    lab.wait_for(lambda: model.saw("\nrequest api:REQ-002"), "the wake of an idle session")
    assert "half a thought" in pane.screen()
    assert not model.saw("half a thought")


@pytest.mark.parametrize("host", WAKING)
def test_an_open_dialog_is_not_answered(lab, model, host):
    lab.repos("api", "web")
    lab.tree.write("web/opencode.json", {"permission": {"bash": "ask"}})
    pane = watching(lab, host, "web")
    escalated = {"sandbox_permissions": "require_escalated", "justification": "May I?"}
    step = Shell("touch approved", escalated if host == "codex" else {})
    model.on("Touch it", step)
    pane.submit("Touch it")
    dialog = "Do you want to proceed|Would you like to run|Permission required"
    pane.wait_for(dialog)
    send(lab)
    # Make the turn look interrupted, as it does when a dialog stays open for a minute.
    for file in lab.tree.root.glob("web/.prd_plugin/local/wake/*/turn-*"):
        os.utime(file, (1, 1 + (file.name == "turn-began")))
    for transcript in lab.home.root.rglob("*.jsonl"):
        os.utime(transcript, (1, 1))
    time.sleep(5)
    pane.wait_for(dialog)
    assert not (lab.tree / "web/approved").exists()
    pane.press("Enter")
    lab.wait_for(lambda: model.saw("request api:REQ-001"), "the wake after the dialog")


def test_two_agents_that_answer_each_other_forever_stop_at_the_cap(lab, model):
    lab.repos("api", "web")
    model.on(r"\n(?:request|reply \S+ to) (\S+)", answer)
    watching(lab, "claude-code", "api")
    watching(lab, "codex", "web")
    send(lab)
    lab.wait_for(lambda: "wake-capped" in codes(lab.wsctl(".", "status")), "the cap")
    time.sleep(5)
    for host in ("claude-code", "codex"):
        assert sum("wsctl has new items" in prompt for prompt in model.prompts(host)) == 6


@pytest.mark.parametrize("host", WAKING)
def test_a_headless_run_ends_and_is_not_watched(lab, model, host):
    lab.repos("api", "web")
    lab.wsctl("web", "install", host, "--wake")
    lab.start(host, "web").close()  # To trust the folder and the hooks.
    lab.wait_for(lambda: not is_watched(lab))
    model.on("Work", pause := Pause())
    with ThreadPoolExecutor() as pool:
        run = pool.submit(lab.headless, host, "web", "Work")
        lab.wait_for(pause.reached.is_set)
        time.sleep(3)
        sent = send(lab)
        pause.resume()
    assert (run.result().code, sent["watched"]) == (0, False)


def test_claude_code_is_woken_once_after_its_chat_is_cleared(lab, model):
    lab.repos("api", "web")
    pane = watching(lab, "claude-code", "web")
    pane.turn("Hello")
    pane.submit("/clear")
    lab.wait_for(
        lambda: len([*lab.tree.root.glob("web/.prd_plugin/local/wake/*/watcher.json")]) == 2
    )
    send(lab)
    lab.wait_for(lambda: model.saw("\nrequest api:REQ-001"), "the wake")
    time.sleep(3)
    assert sum("api:REQ-001" in prompt for prompt in model.prompts()) == 1


@pytest.mark.parametrize("host", WAKING)
def test_the_watcher_ends_with_its_host_and_uninstall_restores_the_repo(lab, model, host):
    lab.repos("api", "web")
    exclude = (lab.tree / "web/.git/info/exclude").read_bytes()
    pane = watching(lab, host, "web")
    lab.wait_for(lambda: is_watched(lab))
    pane.close()
    lab.wait_for(lambda: not any("hook watch" in line for line in lab.processes().values()))
    assert not is_watched(lab)
    lab.wsctl("web", "uninstall", host)
    assert lab.tree.git("web", "status", "--porcelain") == ""
    assert (lab.tree / "web/.git/info/exclude").read_bytes() == exclude
    assert not [*lab.home.root.rglob("wsctl-*"), *lab.home.root.glob(".codex/hooks.json")]
