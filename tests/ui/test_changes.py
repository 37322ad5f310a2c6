"""The Changes view, against `change status` and `change plan`."""

import re
import subprocess
import time
from datetime import UTC, datetime, timedelta

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.change.release.support import agent, announce, answer, make_family, prompts, remove_old
from tests.change.testing.support import PY_USES_GREET, python_app
from tests.support import WSCTL, Sandbox
from tests.ui.example import BRANCH, make_change
from tests.ui.support import (
    ANSWERING,
    DESKTOP,
    MARKUP,
    PHONE,
    VIOLATIONS,
    layout_problems,
    run_offered,
    show_all,
    values,
    visit,
)
from workspace_tool.change.testing.shell import MAX_LOG_BYTES
from workspace_tool.ui.changes.feed import ChangeFeed
from workspace_tool.ui.changes.read import Changes
from workspace_tool.ui.feed import Feed
from workspace_tool.ui.long_text import log_page
from workspace_tool.ui.work.runs import read_runs

ROWS = """all => all.map((row) => ({
  repo: row.dataset.repo,
  state: row.dataset.state,
  basis: row.dataset.basis ?? null,
  reason: row.querySelector(".why").textContent.toLowerCase(),
  next: row.querySelector(".command")?.textContent ?? null,
}))"""
LOOK = "(sign) => [getComputedStyle(sign).color, sign.querySelector('path').getAttribute('d')]"
GREEN = "rgb(19, 108, 53)"


def rows_on(page):
    show_all(page)
    return page.locator(".dependant").evaluate_all(ROWS)


def rows_of(tree, library):
    """Return the rows of `change status`, as a user at the root gets them."""
    rows = tree.json(".", "-C", library, "change", "status")["repos"]
    keys = ("repo", "state", "basis", "next")
    return [{key: row[key] for key in keys} | {"reason": row["reason"].lower()} for row in rows]


def row(page, repo):
    return page.locator(f'.dependant[data-repo="{repo}"]')


def test_every_state_is_shown_as_change_status_gives_it(
    tree,
    registry,
    serve,
    page,
    exported,
    fenced_home,
):
    make_change(tree, registry, every_state=True, text=MARKUP)
    expected = rows_of(tree, "money")
    assert len({each["basis"] or each["state"] for each in expected}) == 11
    verdicts = Sandbox(fenced_home / "cache/wsctl/test")
    before = tree.snapshot(), set(verdicts.root.glob("*/verdicts/*"))

    check_export(exported(tree), expected)
    exported(tree, "--owner", "@acme/finance")
    assert page.locator(".stage h3").all_text_contents() == ["2"]
    server = serve(tree)
    page.goto(server.url)
    assert rows_on(page) == expected
    expect(page.locator(".verdict h2")).to_have_text("Not ready to release")
    expect(page.locator("#summary a").first).to_have_text("8 in the way")
    assert page.title().startswith("(8) ")
    looks = {e["basis"]: row(page, e["repo"]).locator(".sign").evaluate(LOOK) for e in expected}
    assert [basis for basis, (colour, _) in looks.items() if colour == GREEN] == ["tests"]
    assert len({colour for colour, _ in looks.values()}) == len(looks) == 5
    check_plan(page, tree.json("money", "change", "plan"))
    check_evidence(page)
    check_map_and_filters(page)
    check_accessibility(page)
    assert (tree.snapshot(), set(verdicts.root.glob("*/verdicts/*"))) == before
    check_commands(tree, page)


def check_export(page, expected):
    def without_reasons(rows):
        return [each | {"reason": None} for each in rows]

    assert without_reasons(rows_on(page)) == without_reasons(expected)
    row(page, "ledger").click()
    expect(page.locator("#side")).to_contain_text("An export has no source")
    for text in (
        "onerror",
        "AttributeError",
        "round_amount",
        "test_balance",
        "Nothing here",
        "now int",
    ):
        assert text not in page.content()
    assert page.url.startswith("file:")


def check_plan(page, plan):
    stages = [values(stage, ".release", "data-release") for stage in page.locator(".stage").all()]
    assert stages == [[each["repo"] for each in stage] for stage in plan["stages"]]
    expect(page.locator('[data-release="money"]')).to_have_text("moneymajor1.4.0 → 2.0.0")
    assert page.locator(".edit ins").all_text_contents() == [edit["to"] for edit in plan["edits"]]


def check_evidence(page):
    side = page.locator("#side")
    row(page, "ledger").click()
    expect(side.locator('[data-list="uses"] pre').first).to_have_text(
        "5return money.round_amount(sum(entries))"
    )
    expect(side.locator(".failure")).to_contain_text(["test_balance", "test_interest"])
    expect(side.locator(".log")).to_contain_text("2 failed")
    expect(side.locator(".body")).to_have_text("Nothing here rounds.")
    row(page, "billing").click()
    expect(side.locator(".added")).to_have_text("+ return money.to_cents(sum(prices)) / 100")
    page.get_by_role("link", name="1 file changed").click()
    expect(side.locator(".removed").first).to_have_text("-def round_amount(amount):")
    expect(side.locator('[data-list="symbols"]')).to_contain_text("removedmoney.round_amount")
    for repo, part in [("exports", ".log"), ("partner-api", ".body"), ("legacy", ".why")]:
        row(page, repo).locator(".name").click()
        expect(side.locator(part)).to_contain_text(MARKUP)
    assert page.locator("img").count() == 0
    page.keyboard.press("Escape")
    expect(row(page, "legacy").locator(".name")).to_be_focused()
    page.keyboard.press("ArrowDown")
    expect(row(page, "storefront").locator(".name")).to_be_focused()


def check_map_and_filters(page):
    page.get_by_label("Owner").select_option("@acme/finance")
    assert values(page, ".dependant", "data-repo") == ["ledger", "billing"]
    expect(page.locator(".hidden-rows")).to_contain_text("hide 7 repos that are in the way")
    expect(page.locator(".verdict header p")).to_have_text("8 of 13 dependants are in the way.")
    page.get_by_role("link", name="Show on the map").click()
    expect(page.locator(".box.error")).to_have_count(3)
    assert values(page, ".box.good", "data-id") == ["billing", "storefront"]


def check_accessibility(page):
    page.evaluate(AXE_SCRIPT)
    for address in (f"change={BRANCH}", "view=mail", "view=changes&dependant=billing"):
        visit(page, address)
        expect(page.get_by_text("Loading…")).to_have_count(0)
        for theme in ("dark", "light"):
            page.emulate_media(color_scheme=theme)
            assert page.evaluate(VIOLATIONS) == [], (address, theme)
    page.set_viewport_size(PHONE)
    for address in ("view=changes&dependant=billing", "view=changes"):
        visit(page, address)
        assert layout_problems(page) == [], address
    page.set_viewport_size(DESKTOP)


def check_commands(tree, page):
    """Run each row's command. The view follows, until the change can be released."""
    fix = (
        "for file in Path('src').rglob('*.py'):\n"
        "    file.write_text(file.read_text().replace('round_amount(', 'to_cents(').replace(\n"
        "        'entries))', 'entries)) / 100').replace('rate)\\n', 'rate) / 100\\n'))\n"
    )
    moves = [
        ("partner-api", "accepted", {}),
        ("scripts", "accepted", {}),
        ("search", "tests", {}),
        ("exports", "answer", {"agent": ANSWERING}),
        ("support-bot", "needs answer", {}),
        ("support-bot", "answer", {"agent": ANSWERING}),
        ("ledger", "tests", {"agent": agent(tree, fix)[1:]}),
    ]
    for repo, outcome, words in moves:
        command = row(page, repo).locator(".command")
        line = command.text_content()
        result = run_offered(tree, line, TEXT="So be it.", **words)
        assert result.code in (0, 1), result
        expect(command.filter(has_text=line)).to_have_count(0)
        expect(row(page, repo).locator(".state")).to_contain_text(outcome)
    tree.write("archive/.prd_plugin/services.json", {"repository": {"id": "archive"}})
    expect(page.locator(".verdict header")).to_have_text(
        "Ready to releaseTests proved only 5 of 12 dependants."
    )
    assert page.locator(".seal").evaluate(LOOK)[0] != GREEN
    assert rows_on(page) == rows_of(tree, "money")

    apply = page.locator(".stages ~ footer .command")
    assert run_offered(tree, apply.text_content()).code == 0
    expect(apply).to_have_count(0)
    expect(row(page, "billing").locator(".state")).to_have_text("needs test")


def test_it_follows_a_test_as_it_runs_and_an_edit_takes_the_green_away(tree, serve, page):
    make_family(tree)
    gate = tree.root.parent / "gate"
    wait = f"import os, time\nwhile not os.path.exists({str(gate)!r}):\n    time.sleep(0.05)\n"
    python_app(tree, "calm", wait + PY_USES_GREET)
    remove_old(tree, start=False)
    page.goto(serve(tree).url + "#view=changes")
    expect(page.locator(".empty h2")).to_have_text("No change is under way")
    command = [*WSCTL, "test", "--yes"]
    with subprocess.Popen(command, cwd=tree / "lib", stdout=subprocess.DEVNULL) as run:
        try:
            expect(row(page, "calm").locator(".activity")).to_have_text("testing")
        finally:
            gate.touch()
    assert run.returncode == 0
    expect(page.locator(".verdict header")).to_contain_text("Tests proved its one dependant.")
    assert page.locator(".seal").evaluate(LOOK)[0] == GREEN

    tree.write("lib/src/lib/long.py", "".join(f"A{n} = '<b>{n}</b>'\n" for n in range(9000)))
    expect(row(page, "calm").locator(".state")).to_have_text("needs test")
    page.get_by_role("link", name="2 files changed").click()
    expect(page.locator(".pages")).to_contain_text("Page 1 of 9")
    page.get_by_role("button", name="Last").click()
    expect(page.locator(".added").last).to_have_text("+A8999 = '<b>8999</b>'")


def plant_notice(tree, count):
    """Every third dependant is in the way, and their names come last. The last one declines."""
    late = [f"z{number:03}" for number in range(count // 3)]
    tree.repo("lib", provides=["a", *late])
    tree.commit("lib")
    tree.write("lib/api.txt", "changed")
    for name in ("a", *late):
        tree.repo(name)
    for number in range(count - len(late) - 1):
        tree.repo(f"b{number:03}", consumes=["a"])
    notice, ids = announce(tree)
    answer(tree, "a", ids["a"], "done")
    answer(tree, late[-1], ids[late[-1]], "declined")
    return notice, ids, late


@pytest.mark.parametrize("count", [3, 11, 200])
def test_all_that_is_in_the_way_comes_first_and_is_counted_on_the_first_screen(
    tree, exported, count
):
    _, _, late = plant_notice(tree, count)
    page = exported(tree)
    for size in (DESKTOP, PHONE):
        page.set_viewport_size(size)
        headline = page.locator(".verdict header p")
        expect(headline).to_contain_text(f"{len(late)} of {count} dependants")
        expect(headline).to_be_in_viewport(ratio=1)
        expect(row(page, late[-1])).to_be_in_viewport(ratio=1)
    shown = values(page, ".dependant", "data-repo")
    assert shown[: len(late)] == [late[-1], *late[:-1]]
    assert set(values(page, ".dependant", "data-state")[len(late) :]) == {"ready"}


def test_a_notice_without_a_diff_is_listed_and_is_never_green_once_withdrawn(tree, serve, page):
    tree.repo("lib", provides=["a", "b"])
    tree.repo("a")
    tree.repo("b")
    tree.commit("lib")
    _, ids = announce(tree)
    answer(tree, "b", ids["b"], "done")
    page.goto(serve(tree).url)
    expect(page.locator(".verdict header p")).to_have_text("1 of 2 dependants is in the way.")
    withdraw = page.locator("#list-view > .action .command").text_content()
    assert run_offered(tree, withdraw, TEXT="It stays.").code == 0
    expect(page.locator(".verdict h2")).to_have_text("Withdrawn")
    assert page.locator("main .good").count() == 0
    visit(page, f"view=mail&thread={ids['b']}")
    expect(page.locator(".tally")).to_have_text("Withdrawn")
    expect(page.locator("#side .message .state")).to_have_text("done")
    assert page.locator(":is(.card, #side) :is(.state.good, i.good, .icon-done)").count() == 0


def test_a_tally_is_not_green_while_an_indirect_dependant_is_unchecked(tree, exported):
    make_family(tree, "calm")
    tree.repo("far", consumes=["calm"])
    remove_old(tree)
    tree.run("lib", "test", "--yes")
    answer(tree, "calm", announce(tree)[1]["calm"], "unaffected")
    page = exported(tree)
    assert values(page, ".dependant", "data-basis") == ["tests", "none"]
    visit(page, "view=mail")
    expect(page.locator(".tally")).to_have_class("pill info push tally")

    tree.repo("other")
    tree.commit("other")
    tree.json("other", "change", "start", "unreadable")
    tree.write("other/.git/index", "not an index")
    changes = Changes(tree.context().dependency_tree(), subjects=True)
    assert [entry.shown.ready for entry in changes.entries] == [False, True]


def test_an_agent_of_change_fix_is_followed_until_it_is_killed(tree, monkeypatch):
    monkeypatch.setattr("workspace_tool.ui.changes.feed.REREAD_TIME_RATIO", 10**6)
    make_family(tree, "site")
    remove_old(tree)
    waits = agent(tree, "import time\ntime.sleep(600)\n")
    context = tree.context().dependency_tree()
    command = [*WSCTL, "change", "fix", "--yes", *waits]
    with subprocess.Popen(command, cwd=tree / "lib", stdout=subprocess.DEVNULL) as run:
        try:
            while not prompts(tree):
                assert run.poll() is None
                time.sleep(0.05)
            feed = ChangeFeed(context, None, context.reloaded().dependency_tree, lambda: None)
            feed.refresh()
            assert feed.changes.entries[0].shown.repos[0].agent == "running"
        finally:
            run.kill()
    for _ in range(300):
        feed.refresh()
        [shown] = feed.changes.entries[0].shown.repos
        if shown.agent != "running":
            break
        time.sleep(0.1)
    assert shown.reason == "its agent failed: dispatch was interrupted"
    assert [(each.needs_attention, each.action) for each in read_runs(context, [])] == [
        (True, None)
    ]


def test_a_new_dependant_takes_the_green_away_without_waiting_for_the_timer(tree, monkeypatch):
    monkeypatch.setattr("workspace_tool.ui.changes.feed.REREAD_TIME_RATIO", 10**6)
    tree.repo("lib", provides=["a"])
    tree.repo("a")
    tree.commit("lib")
    answer(tree, "a", announce(tree)[1]["a"], "done")
    feed = Feed(tree.context())
    assert [entry.shown.ready for entry in feed.change_feed.changes.entries] == [True]

    late = tree.repo("late", consumes=["lib"])
    feed.refresh({str(late / ".prd_plugin/services.json")})
    for _ in range(300):
        feed.change_feed.refresh()
        [entry] = feed.change_feed.changes.entries
        if not entry.shown.ready:
            break
        time.sleep(0.1)
    assert [row.repo for row in entry.shown.repos if row.state != "ready"] == ["late"]


def test_a_change_without_edits_says_so(tree, exported):
    make_family(tree)
    tree.json("lib", "change", "start", "later")
    page = exported(tree, at="#view=changes")
    expect(page.locator(".verdict h2")).to_have_text("Nothing has changed")
    assert page.locator("#list-view :is(.good, .warning)").count() == 0


def test_the_log_of_a_test_that_was_stopped_for_its_size_can_be_read(tmp_path):
    log = tmp_path.resolve() / "log"
    with log.open("wb") as file:
        file.seek(MAX_LOG_BYTES)
        file.write(b"\nThe end.")
    assert log_page(log, None).text == "The end."


def test_an_old_notice_stays_listed_until_it_is_finished_or_released(tree):
    _, ids, [late] = plant_notice(tree, 3)

    def listed():
        later = datetime.now(UTC) + timedelta(days=400)
        changes = Changes(tree.context(clock=lambda: later).dependency_tree(), subjects=True)
        return [(notice.id, notice.complete) for notice in changes.notices]

    assert listed() == [("lib:REQ-001", False)]
    answer(tree, late, ids[late], "done")
    assert listed() == []
    tree.write("lib/api.txt", "changed again")
    tree.commit("lib")
    assert listed() == [("lib:REQ-001", False)]
    tree.git("lib", "tag", "v2.0.0")
    assert listed() == []


def test_a_change_that_git_cannot_read_is_not_ready_and_the_rest_still_shows(tree, exported):
    plant_notice(tree, 3)
    tree.repo("other")
    tree.commit("other")
    tree.json("other", "change", "start", "damaged")
    tree.write("other/.git/index", "not an index")
    page = exported(tree)
    expect(page.locator(".changes a")).to_have_text(
        [re.compile("1 in the way"), re.compile("^damaged")]
    )
    page.locator('[data-change="damaged"]').click()
    expect(page.locator(".verdict header p")).to_have_text("The change could not be checked.")
    expect(page.locator('[data-code="change-unknown"]')).to_be_visible()
    assert str(tree.root) not in page.content()
