"""Direct messages, mentions and goal events wake a session by the same path as mail."""

import pytest

from tests.team.direct.support import LiveShop, until


@pytest.fixture
def shop(tmp_path):
    return LiveShop(tmp_path / "shop")


def watching(shop, session, name):
    agent = shop.join(name)
    one = session(shop, "web", name, env=agent.env)
    one.hook("session-start")
    one.watch()
    until(lambda: one.record().agent_session)
    return agent, one


def test_a_direct_message_wakes_without_tmux_and_is_announced_once(shop, session):
    web, (ledger, one) = shop.join(), watching(shop, session, "ledger")
    [result] = shop.send(web, "ledger", body="SECRET")
    assert result.outcome == "delivered"
    assert one.woken() == [f"direct message #{result.event} from web-alpha"]
    assert "SECRET" not in one.text
    assert one.hook("prompt", prompt=one.text) == ""
    assert ledger.read() == ["SECRET"]


def test_a_direct_message_in_a_turn_waits_for_its_end(shop, session):
    web, (_, one) = shop.join(), watching(shop, session, "ledger")
    one.hook("prompt", prompt="Work")
    [result] = shop.send(web, "ledger")
    assert (result.outcome, "when its turn ends" in result.hint) == ("queued", True)
    assert one.hook("stop") == ""
    assert one.start("Stop").woken() == [f"direct message #{result.event} from web-alpha"]


def test_a_mention_wakes_but_a_post_to_all_or_to_a_deaf_agent_does_not(shop, session):
    web, (_, one) = shop.join(), watching(shop, session, "ledger")
    web.post("To all")
    shop.operator("agents", "suspend", "ledger")
    web.post("@ledger while suspended")
    shop.operator("agents", "resume", "ledger")
    number = web.post("@ledger look")["event"]
    assert one.woken() == [f"mention #{number} from web-alpha"]


def test_a_ready_task_wakes_one_session_of_its_repo(shop, session):
    both = [watching(shop, session, name)[1] for name in ("first", "second")]
    plan = {
        "id": "P",
        "title": "Plan",
        "status": "approved",
        "tasks": [{"id": "T", "title": "TITLE", "repo": "web"}],
    }
    shop.operator("goals", "compile", shop.write("plan.json", plan))
    first = until(lambda: next((s for s in both if s.process.poll() is not None), None))
    [second] = set(both) - {first}
    [line] = first.woken()
    assert line.endswith("(goal-ready)")
    number = shop.operator.post(f"@{second.id}")["event"]
    assert second.woken() == [f"mention #{number} from operator"]
