"""`wsctl ui`, as a real process."""

import http.client
import signal
import socket
import sys
from urllib.parse import urlsplit

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from tests.ui.support import (
    ANSWERING,
    MARKUP,
    PHONE,
    VIOLATIONS,
    box,
    boxes,
    layout_problems,
    send,
    values,
)
from tests.waking.support import Session

OPERATOR = {"WSCTL_OPERATOR": "1"}


@pytest.fixture
def busy(company):
    """The company, with a notice, a request, a held request, a session and a blocked goal."""
    company.json("finance/ledger", "messages", "announce", "-s", "Cents", "--body", "Integers.")
    send(company, "shop/storefront", "billing", MARKUP, "--priority", "high", body=MARKUP)
    company.repo("lost", consumes=["ghost"])
    send(company, "lost", "ghost")
    company.json("shop/catalog", "goals", "compile", company / "plans/IMP-007.json", env=OPERATOR)
    agent = {"WSCTL_AGENT_TOKEN": company.json("shop/catalog", "agents", "join")["token"]}
    for step in [
        "claim T1",
        "evidence T1 --name commit --ref abc123",
        "block T1 --reason Undecided",
    ]:
        company.json("shop/catalog", "goals", *step.split(), env=agent)
    return company


def test_looking_writes_nothing_and_shows_what_the_commands_do(busy, serve, page):
    # The next command in the workspace has to store this changed policy.
    busy.write("shop/catalog/.prd_plugin/config.json", {"agents": {"enabled": False}})
    before = busy.snapshot()
    page.goto(serve(busy).url + "#view=mail")
    page.locator('[data-thread="storefront:REQ-001"]').click()
    expect(page.locator("#side .body")).to_have_text(MARKUP)
    expect(page.locator("#side h2")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0
    page.get_by_role("link", name="Work").click()
    expect(page.locator(".goal.stuck").first).to_contain_text("Undecided")
    assert busy.snapshot() == before

    goals = busy.json("shop/catalog", "goals", "tree")["goals"]
    assert busy.snapshot() != before
    assert values(page, "a.goal", "data-goal") == [goal["id"] for goal in goals]
    assert page.locator(".goal .state").all_text_contents() == [goal["state"] for goal in goals]
    percents = [f"{int(100 * goal['progress'])}%" for goal in goals]
    assert page.locator(".goal .progress").all_text_contents() == percents
    [session] = busy.json("shop/catalog", "agents", "list")["sessions"]
    expect(page.locator(f'[data-name="{session["handle"]}"] .state')).to_have_text(
        session["presence"]
    )


def test_a_tally_fills_as_the_answers_arrive(busy, serve, page):
    page.goto(serve(busy).url + "#view=mail&thread=ledger:REQ-002")
    expect(page.locator(".tally")).to_have_text("0 of 2 signed off")
    states = page.locator(".recipient .state, #side .facts .state")
    expect(states).to_have_text(["unread"] * 3)
    answer = "--resolve", "unaffected", "--body", "We use cents already."
    busy.json("finance/billing", "messages", "reply", "ledger:REQ-002", *answer)
    expect(page.locator(".tally")).to_have_text("1 of 2 signed off")
    expect(page.locator("#side .body").last).to_have_text("We use cents already.")

    [run] = busy.run(".", "dispatch", "--json", "--only", "reports", "--", *ANSWERING).json["runs"]
    expect(page.locator(".tally")).to_have_text("2 of 2 signed off")
    tally = busy.json("finance/ledger", "messages", "tally", "REQ-001")
    answers = [recipient["state"] for recipient in tally["recipients"]]
    assert page.locator(".recipient .state").all_text_contents() == answers
    expect(page.locator(".recipient").last).to_contain_text("unattended")
    page.get_by_role("link", name="Work").click()
    expect(page.locator('[data-run="reports"] .state')).to_have_text(run["status"])


def test_changes_keep_the_view_and_the_page_says_when_the_server_stops(company, serve, page):
    server = serve(company)
    page.goto(server.url + "#repo=billing")
    page.get_by_label("Zoom in").click()
    before = box(page, "billing").bounding_box()
    company.repo("new/refunds", consumes=["billing"])
    expect(box(page, "refunds")).to_have_class("box repo dependent")
    after = box(page, "billing").bounding_box()
    assert (after["x"], after["y"]) == pytest.approx((before["x"], before["y"]), abs=1)
    assert (after["height"], boxes(page, ".selected")) == (before["height"], ["billing"])

    watcher = Session(company, "finance/billing")
    try:
        watcher.watch()
        expect(page.locator("#side .facts")).to_contain_text("watching")
    finally:
        watcher.close()
    company.write("hub/.prd_plugin/services.json", "{")
    company.write(".wsctl/workspace-shop.db", "not a database" * 100)
    page.get_by_role("link", name="Work").click()
    expect(page.locator('[data-code="store-damaged"]')).to_be_visible()
    expect(page.locator("#summary .error")).to_be_visible()
    settings = (company / "wsctl.toml").read_text()
    company.write("wsctl.toml", "[")
    expect(page.get_by_role("alert")).to_contain_text("wsctl.toml")
    company.write("wsctl.toml", settings)
    expect(page.get_by_role("alert")).to_be_hidden()

    server.send_signal(signal.SIGTERM if sys.platform == "win32" else signal.SIGINT)
    assert server.wait(timeout=20) == 0 or sys.platform == "win32"
    expect(page.get_by_role("alert")).to_contain_text("The server has stopped")


def test_every_view_is_accessible_in_both_themes_and_fits_a_phone(busy, serve, page):
    page.goto(url := serve(busy).url)
    page.evaluate(AXE_SCRIPT)
    views = ["repo=billing", "view=mail&thread=lost:REQ-001", "view=work", "view=findings"]
    for view in views:
        page.goto(f"{url}#{view}")
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            assert page.evaluate(VIOLATIONS) == [], (view, theme)
    page.set_viewport_size(PHONE)
    for view in [*views[1:], "view=mail"]:
        page.goto(f"{url}#{view}")
        page.reload()
        assert layout_problems(page) == [], view


def test_only_the_token_and_a_local_host_name_get_an_answer(pair, serve):
    url = urlsplit(serve(pair).url)
    assert url.hostname == "127.0.0.1"

    def request(path, host=url.netloc, method="GET"):
        connection = http.client.HTTPConnection(url.netloc)
        connection.request(method, path, headers={"Host": host})
        response = connection.getresponse()
        result = response.status, response.read(), response.headers["Content-Security-Policy"]
        connection.close()
        return result

    refusal = (
        403,
        b"This link is old or incomplete. Use the address that `wsctl ui` printed last.\n",
    )
    for path in ("/", "/data", "/thread", "/run-log", "/evidence", "/text"):
        for query in ("", "?token=", "?token=%C3%A9", f"?{url.query}x"):
            assert request(path + query)[:2] == refusal
        for host in ("example.test", f"localhost.example.test:{url.port}", ""):
            assert request(f"{path}?{url.query}", host)[:2] == refusal
        status, _, policy = request(f"{path}?{url.query}", "localhost:1234")
        assert (status, policy.split(";")[0], "unsafe" in policy) == (
            200,
            "default-src 'none'",
            False,
        )
        assert request(f"{path}?{url.query}", method="POST")[0] == 405
    named = pair.write("a/.prd_plugin/local/dispatch/notes.log", "Not a run's log.")
    for id in (named.as_posix(), named.relative_to(pair.root).as_posix()):
        for path in ("/run-log", "/evidence", "/text"):
            assert b"id-unknown" in request(f"{path}?{url.query}&id={id}&change={id}&repo={id}")[1]


def test_a_busy_port_is_a_clear_error(tree):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        error = tree.json(".", "ui", "--port", port, code=5)["error"]
    assert error["message"] == f"Port {port} is not available: another program is using it."


def test_a_thread_waits_for_whoever_has_not_read_it_and_git_mail_is_left_alone(pair, serve, page):
    for name in "ab":
        pair.commit(name)
    id = send(pair, "a", "b")
    page.goto(serve(pair).url + f"#view=mail&thread={id}")
    expect(page.locator("#side .facts")).to_contain_text("Waits forbnobody is watching")
    pair.json("b", "messages", "reply", id, "--body", "Which quarter?")
    before = pair.snapshot()
    expect(page.locator("#side .facts")).to_contain_text("Waits foranobody is watching")
    expect(page.locator("#side .body").last).to_have_text("Which quarter?")
    assert pair.snapshot() == before
    pair.json("a", "messages", "show", id)
    expect(page.locator("#side .action")).to_contain_text("Reply as a")
    expect(page.locator("#side .facts")).to_contain_text("Waits foranobody is watching")


def test_an_update_keeps_selected_text_the_focus_unfolded_lists_and_a_click(pair, serve, page):
    ids = [send(pair, "a", "b", f"Subject {number}") for number in range(31)]
    page.goto(serve(pair).url + f"#view=mail&thread={ids[0]}")
    page.locator(".more").click()
    page.locator("#side .body").select_text()
    page.locator("#side .command button").focus()
    pair.json("b", "messages", "reply", ids[0], "--body", "Soon.")
    expect(page.locator("#side .body")).to_have_count(2)
    assert page.evaluate("getSelection().toString()") == "The text of the request."
    expect(page.locator("#side .command button")).to_be_focused()
    expect(page.locator("a.thread")).to_have_count(31)

    page.locator(f'[data-thread="{ids[1]}"]').hover()
    page.mouse.down()
    with page.expect_response(lambda got: "/data" in got.url and got.status == 200):
        pair.json("b", "messages", "reply", ids[0], "--resolve", "done", "--body", "Done.")
    page.mouse.up()
    expect(page.locator("#side h2")).to_have_text("Subject 1")
    expect(page.locator("#list-view")).to_contain_text("Closed, with unread mail")
