"""Mail survives what git cleans, rewinds and switches, and git's view survives wsctl."""

import json
import shutil

import pytest

from tests.messages.support import (
    RECORDS,
    answer,
    clone_again,
    file_locally,
    git_status,
    inbox,
    journal,
    listed,
    messages,
    records,
    send,
    sent_status,
)
from tests.support import allow_writing_only_in, as_ordinary_user, codes


def status_codes(tree, at):
    return codes(tree.json(at, "status"))


def test_mail_stays_out_of_git_and_reading_changes_no_tracked_file(committed):
    send(committed)
    messages(committed, "b", "show", "REQ-001")
    answer(committed)
    assert git_status(committed, "b") == ""
    assert git_status(committed, "a") == "?? .prd_plugin/state/\n"
    assert str(committed.root) not in (committed / RECORDS).read_text()


def test_a_clean_of_both_repos_loses_no_mail_and_no_read_state(committed):
    for _ in range(4):
        send(committed)
    messages(committed, "b", "show", "REQ-001")
    answer(committed, "b", "REQ-002", "--resolve", "done")
    messages(committed, "b", "status", "REQ-003", "--set", "archived")
    messages(committed, "a", "show", "REQ-002")
    views = (
        lambda: [inbox(committed, at, "--archived") for at in "ab"],
        lambda: sent_status(committed),
    )
    before = [view() for view in views]
    counts = committed.json(".", "status", "--all")["repos"]
    for at in "ab":
        committed.git(at, "clean", "-fdx")
    untouched = committed.snapshot()
    assert committed.json(".", "status", "--all")["repos"] == counts
    assert messages(committed, "b", "search", "subject")["total"] == 4
    assert committed.snapshot() == untouched
    assert messages(committed, "a", "sync")["delivered"] == 0
    assert [view() for view in views] == before


def test_a_held_request_that_was_never_committed_survives_a_clean_and_a_move(committed):
    committed.repo("a", consumes=["b", "c"])
    committed.commit("a")
    send(committed, "a", "c")
    committed.git("a", "clean", "-fdx")
    shutil.move(committed / "a", committed / "moved")
    committed.repo("c")
    assert sent_status(committed, "moved") == [("delivered", None)]
    assert inbox(committed, "c") == [("a:REQ-001", "unread")]


def test_a_copy_that_is_delivered_again_after_a_clean_is_not_unread_again(committed):
    send(committed)
    [file] = (committed / "b/.prd_plugin/inbox/a/incoming").iterdir()
    content = file.read_bytes()
    messages(committed, "b", "show", "REQ-001")
    committed.git("b", "clean", "-fdx")
    committed.write(file, content)
    assert inbox(committed, "b") == [("a:REQ-001", "read")]
    messages(committed, "b", "status", "REQ-001", "--set", "unread")
    committed.git("b", "clean", "-fdx")
    assert inbox(committed, "b") == [("a:REQ-001", "unread")]


def test_a_third_party_package_survives_a_clean_but_not_its_own_tools_delete(committed):
    file = committed.write("b/.prd_plugin/inbox/a/incoming/x.json", {"id": "REQ-9", "title": "t"})
    messages(committed, "b", "show", "REQ-9")
    committed.git("b", "clean", "-fdx")
    assert inbox(committed, "b") == [("a:REQ-9", "read")]
    file.unlink()
    assert inbox(committed, "b") == []


def test_each_repo_of_a_monorepo_has_its_own_journal(tree):
    tree.repo("mono/a", consumes=["b"])
    tree.repo("mono/libs/b")
    tree.commit("mono")
    send(tree, "mono/a")
    assert inbox(tree, "mono/libs/b") == [("a:REQ-001", "unread")]
    tree.git("mono", "clean", "-fdx")
    assert (inbox(tree, "mono/a"), len(inbox(tree, "mono/libs/b"))) == ([], 1)


def test_a_new_repo_at_an_old_path_of_a_monorepo_gets_none_of_the_old_ones_mail(tree):
    tree.repo("a", consumes=["old", "new"])
    tree.repo("mono/api", "old")
    tree.commit("mono")
    send(tree, "a", "old")
    messages(tree, "mono/api", "import", "a:REQ-001")
    tree.git("mono", "mv", "api", "legacy")
    tree.repo("mono/api", "new")
    tree.commit("mono")
    send(tree, "a", "new")
    messages(tree, "mono/api", "import", "a:REQ-002")
    for _ in range(2):
        assert inbox(tree, "mono/api") == [("a:REQ-002", "actioned")]
        assert inbox(tree, "mono/legacy") == [("a:REQ-001", "actioned")]
        tree.git("mono", "clean", "-fdx")


def test_a_repo_of_a_monorepo_keeps_its_journal_when_its_id_changes(tree):
    tree.repo("mono/api", "old")
    tree.commit("mono")
    file_locally(tree, "mono/api", "only in the journal")
    (tree / "mono/api/.prd_plugin/state/requests.json").unlink()
    tree.repo("mono/api", "new")
    tree.commit("mono")
    inbox(tree, "mono/api")
    tree.git("mono", "clean", "-fdx")
    assert listed(tree, "mono/api") == [("REQ-001", "only in the journal")]


def test_a_file_in_place_of_the_journal_is_unwritable_and_not_damaged(committed):
    committed.write("a/.git/wsctl-journal", "")
    send(committed)
    found = codes(committed.json("a", "status"))
    assert [code for code in found if code.startswith("journal")] == ["journal-unwritable"]


AUTOMATIC = [
    ("hook", "session-start"),
    ("hook", "prompt"),
    ("status",),
    ("messages", "search", "x"),
    ("messages", "check", "--all"),
    ("audit",),
    ("requests", "list"),
]


@pytest.mark.parametrize("untrack", [None, ".prd_plugin/inbox/.gitignore"])
def test_what_runs_by_itself_never_changes_git_status(committed, untrack):
    send(committed)
    if untrack:
        committed.git("a", "rm", "-q", untrack)
    committed.commit("a")
    answer(committed, "b", "REQ-001", "--resolve", "done")
    for command in AUTOMATIC:
        committed.run("a", *command, stdin="{}")
        assert git_status(committed, "a") == "", command
    [row] = committed.json("a", "requests", "list")["requests"]
    assert (row["resolution"], row["status"]) == ("done", "open")
    messages(committed, "a", "check")
    assert git_status(committed, "a") == " M .prd_plugin/state/requests.json\n"


def test_one_branchs_request_does_not_leak_into_anothers_file(committed):
    committed.repo("a", consumes=["b", "c"])
    committed.commit("a")
    committed.git("a", "checkout", "-qb", "feature")
    send(committed, "a", "c")
    committed.commit("a")
    committed.git("a", "checkout", "-q", "main")
    committed.repo("c")
    for command in (["check"], ["sent"], ["show", "REQ-001"], ["sync"]):
        messages(committed, "a", *command)
    assert (git_status(committed, "a"), len(inbox(committed, "c"))) == ("", 1)


def test_an_import_on_a_second_branch_reuses_its_number_and_no_number_is_issued_twice(committed):
    send(committed)
    committed.git("b", "checkout", "-qb", "feature")
    messages(committed, "b", "import", "a:REQ-001")
    [first] = records(committed, "b")
    committed.commit("b")
    committed.git("b", "checkout", "-q", "main")
    assert file_locally(committed, "b", "local") == "b:REQ-002"
    assert messages(committed, "b", "import", "a:REQ-001")["request_id"] == "REQ-001"
    assert records(committed, "b")[1] == first


def test_numbers_on_other_branches_count_before_there_is_a_journal(committed):
    committed.git("a", "checkout", "-qb", "feature")
    committed.write(RECORDS, [{"id": "REQ-041"}])
    committed.commit("a")
    committed.git("a", "checkout", "-q", "main")
    assert send(committed)["id"] == "a:REQ-042"


def test_a_local_record_outlives_its_branch_and_can_still_be_closed(committed):
    file_locally(committed, "a", "todo")
    messages(committed, "a", "reply", "REQ-001", "--body", "a remark")
    committed.git("a", "clean", "-fdx")
    assert listed(committed, "a", "--open") == [("REQ-001", "todo")]
    assert messages(committed, "a", "show", "REQ-001")["thread"][0]["body"] == "a remark"
    assert git_status(committed, "a") == ""
    committed.json("a", "requests", "close", "REQ-001")
    committed.git("a", "clean", "-fdx")
    assert (listed(committed, "a", "--open"), len(listed(committed, "a"))) == ([], 1)


def test_a_number_from_another_clone_gets_a_suffix_even_if_it_is_older(committed):
    file_locally(committed, "a", "ours")
    [ours] = records(committed, "a")
    theirs = ours | {"uid": "e" * 20, "subject": "theirs", "created_at": "2001-01-01T00:00:00Z"}
    for content in ([theirs, ours], [theirs]):
        committed.write(RECORDS, content)
        assert sorted(listed(committed, "a")) == [("REQ-001", "ours"), ("REQ-001@eeeeee", "theirs")]
        assert messages(committed, "a", "show", "a:REQ-001")["subject"] == "ours"
    shutil.rmtree(journal(committed, "a"))
    committed.write(RECORDS, [ours, theirs])
    assert messages(committed, "a", "show", "a:REQ-001")["subject"] == "theirs"


def test_two_clones_requests_with_one_number_both_survive(committed):
    send(committed, subject="first")
    clone_again(committed, "a")
    second = send(committed, subject="second")["id"]
    assert second.startswith("a:REQ-001@")
    assert "(a:REQ-001)" not in committed.run("b", "hook", "prompt", stdin="{}").out
    assert [id for id, _ in inbox(committed, "b")] == [second, "a:REQ-001"]
    for id, subject in [("a:REQ-001", "first"), (second, "second")]:
        assert messages(committed, "b", "import", id)["outcome"] == "imported"
        assert records(committed, "b")[-1]["subject"] == subject
    uid = records(committed, "b")[-1]["uid"]
    for id in (second, f"a:@{uid}"):
        assert [messages(committed, at, "show", id)["subject"] for at in "ab"] == ["second"] * 2


def test_a_fresh_clone_of_the_target_gets_only_what_it_had_not_accepted(committed):
    for _ in range(4):
        send(committed)
    messages(committed, "b", "show", "REQ-001")
    answer(committed, "b", "REQ-002", "--resolve", "done")
    messages(committed, "b", "status", "REQ-003", "--set", "archived")
    messages(committed, "b", "import", "a:REQ-004")
    messages(committed, "a", "sync")
    clone_again(committed, "b")
    assert [messages(committed, "a", "sync")["delivered"] for _ in range(2)] == [1, 0]
    assert inbox(committed, "b") == [("a:REQ-001", "unread")]
    [vanished] = [f for f in committed.json("a", "status")["findings"] if "vanished" in f["code"]]
    assert "`wsctl messages resend a:REQ-002`" in vanished["hint"]
    assert messages(committed, "a", "resend", "REQ-004")["outcome"] == "delivered"
    assert messages(committed, "a", "resend", "REQ-004")["outcome"] == "nothing-missing"
    assert ("a:REQ-004", "unread") in inbox(committed, "b")


def test_status_says_that_an_unread_request_has_gone_from_its_target(committed):
    send(committed)
    committed.git("b", "clean", "-fdx")
    [finding] = committed.json("a", "status")["findings"]
    assert "gone from the inbox of b" in finding["message"]
    assert inbox(committed, "b") == [("a:REQ-001", "unread")]


def test_a_record_from_another_clone_is_sent_only_on_request(committed):
    send(committed)
    messages(committed, "a", "sync")
    [ours] = records(committed, "a")
    committed.write(RECORDS, [ours, ours | {"id": "REQ-002", "uid": "e" * 20}])
    messages(committed, "a", "sync")
    assert len(inbox(committed, "b")) == 1
    assert "record-without-package" in status_codes(committed, "a")
    assert messages(committed, "a", "resend", "REQ-002")["count"] == 1
    assert len(inbox(committed, "b")) == 2
    assert "record-without-package" not in status_codes(committed, "a")


def test_without_a_journal_the_records_stand_in_for_the_packages(committed):
    committed.repo("a", consumes=["b", "c"])
    send(committed)
    send(committed, "a", "c")
    answer(committed, "a", "REQ-002")
    messages(committed, "b", "import", "REQ-001")
    answer(committed, "b", "REQ-001", "--resolve", "done")
    for at in "ab":
        committed.commit(at)
        clone_again(committed, at)
    committed.repo("c")
    messages(committed, "b", "sync")
    assert sent_status(committed) == [("delivered", None), ("actioned", "done")]
    assert inbox(committed, "c") == [("a:MSG-001", "unread"), ("a:REQ-002", "unread")]


@pytest.mark.parametrize(("resolve", "state"), [([], "unread"), (["--resolve", "done"], "read")])
def test_a_recorded_reply_whose_state_is_lost_is_unread_only_if_it_awaits_us(
    committed, resolve, state
):
    send(committed)
    answer(committed, "b", "REQ-001", *resolve)
    messages(committed, "a", "sync")
    committed.commit("a")
    clone_again(committed, "a")
    assert inbox(committed, "a") == [("b:MSG-001", state)]


def test_a_withdrawn_request_that_had_left_is_not_held_in_a_fresh_clone(committed):
    send(committed)
    answer(committed, "a", "REQ-001", "--resolve", "withdrawn")
    committed.commit("a")
    clone_again(committed, "a")
    assert sent_status(committed) == [("delivered", "withdrawn")]


def test_an_answer_and_a_key_find_a_sender_that_has_lost_every_trace(committed):
    send(committed)
    send(committed, "a", "b", "--key", "k")
    clone_again(committed, "a")
    answer(committed, "b", "REQ-001", "--resolve", "done")
    assert messages(committed, "a", "show", "b:MSG-001")["subject"] == "subject"
    assert send(committed, "a", "b", "--key", "k")["id"] == "a:REQ-002"
    assert len(inbox(committed, "b")) == 2


@pytest.mark.parametrize("loss", [["stash", "-u"], ["clean", "-fdx"]])
def test_after_a_rewind_a_key_is_not_doubled_and_numbers_go_on(committed, loss):
    send(committed, "a", "b", "--key", "k")
    committed.git("a", *loss)
    assert send(committed, "a", "b", "--key", "k")["repeated"]
    assert send(committed)["id"] == "a:REQ-002"


@pytest.mark.parametrize("garbage", [b"", b"\0\xff{"])
def test_a_damaged_journal_is_a_finding_and_loses_nothing_that_either_end_has(committed, garbage):
    send(committed)
    file_locally(committed, "b", "todo")
    messages(committed, "b", "sync")
    committed.commit("b")
    for file in journal(committed, "b").rglob("*.*"):
        file.write_bytes(garbage)
    committed.git("b", "clean", "-fdx")
    assert "journal-damaged" in codes(messages(committed, "b", "sync"))
    messages(committed, "a", "sync")
    assert inbox(committed, "b") == [("a:REQ-001", "unread")]
    assert file_locally(committed, "b", "next") == "b:REQ-002"
    assert len(json.loads((journal(committed, "b") / "records.json").read_text())["requests"]) == 2


def test_a_read_only_git_folder_is_a_finding_and_the_next_command_catches_up(open_tree):
    tree = open_tree
    tree.repo("a", consumes=["b"])
    tree.repo("b")
    tree.commit("b")
    send(tree)
    allow_writing_only_in(tree, "b/.prd_plugin")
    shown = as_ordinary_user(lambda: messages(tree, "b", "show", "REQ-001"))
    assert codes(shown) == []
    assert as_ordinary_user(lambda: status_codes(tree, "b")) == ["journal-unwritable"]
    allow_writing_only_in(tree, ".")
    assert codes(messages(tree, "b", "sync")) == []
    shutil.rmtree(tree / "b/.prd_plugin/inbox/a")
    assert inbox(tree, "b") == [("a:REQ-001", "read")]


@pytest.mark.parametrize(
    ("command", "found"),
    [
        (["send", "--to", "b", "-s", "delivered"], []),
        (["send", "--to", "away", "-s", "held"], ["journal-unwritable"]),
        (["send", "--to", "b", "--to", "away", "-s", "group"], ["journal-unwritable"]),
        (["send", "--scope", "local", "-s", "local"], ["journal-unwritable"]),
        (["reply", "c:REQ-001"], ["journal-unwritable"]),
    ],
)
def test_mail_with_no_second_copy_is_reported(committed, command, found):
    committed.repo("a", consumes=["b", "away"])
    committed.repo("away", inbox=False)
    committed.repo("c", consumes=["a"])
    send(committed, "c", "a")
    committed.write("a/.git/wsctl-journal", "")
    result = messages(committed, "a", *command, "--body", "text")
    assert [code for code in codes(result) if code.startswith("journal")] == found


def test_any_later_command_gives_held_mail_its_second_copy(committed):
    committed.repo("a", consumes=["b", "late"])
    committed.commit("a")
    blocker = committed.write("a/.git/wsctl-journal", "")
    assert send(committed, to="late")["outcome"] == "held"
    blocker.unlink()
    send(committed)
    committed.git("a", "clean", "-fdx")
    committed.repo("late")
    messages(committed, "a", "sync")
    assert inbox(committed, "late") == [("a:REQ-001", "unread")]


def test_mail_and_the_journal_work_without_the_git_program(committed):
    no_git = {"env": {"PATH": ""}}
    send(committed, **no_git)
    messages(committed, "b", "show", "REQ-001", **no_git)
    committed.git("b", "clean", "-fdx")
    assert messages(committed, "b", "check", **no_git)["messages"][0]["state"] == "read"
    [finding] = committed.json("b", "init", **no_git)["findings"]
    assert "git is not installed" in finding["message"]


def test_a_purged_thread_is_gone_for_good_but_a_later_reply_still_arrives(committed):
    send(committed, body="hunter2")
    assert messages(committed, "b", "purge", "REQ-001", code=3)["error"]["code"] == "purge-refused"
    messages(committed, "b", "import", "a:REQ-001")
    answer(committed, "b", "a:REQ-001", "--resolve", "done")
    assert (
        "not received" in messages(committed, "b", "purge", "a:REQ-001", code=3)["error"]["message"]
    )
    messages(committed, "a", "sync")
    before = committed.snapshot()
    assert messages(committed, "b", "purge", "a:REQ-001", "--dry-run")["removed"] == 2
    assert committed.snapshot() == before
    for at in "ba":
        messages(committed, at, "purge", "a:REQ-001")
        committed.git(at, "clean", "-fdx")
        assert codes(messages(committed, ".", "sync", "--all")) == []
        assert not any(b"hunter2" in (data or b"") for data in committed.snapshot(at).values())
        assert (inbox(committed, at, "--archived"), status_codes(committed, "a")) == ([], [])
        if at == "b":
            answer(committed, "a", "REQ-001")
            assert inbox(committed, "b") == [("a:MSG-002", "unread")]
            messages(committed, "b", "show", "a:MSG-002")
    assert send(committed)["id"] == "a:REQ-002"


@pytest.mark.parametrize(
    "command",
    [
        ["messages", "import", "a:REQ-002"],
        ["messages", "reply", "a:REQ-002", "--resolve", "done", "--body", "ok"],
        ["requests", "close", "b:REQ-001"],
    ],
)
def test_a_dry_run_writes_nothing_and_predicts_the_result(committed, command):
    send(committed)
    messages(committed, "b", "import", "a:REQ-001")
    send(committed)
    before = committed.snapshot()
    predicted = committed.json("b", *command, "--dry-run")
    assert committed.snapshot() == before
    assert predicted == committed.json("b", *command) | {"dry_run": True}
