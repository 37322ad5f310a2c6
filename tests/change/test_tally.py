"""The tally is complete only while every present consumer has signed off the present files."""

import re
import shlex

import pytest

from tests.messages.support import answer, inbox, messages
from tests.support import codes


@pytest.fixture
def lib(tree):
    """`app` and `cli` have both signed off the notice REQ-001."""
    tree.repo("lib", provides=["app", "cli"])
    tree.write("lib/package.json", {"name": "lib"})
    for name in ("app", "cli"):
        tree.repo(name)
    tree.commit("lib")
    tree.git("lib", "switch", "-qc", "work")
    tree.write("lib/index.js", "1")
    messages(tree, "lib", "announce", "-s", "It changed", "--body", "Check it.")
    answer(tree, "app", "lib:REQ-002", "--resolve", "done")
    answer(tree, "cli", "lib:REQ-003", "--resolve", "unaffected")
    return tree


def check(tree, code, id="REQ-001", at="lib"):
    result = messages(tree, at, "tally", id, "--check", code=code)
    assert result["complete"] == (code == 0)
    return result


def states(tree, code, **options):
    return {row["repo"]: row["state"] for row in check(tree, code, **options)["recipients"]}


def update(tree, *more, code=0):
    return messages(tree, "lib", "announce", "--update", "REQ-001", *more, code=code)


def asked(result):
    return {each["repo"]: each["id"] for each in result["recipients"]}


def test_a_commit_keeps_the_answers_and_an_edit_makes_them_stale(lib):
    lib.commit("lib")
    assert states(lib, 0) == {"app": "done", "cli": "unaffected"}
    lib.write("lib/index.js", "2")
    stale = check(lib, 1)
    assert [(row["state"], row["answer"]["resolution"]) for row in stale["recipients"]] == [
        ("stale", "done"),
        ("stale", "unaffected"),
    ]
    assert codes(stale) == ["notice-outdated"]
    lib.write("lib/index.js", "1")
    check(lib, 0)


def test_a_folder_without_git_is_compared_too(tree):
    tree.repo("lib", provides=["app"])
    tree.repo("app")
    messages(tree, "lib", "announce", "-s", "It changed", "--body", "Check it.")
    answer(tree, "app", "lib:REQ-002", "--resolve", "done")
    check(tree, 0)
    tree.write("lib/parse.py", "")
    assert states(tree, 1) == {"app": "stale"}


def test_an_update_asks_the_stale_again_under_the_same_notice(lib):
    assert asked(update(lib)) == {}
    lib.write("lib/more.js", "")
    before = lib.snapshot()
    predicted = update(lib, "--body", "Once more.", "--dry-run")
    assert lib.snapshot() == before
    sent = update(lib, "--body", "Once more.")
    assert predicted == sent | {"dry_run": True}
    assert (sent["id"], asked(sent)) == (
        "lib:REQ-001",
        {"app": "lib:REQ-004", "cli": "lib:REQ-005"},
    )
    shown = messages(lib, "app", "show", "lib:REQ-004")
    assert (shown["body"], shown["group"]) == ("Once more.", "lib:REQ-001")
    assert shown["change"]["files"] == ["index.js", "more.js"]
    assert asked(update(lib)) == {}
    answer(lib, "app", "lib:REQ-004", "--resolve", "done")
    assert states(lib, 1) == {"app": "done", "cli": "waiting"}
    answer(lib, "cli", "lib:REQ-005", "--resolve", "done")
    check(lib, 0)


def test_an_update_replaces_a_request_that_is_still_open(lib):
    assert asked(update(lib, "--to", "APP")) == {"app": "lib:REQ-004"}
    lib.write("lib/index.js", "2")
    assert asked(update(lib, "--to", "app")) == {"app": "lib:REQ-005"}
    open_requests = messages(lib, "app", "check", "--open")["messages"]
    assert [each["id"] for each in open_requests] == ["lib:REQ-005"]
    assert states(lib, 1) == {"app": "waiting", "cli": "stale"}


def test_bad_updates_are_refused_before_anything_is_sent(lib):
    lib.repo("other")
    assert update(lib, "--to", "other", code=4)["error"]["code"] == "repo-unknown"
    assert update(lib, "-s", "New subject", code=2)["error"]["code"] == "usage"
    plain = messages(lib, "lib", "send", "--to", "app", "-s", "Other", "--body", "x")["id"]
    assert messages(lib, "lib", "announce", "--update", plain, code=2)["error"]["code"] == "usage"
    answer(lib, "lib", "REQ-001", "--resolve", "withdrawn")
    assert update(lib, code=3)["error"]["code"] == "request-withdrawn"
    assert len(inbox(lib, "cli")) == 1


@pytest.mark.parametrize("is_adopted", [True, False])
def test_a_later_consumer_holds_the_tally_back_until_the_hints_are_followed(lib, is_adopted):
    lib.write("late/package.json", {"devDependencies": {"lib": "1"}})
    lib.git("late", "init", "-q")
    if is_adopted:
        lib.repo("late")
    result = check(lib, 1)
    assert list(result["recipients"][-1].values())[:4] == ["late", None, "unreachable", None]
    [hint] = [f["hint"] for f in result["findings"] if f["code"] == "consumer-unreachable"]
    *declaring, asking = (shlex.split(line) for line in re.findall("`wsctl (.*?)`", hint))
    for words in declaring:
        lib.json("lib", *words)
    assert states(lib, 1)["late"] == "new"
    answer(lib, "late", asked(lib.json("lib", *asking))["late"], "--resolve", "done")
    check(lib, 0)


def test_a_withdrawn_notice_is_never_complete_and_a_refusal_stays_visible(lib):
    answer(lib, "cli", "lib:REQ-003", "--resolve", "declined")
    answer(lib, "lib", "REQ-001", "--resolve", "withdrawn")
    assert states(lib, 1) == {"app": "done", "cli": "declined"}
    assert "Withdrawn" in lib.run("lib", "messages", "tally", "REQ-001").out


def test_withdrawing_one_request_does_not_sign_it_off(lib):
    update(lib, "--to", "cli")
    answer(lib, "lib", "REQ-004", "--resolve", "withdrawn")
    assert states(lib, 1) == {"app": "done", "cli": "withdrawn"}
    lib.repo("lib", provides=["app"])
    check(lib, 0)


def test_the_id_of_one_request_tallies_the_whole_notice(lib):
    answer(lib, "cli", "lib:REQ-003", "--resolve", "declined")
    assert check(lib, 1, id="REQ-002")["id"] == "lib:REQ-001"
    assert check(lib, 1, id="lib:REQ-002", at=".")["id"] == "lib:REQ-001"


def test_unaffected_answers_only_a_notice(lib):
    id = messages(lib, "lib", "send", "--to", "app", "-s", "Do it", "--body", "x")["id"]
    error = answer(lib, "app", id, "--resolve", "unaffected", code=3)["error"]
    assert error["code"] == "resolution-invalid"
    assert messages(lib, "app", "show", id)["thread"] == []


def test_the_present_files_are_those_of_the_checkout_where_the_tally_runs(lib):
    lib.commit("lib")
    lib.git("lib", "switch", "-q", "main")
    assert set(states(lib, 1).values()) == {"stale"}
    lib.git("lib", "worktree", "add", "-q", "../lib-work", "work")
    check(lib, 0, at="lib-work")
