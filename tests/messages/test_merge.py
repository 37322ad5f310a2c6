"""Branches merge cleanly with the driver, and `--fix` repairs what a text merge leaves."""

import json

import pytest

from tests.messages.support import answer, clone_again, git_status, messages, records, send
from tests.support import codes

FILE = "b/.prd_plugin/state/requests.json"


def threads(tree):
    return {
        record["subject"]: (record["status"], [message["body"] for message in record["thread"]])
        for record in records(tree, "b")
    }


@pytest.fixture
def diverged(committed):
    """On `feature`, b answers a's request. On `main`, it imports c's."""
    tree = committed
    tree.repo("c", consumes=["b"])
    send(tree, subject="from a")
    messages(tree, "b", "import", "a:REQ-001")
    tree.commit("b")
    tree.git("b", "checkout", "-qb", "feature")
    answer(tree, "b", "a:REQ-001", "--resolve", "done")
    tree.commit("b")
    tree.git("b", "checkout", "-q", "main")
    before = (tree / FILE).read_text()
    send(tree, "c", subject="from c")
    messages(tree, "b", "import", "c:REQ-001")
    # Without the reply that the import's sync recorded, as 1.0 would have left the file.
    tree.write(FILE, {"requests": json.loads(before)["requests"] + records(tree, "b")[1:]})
    tree.commit("b")
    return tree


MERGED = {"from a": ("closed", ["an answer"]), "from c": ("open", [])}


@pytest.mark.parametrize("register", [["init"], ["audit", "transport", "--fix"]])
@pytest.mark.parametrize("how", ["merge", "rebase"])
def test_the_driver_merges_and_no_tracked_file_registers_it(diverged, register, how):
    assert "merge-driver-missing" in codes(diverged.json("b", "audit", "transport", "--strict"))
    diverged.json("b", *register)
    assert git_status(diverged, "b") == ""
    findings = diverged.json("b", "audit", "transport")["findings"]
    assert ("merge-driver-missing", "b") not in [(f["code"], f["repo"]) for f in findings]
    diverged.git("b", how, "feature")
    assert (threads(diverged), git_status(diverged, "b")) == (MERGED, "")


@pytest.mark.parametrize("program", ["/no/such/wsctl", "true"])
def test_a_driver_that_cannot_run_or_has_no_result_leaves_both_sides(diverged, program):
    diverged.json("b", "init")
    script = diverged.git("b", "config", "merge.wsctl.driver").partition(" requests merge ")[2]
    diverged.git("b", "config", "merge.wsctl.driver", f"if {program} requests merge {script}")
    diverged.git("b", "merge", "feature", check=False)
    text = (diverged / FILE).read_text()
    assert all(part in text for part in ("<<<<<<<", "an answer", "from c"))
    assert git_status(diverged, "b") == "UU .prd_plugin/state/requests.json\n"
    fixed = diverged.json("b", "audit", "transport", "--fix")["fixed"]
    assert ("merge-driver-missing", "b") in [(f["code"], f["repo"]) for f in fixed]
    assert threads(diverged) == MERGED


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("markers_only", [False, True])
def test_fix_puts_each_answer_under_its_own_request(diverged, style, markers_only):
    diverged.git("b", "-c", f"merge.conflictStyle={style}", "merge", "feature", check=False)
    if markers_only:
        diverged.commit("b")
    assert "audit transport --fix" in answer(diverged, code=3)["error"]["hint"]
    before = diverged.snapshot()
    assert diverged.json(".", "audit", "transport", "--dry-run", code=1)["fixed"]
    assert diverged.snapshot() == before
    diverged.json(".", "audit", "transport", "--fix")
    assert threads(diverged) == MERGED
    messages(diverged, ".", "sync", "--all")
    assert messages(diverged, "c", "show", "REQ-001")["thread"] == []


def test_fix_refuses_marker_text_that_no_package_confirms(diverged):
    diverged.git("b", "merge", "feature", check=False)
    diverged.commit("b")
    clone_again(diverged, "b")
    before = (diverged / FILE).read_bytes()
    assert "edit-skipped" in codes(diverged.run(".", "audit", "--fix", "--json").json)
    assert (diverged / FILE).read_bytes() == before


def test_fix_merges_a_large_conflict_in_a_linked_worktree(committed):
    committed.git("b", "worktree", "add", "-q", "../../other")
    for at in ("b", "../other"):
        big = [{"id": f"{at}-{number}", "body": "x" * 2**20} for number in range(3)]
        committed.write(f"{at}/.prd_plugin/state/requests.json", {"requests": big})
        committed.commit(at)
    committed.git("../other", "merge", "main", check=False)
    committed.json("../other", "audit", "transport", "--fix")
    assert (len(records(committed, "../other")), len(records(committed, "b"))) == (6, 3)


@pytest.mark.parametrize("has_packages", [True, False])
def test_a_misfiled_answer_is_never_sent_and_fix_moves_it(diverged, has_packages):
    messages(diverged, ".", "sync", "--all")
    first, second = records(diverged, "b")
    outcome = {key: first[key] for key in ("thread", "resolution", "status")}
    reopened = {"thread": [], "resolution": None, "status": "open"}
    diverged.write(FILE, {"requests": [first | reopened, second | outcome]})
    diverged.commit("b")
    if not has_packages:
        clone_again(diverged, "b")
    messages(diverged, ".", "sync", "--all")
    assert messages(diverged, "c", "sent")["requests"][0]["resolution"] is None
    assert "message-misfiled" in codes(diverged.json("b", "status"))
    diverged.json(".", "audit", "transport", "--fix")
    assert threads(diverged) == MERGED


def ours(number, **fields):
    return {"id": f"REQ-{number}", "uid": f"{number:020}", "filed_by": "wsctl"} | fields


def merge(tree, *versions, code=0):
    for name, version in zip(("base", "ours", "theirs"), versions, strict=True):
        tree.write(name, version)
    result = tree.json(".", "requests", "merge", "base", "ours", "theirs", code=code)
    return result["error"] if code else (tree / "ours").read_bytes().decode()


ONE, TWO = ({"uid": uid, "created_at": f"2026-01-0{uid}"} for uid in "12")


@pytest.mark.parametrize(
    ("base", "left", "right", "expected"),
    [
        ("", [ours(1)], [ours(2)], [ours(1), ours(2)]),
        ([ours(1), ours(2)], [ours(2)], [ours(1), ours(2, x=1)], [ours(2, x=1)]),
        ([ours(1)], [], [ours(1, x=1)], [ours(1, x=1)]),
        ([ours(1)], [ours(1, thread=[TWO])], [ours(1, thread=[ONE])], [ours(1, thread=[ONE, TWO])]),
        ("", [ours(1, status="wip")], [ours(1, status="closed")], [ours(1, status="closed")]),
        ([], [{"id": 1, "x": 1}], [{"id": 1, "x": 2}], [{"id": 1, "x": 1}, {"id": 1, "x": 2}]),
        ([], [{"id": 1}], [{"id": 1}], [{"id": 1}]),
        (
            {"v": 1, "requests": []},
            {"v": 1, "requests": [ours(1)]},
            {"v": 2, "requests": [ours(2)]},
            {"v": 2, "requests": [ours(1), ours(2)]},
        ),
    ],
)
def test_three_way_merges(tree, base, left, right, expected):
    assert json.loads(merge(tree, base, left, right)) == expected


def test_another_tools_records_are_merged_byte_for_byte(tree):
    old, new, added = '{"id":"A", "n":1.50}', '{"id":"A", "n":1e3}', '{"id":"B","t":"\\u00e9\\/"}'
    merged = merge(tree, f"[{old}]", f"\ufeff[\r\n{old},\r\n{added}]", f"[{new}]")
    assert (new in merged, added in merged, old in merged) == (True, True, False)
    assert merged.startswith("\ufeff[\r\n")


@pytest.mark.parametrize(
    ("base", "left", "right"),
    [
        ([], [ours(1)], "{"),
        ([], [ours(1)], ""),
        ("<<<<<<< x", [], []),
        ([{"id": 1}], [{"id": 1, "x": 1}], [{"id": 1, "x": 2}]),
        ([ours(1)], [ours(1, subject="x")], [ours(1, subject="y")]),
    ],
)
def test_what_cannot_be_merged_without_loss_is_refused(tree, base, left, right):
    assert merge(tree, base, left, right, code=3)["code"] == "merge-conflict"
    assert json.loads((tree / "ours").read_text()) == left


def test_a_driver_that_could_not_be_registered_is_not_reported_as_fixed(committed):
    committed.write("a/.git/config.lock", "")
    result = committed.json(".", "audit", "transport", "--fix")
    assert [fixed["repo"] for fixed in result["fixed"]] == ["b"]
