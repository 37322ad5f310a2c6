"""The Mail and Findings views of an exported page, against the commands' JSON."""

import re
import shutil
from collections import Counter

from playwright.sync_api import expect

from tests.support import Sandbox
from tests.ui.support import ANSWERING, run_offered, send, show_all, stats, values


def plant_mail(tree):
    """Leave one request held, one unread, and one whose answer waits to be collected."""
    tree.repo("a", consumes=["b", "ghost"])
    tree.repo("b")
    held, unread = send(tree, "a", "ghost", "SECRET 1"), send(tree, "a", "b", "SECRET 2")
    answered = send(tree, "a", "b", "SECRET 3", "--priority", "urgent")
    tree.json("b", "messages", "reply", answered, "--resolve", "done", "--body", "The answer.")
    return held, unread, answered


def test_mail_has_the_counts_of_status(tree, exported):
    held, unread, answered = plant_mail(tree)
    page = exported(tree, "--mail", at="#view=mail")
    status = tree.json(".", "status", "--all")

    def total(direction, key):
        return sum(counts[key] for counts in status[direction].values())

    assert stats(page) == {
        "Unread": total("inbound", "unread"),
        "Open": total("inbound", "open"),
        "Awaiting": total("awaiting", "open"),
        "Held": total("awaiting", "held"),
    }
    assert page.locator("#summary a").all_text_contents()[-2:] == ["1 held", "2 unread"]
    assert values(page, "a.thread", "data-thread") == [held, unread, answered]
    assert page.locator(".thread .state").all_text_contents() == ["held", "unread", "done"]
    assert values(page, ".stuck", "data-thread") == [held]
    expect(page.locator("a.thread").last).to_contain_text(
        "SECRET 3a:REQ-003 · 1 reply · unread in aa → burgent"
    )
    page.locator(".stuck").click()
    expect(page.locator("#side")).to_contain_text("no repo in the tree is called 'ghost'")
    expect(page.locator("#side .facts")).to_contain_text("Waits foranot delivered")


def test_mail_that_is_held_for_a_repo_of_the_tree_is_listed_as_held(tree, exported):
    tree.repo("a", consumes=["b"])
    tree.write("b/.prd_plugin/services.json", {"repository": {"id": "b"}})  # It has no inbox.
    held = send(tree, "a", "b")
    page = exported(tree, at="#view=mail")
    assert stats(page)["Held"] == 1
    assert values(page, "a.thread", "data-thread") == values(page, ".stuck", "data-thread")
    assert values(page, ".stuck", "data-thread") == [held]


def test_an_export_has_subjects_only_with_mail_and_never_bodies(tree):
    plant_mail(tree)
    tree.repo("b", provides=["a"])
    notice = tree.json("b", "messages", "announce", "-s", "SECRET 4", "--body", "The text of it.")
    [recipient] = tree.json("b", "messages", "tally", notice["id"])["recipients"]
    tree.json("a", "messages", "reply", recipient["id"], "--body", "The answer.")
    export = "graph", "export", "--format", "html"
    plain, with_mail = tree.run("a", *export).out, tree.run("a", *export, "--mail").out
    assert "SECRET" not in plain
    assert all(f"SECRET {number}" in with_mail for number in (1, 2, 3, 4))
    assert "The text of" not in with_mail
    assert "The answer." not in with_mail
    assert tree.json(".", "graph", "export", "--mail", code=2)["error"]["code"] == "usage"


def test_findings_are_those_of_the_audit(faults, exported):
    page = exported(faults, at="#view=findings")
    audit = faults.json(".", "audit", code=1)
    del audit["summary"]["repos"]
    assert {name.lower(): number for name, number in stats(page).items()} == audit["summary"]
    for grouping in ("By code", "By repo"):
        page.get_by_role("link", name=grouping).click()
        expect(page.locator(".switch [aria-current]")).to_have_text(grouping)
        show_all(page)
        shown = values(page, ".finding", "data-code")
        assert Counter(shown) == Counter(finding["code"] for finding in audit["findings"])
        assert page.locator(".finding .fix").count() == len(shown)
    page.get_by_label("Search").fill("mutual-required")
    assert values(page, ".finding", "data-code") == ["mutual-required"]
    assert stats(page) == {"Errors": 1, "Warnings": 0, "Infos": 0}
    expect(page.locator("#tabs [aria-current]")).to_have_text("Findings1")
    for key in ("ArrowDown", "Tab", "ArrowUp", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator(".finding")).to_be_focused()


def test_a_held_reply_counts_as_held(pair, exported):
    id = send(pair, "a", "b")
    pair.json("b", "messages", "show", id)
    shutil.move(pair / "b", pair.root.parent / "away")
    assert pair.json("a", "messages", "reply", id, "--body", "Well?")["outcome"] == "held"
    counts = pair.json(".", "status", "--all")["awaiting"]
    assert (counts["b"]["open"], counts["b"]["held"]) == (1, 1)
    page = exported(pair, at="#view=mail")
    assert (stats(page)["Held"], values(page, ".stuck", "data-thread")) == (1, [id])


def test_filters_take_the_names_that_commands_take_and_totals_follow(company, exported):
    asked = send(company, "shop/storefront", "billing")
    send(company, "finance/billing", "ledger")
    page = exported(company, at="#view=mail")
    assert stats(page)["Open"] == 2
    for filter in ("owner=ACME/Web", "repo=WEBSHOP", "q=webshop", "q=@acme/web", "workspace=Shop"):
        page.evaluate("filter => (location.hash = `view=mail&${filter}`)", filter)
        expect(page.locator("#tabs [aria-current]")).to_have_text("Mail1")
        assert values(page, "a.thread", "data-thread") == [asked], filter
        assert stats(page) == {"Unread": 1, "Open": 1, "Awaiting": 1, "Held": 0}
        page.evaluate("location.hash = 'view=mail'")
        expect(page.locator("#tabs [aria-current]")).to_have_text("Mail2")
    page.evaluate("location.hash = 'repo=WebShop&owner=acme/web'")
    expect(page.locator("#side h2")).to_have_text("storefront")
    expect(page.get_by_label("Owner")).to_have_value("@acme/web")


def test_each_complete_command_of_a_finding_works_from_the_root_and_mends_it(faults, exported):
    page = exported(faults, at="#view=findings")
    show_all(page)
    offers = page.locator(".finding .suggested:first-of-type").evaluate_all(
        "all => all.map((each) => [each.closest('.finding').dataset.code, each.textContent])"
    )
    complete = {
        (code, line) for code, line in offers if not re.search(" [A-Z]{2,}| explain ", line)
    }
    assert len(complete) > 10

    def findings(tree, code):
        found = tree.run(".", "audit", "--code", code, "--json").json["findings"]
        return {(each["repo"], each["message"].replace(str(tree.root), "")) for each in found}

    unmoved = []
    for number, (code, line) in enumerate(sorted(complete)):
        copy = Sandbox(shutil.copytree(faults.root, faults.root.parent / f"copy-{number}/faults"))
        before = findings(copy, code)
        outcome = run_offered(copy, line, agent=ANSWERING)
        if outcome.code not in (0, 1) or before <= findings(copy, code):
            unmoved.append((code, line, outcome.code, outcome.err))
    assert unmoved == []
