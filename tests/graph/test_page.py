"""The owner's page, used in a real browser."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.graph.odd_names import ODD_NAMES, plant_odd_names
from tests.support import require_program

SOME_REQUEST = ("--subject", "Close the quarter", "--body", "Please.")


@pytest.fixture(scope="module")
def browser():
    program = require_program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def open_page(browser):
    """Export a tree and open the page. It may fetch nothing, and may complain of nothing."""
    page, requests, complaints = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error.message))
    opened = []

    def open_(tree, *arguments):
        assert tree.run(".", "graph", "export", "-o", "map.html", *arguments).code == 0
        opened.append((tree / "map.html").as_uri())
        page.goto(opened[-1])
        return page

    yield open_
    page.close()
    assert requests == opened
    assert complaints == []


def listed(page):
    return page.locator("#results b").all_text_contents()


def lit(page):
    return sorted(page.locator(".box:not(.dim) .name").all_text_contents())


def box(page, name):
    return page.locator(f'.box[data-id="{name}"]')


def test_search_and_filters_narrow_the_list_and_the_map(company, open_page):
    page = open_page(company)
    assert len(listed(page)) == 8
    page.get_by_label("Search repos").fill("LEDG")
    assert listed(page) == lit(page) == ["ledger"]
    page.get_by_label("Search repos").fill("")
    page.get_by_label("Workspace").select_option("shop")
    assert listed(page) == lit(page) == ["catalog", "design-kit", "storefront"]
    page.get_by_label("Owner").select_option("@acme/web")
    assert listed(page) == ["catalog", "storefront"]
    page.keyboard.press("Escape")
    page.get_by_label("Needs attention").check()
    assert listed(page) == ["reports"]


def test_a_selected_repo_shows_its_routes_findings_and_mail(company, open_page):
    company.json("finance/ledger", "messages", "send", "--to", "reports", *SOME_REQUEST)
    page = open_page(company)
    box(page, "reports").click()
    details = page.locator("#details")
    for text in ("@acme/data", "⇄ledgermutual", "→analyticsone-sided", "identity-auto", "1 unread"):
        expect(details).to_contain_text(text)
    assert lit(page) == ["analytics", "ledger", "reports"]
    assert str(company.root) not in page.content()
    details.get_by_role("button", name="ledger").click()
    expect(details.locator("h2")).to_have_text("ledger")


def test_the_keyboard_is_enough(company, open_page):
    page = open_page(company)
    page.keyboard.press("/")
    page.keyboard.type("finance")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h2")).to_have_text("ledger")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h2")).to_have_text("billing")
    page.keyboard.press("Escape")
    expect(page.locator("#results .row").first).to_be_focused()

    page.locator("#map").focus()
    page.keyboard.press("0")
    start = box(page, "hub").bounding_box()
    page.keyboard.press("ArrowRight")
    assert box(page, "hub").bounding_box()["x"] < start["x"]
    page.keyboard.press("+")
    assert box(page, "hub").bounding_box()["width"] > start["width"]
    page.keyboard.press("0")
    assert box(page, "hub").bounding_box() == start


def test_dragging_pans_and_selects_nothing(company, open_page):
    page = open_page(company)
    start = box(page, "ledger").bounding_box()
    page.mouse.move(start["x"] + 10, start["y"] + 10)
    page.mouse.down()
    page.mouse.move(start["x"] + 70, start["y"] + 10, steps=3)
    page.mouse.up()
    assert box(page, "ledger").bounding_box()["x"] == pytest.approx(start["x"] + 60, abs=1)
    expect(page.locator("#details")).to_be_hidden()


def test_a_large_tree_opens_folded(tree, open_page):
    for number in range(250):
        tree.repo(f"r{number}", consumes=[f"r{(number + 1) % 250}"], workspace=f"w{number % 5}")
    page = open_page(tree)
    assert (page.locator(".card:visible").count(), page.locator(".box:visible").count()) == (5, 0)
    page.get_by_role("button", name="50 more").click()
    assert len(listed(page)) == 250
    page.get_by_label("Unfold w2").press("Enter")
    assert (page.locator(".card:visible").count(), page.locator(".box:visible").count()) == (4, 50)
    page.get_by_label("Search repos").fill("r249")
    page.keyboard.press("Enter")
    expect(box(page, "r249")).to_be_in_viewport()
    assert page.locator(".card:visible .name").all_text_contents() == ["w0", "w3"]
    expect(page.locator("#overlay .line")).to_have_count(2)


def test_it_follows_light_and_dark_and_opens_at_the_focus(company, open_page):
    page = open_page(company, "--focus", "billing")
    expect(page.locator("h2")).to_have_text("billing")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(13, 17, 23)")


def test_names_stay_text_and_fit_their_boxes(tree, open_page):
    plant_odd_names(tree)
    page = open_page(tree)
    assert sorted(listed(page)) == sorted([*ODD_NAMES, "caller"])
    box(page, "caller").click()
    assert set(ODD_NAMES) < set(page.locator("#details .row b").all_text_contents())
    assert page.locator("img").count() == 0
    spills = "text => text.getBBox().width + 12 > text.parentNode.firstChild.getBBox().width"
    assert page.locator(".box text").evaluate_all(f"all => all.filter({spills}).length") == 0


def test_an_empty_tree_says_what_to_do(tree, open_page):
    expect(open_page(tree).locator("#general")).to_contain_text("wsctl init --all")


def test_the_focus_ring_stays_clear_of_the_selected_name(company, open_page):
    page = open_page(company)
    for key in ("/", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("h2:focus-visible")).to_have_css("outline-offset", "1px")


def test_a_card_of_dead_ends_counts_them(tree, open_page):
    for number in range(81):
        tree.repo(f"r{number}", workspace=f"w{number % 2}", consumes=[f"ghost{number % 3}"])
    expect(open_page(tree).get_by_label("Unfold no workspace")).to_contain_text("3 names, no repo")
