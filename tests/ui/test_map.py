"""The Map view of an exported page, in a real browser."""

import pytest
from playwright.sync_api import expect

from benchmarks.trees import providers
from tests.map.odd_names import ODD_NAMES, plant_odd_names
from tests.support import Sandbox
from tests.ui.support import (
    DESKTOP,
    PHONE,
    box,
    boxes,
    layout_problems,
    lines,
    listed,
    show_all,
    values,
)


def plant(tree, count, workspaces):
    for number, (name, needs) in enumerate(providers(count).items()):
        owners = [f"@acme/team-{number % 40}"]
        tree.repo(name, consumes=needs, workspace=f"w{number % workspaces}", owners=owners)
    return tree


def select(page, name):
    page.evaluate("name => (location.hash = new URLSearchParams({ repo: name }))", name)
    expect(page.locator("#side h2")).to_have_text(name)


def assert_shows_impact(page, tree, name):
    select(page, name)
    show_all(page)
    impacted = tree.json(".", "graph", "impact", name)["impacted"]
    assert boxes(page, ".dependent") == sorted(found["id"] for found in impacted)
    rows = page.locator('[data-list="dependents"] .row').all_text_contents()
    assert len(rows) == len(impacted)
    far = {f"{r['id']}via {r['via']}{r['distance']} steps" for r in impacted if r["distance"] > 1}
    assert {row for row in rows if not row.endswith("direct")} == far


def test_it_opens_on_the_dependencies_and_can_show_the_routes(company, exported):
    page = exported(company)
    edges = company.json(".", "graph", "export", "--view", "dependencies")["edges"]
    assert lines(page) == {(edge["source"], edge["target"]) for edge in edges}
    assert {"invoices", "journal"} < set(page.locator(".label").all_text_contents())
    assert_shows_impact(page, company, "billing")
    assert boxes(page, ".dependency") == listed(page, "dependencies") == ["ledger", "stripe"]
    assert boxes(page, ".dim") == ["catalog", "design-kit", "hub"]

    page.get_by_role("link", name="Routes").click()
    expect(page.locator("#legend")).to_contain_text("mutual route")
    routes = company.json(".", "graph", "export")["edges"]
    drawn = lines(page) | {pair[::-1] for pair in lines(page, ".mutual")}
    assert drawn == {(edge["source"], edge["target"]) for edge in routes}
    assert str(company.root) not in page.content()


def test_filters_are_in_the_address_and_back_undoes_them(company, exported):
    page = exported(company)
    for typed, found in [("WEBSHOP", "storefront"), ("stripe", "stripe")]:
        page.get_by_label("Search").fill(typed)
        assert listed(page) == boxes(page) == [found]
    page.keyboard.press("Escape")
    page.get_by_label("Workspace").select_option("shop")
    page.get_by_label("Owner").select_option("@acme/web")
    box(page, "catalog").click()
    page.reload()
    assert (boxes(page), boxes(page, ".selected")) == (["catalog", "storefront"], ["catalog"])
    page.go_back()
    page.go_back()
    expect(page.locator("#count")).to_have_text("3 repos")
    assert page.url.endswith("#workspace=shop")
    page.goto(page.url + "&view=constructor&repo=nobody&only=direct&edges=x")
    expect(page.locator("#side")).to_contain_text("No repo on this page is called “nobody”")


def test_broken_routes_stay_bright_and_have_their_fix_at_both_ends(faults, exported):
    page = exported(faults, at="#attention=1")
    edges = faults.json(".", "graph", "export")["edges"]
    broken = {(edge["source"], edge["target"]) for edge in edges if edge["status"] != "ok"}
    assert len(broken) == 10
    assert lines(page, ":not(.dim)") == broken
    [finding] = faults.json(".", "audit", "--code", "target-no-inbox", code=1)["findings"]
    for end in ("caller", "no-inbox"):
        select(page, end)
        show_all(page)
        fix = page.locator('#side [data-code="target-no-inbox"] .fix')
        expect(fix).to_contain_text(finding["hint"].replace("`", ""))


def test_the_keyboard_is_enough(company, exported):
    page = exported(company)
    page.keyboard.press("/")
    page.keyboard.type("finance")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#side h2:focus")).to_have_text("ledger")
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#side h2:focus")).to_have_text("billing")
    page.keyboard.press("Escape")
    expect(page.locator('[data-repo="billing"]')).to_be_focused()
    page.keyboard.press("Escape")

    page.locator("#map").focus()
    start = box(page, "hub").bounding_box()
    page.keyboard.press("ArrowRight")
    assert box(page, "hub").bounding_box()["x"] < start["x"]
    page.keyboard.press("+")
    assert box(page, "hub").bounding_box()["width"] > start["width"]
    page.keyboard.press("0")
    assert box(page, "hub").bounding_box() == start
    page.keyboard.press("t")
    expect(page.locator("body")).to_have_css("background-color", "rgb(11, 13, 18)")
    page.keyboard.press("4")
    expect(page.locator("#tabs [aria-current]")).to_contain_text("Findings")


def test_dragging_pans_and_pinching_zooms_around_the_fingers(company, exported):
    page = exported(company)
    start = box(page, "ledger").bounding_box()
    page.mouse.move(start["x"] + 10, start["y"] + 10)
    page.mouse.down()
    page.mouse.move(start["x"] + 70, start["y"] + 10, steps=3)
    page.mouse.up()
    start["x"] += 60
    assert box(page, "ledger").bounding_box() == start
    assert boxes(page, ".selected") == []

    touch = page.context.new_cdp_session(page)
    x, y = start["x"], start["y"]
    for type, reach in [("touchStart", 40), *(("touchMove", r) for r in range(45, 65, 5))]:
        points = [{"x": x + side * reach, "y": y, "id": side + 1} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": type, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    zoomed = {"x": x, "y": y, "width": 1.5 * start["width"], "height": 1.5 * start["height"]}
    assert box(page, "ledger").bounding_box() == pytest.approx(zoomed, abs=3)


def resize(page, size):
    before = page.locator("#scene").get_attribute("style")
    page.set_viewport_size(size)
    expect(page.locator("#scene")).not_to_have_attribute("style", before)


@pytest.mark.parametrize("count", [5, 60])
def test_a_tree_fits_with_every_name_and_refits_on_a_phone(tree, exported, count):
    page = exported(plant(tree, count, 5))
    for size in (PHONE, DESKTOP):
        resize(page, size)
        assert layout_problems(page) == []
        assert page.locator(".box .name:visible").count() == count
    assert_shows_impact(page, tree, "r2")


def test_a_thousand_repos_in_one_workspace_are_usable(tmp_path, exported):
    page = exported(plant(Sandbox(tmp_path / "large"), 1000, 1))
    for size in (PHONE, DESKTOP):
        resize(page, size)
        assert layout_problems(page) == []
        assert page.locator(".frame p:visible").count() == 20
    assert values(page, ".tile", "data-count") == ["1000"]
    page.locator("#tiles").click(position={"x": 4, "y": 4}, force=True)
    expect(page.locator("#side h2")).to_have_text("r0")
    assert values(page, ".tile.dependent", "data-count") == ["999"]
    page.keyboard.press("Escape")
    page.get_by_text("r950 – r999").click()
    expect(box(page, "r975").locator(".name")).to_be_in_viewport()

    page.get_by_label("Owner").select_option("@acme/team-7")
    assert layout_problems(page) == []
    assert page.locator(".box .name:visible").count() == 25
    page.keyboard.press("Escape")
    page.get_by_label("Search").fill("r123")
    expect(box(page, "r123").locator(".name")).to_be_in_viewport()
    page.keyboard.press("Enter")
    expect(page.locator(".pin").first).to_have_text("r123")
    expect(page.locator(".pin").first).to_be_in_viewport()
    page.get_by_role("link", name="Direct", exact=True).click()
    expect(box(page, "r123").locator(".name")).to_be_visible()
    users = [name for name, needs in providers(1000).items() if "r123" in needs]
    assert boxes(page) == sorted(["r123", *users, *providers(1000)["r123"]])


def test_a_filtered_export_says_so_and_opens_at_the_focus(company, exported):
    page = exported(company, "--focus", "billing", "--view", "dependencies")
    expect(page.locator("#side h2")).to_have_text("billing")
    assert boxes(page) == ["billing", "ledger", "storefront", "stripe"]
    expect(page.locator("header")).to_contain_text("company")
    expect(page.locator("#scope")).to_contain_text("focus billing")
    expect(page.locator("#freshness")).to_contain_text("Exported")
    assert "design-kit/" not in page.content()


def test_names_stay_text_and_titles_fit_their_frames(tree, exported):
    plant_odd_names(tree)
    tree.repo("long", owners=["@acme/" + "very-long-name-" * 20])
    page = exported(tree, "--group-by", "owner")
    assert set(ODD_NAMES) < set(page.locator(".frame .cut").all_text_contents())
    assert layout_problems(page) == []
    select(page, "caller")
    assert {*ODD_NAMES, "bell\\x07\\x1b[2J\uffff"} == set(listed(page, "dependencies"))
    for name in ODD_NAMES:
        select(page, name)
    assert page.locator("img").count() == 0


def test_an_empty_tree_says_what_to_do(tree, exported):
    expect(exported(tree).locator("#map-empty")).to_contain_text("wsctl setup")


def test_a_filter_keeps_broken_routes_and_either_end_breaks_a_dependency(tree, exported):
    tree.repo("app", consumes=["ghost", "closed", "lib"], owners=["@web"])
    tree.repo("closed", accept=["nobody"])
    tree.repo("lib", provides=["app", "picky"])
    tree.repo("picky", consumes=["lib"], accept=["nobody"])
    page = exported(tree)
    broken = {("app", "ghost"), ("app", "closed")}
    assert lines(page, ".broken") == broken | {("picky", "lib")}
    page.get_by_label("Owner").select_option("@web")
    for shown in (lambda: page, lambda: exported(tree, "--owner", "web")):
        expect(shown().locator("#count")).to_contain_text("1 repo")
        assert lines(page) == lines(page, ".broken") == broken


def test_long_names_differ_and_are_whole_in_a_frame_and_a_phone_shows_details(tree, exported):
    start = "acme-platform-internal-payments-gateway"
    names = [f"{start}-{part}-adapter-{n}" for part in ("europe", "america") for n in range(6)]
    for name in [*names, *(f"r{number}" for number in range(30))]:
        tree.repo(name, workspace="long" if name in names else "short")
    page = exported(tree, at="#group=workspace")
    is_cut = "all => all.filter((name) => name.scrollWidth > name.clientWidth).length"
    labels = page.locator(".box .name").all_text_contents()
    assert len(set(labels)) == len(labels) == 42
    assert set(names).isdisjoint(labels)
    assert page.locator(".box .name").evaluate_all(is_cut) == 0
    page.locator('.frame p[title="long"]').click()
    assert set(names) < set(page.locator(".box .name").all_text_contents())
    assert page.locator(".box .name").evaluate_all(is_cut) == 0

    page.keyboard.press("0")
    resize(page, PHONE)
    box(page, "r3").click()
    expect(page.locator("#side .facts")).to_be_in_viewport(ratio=1)
