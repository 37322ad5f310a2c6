"""Mail follows a monorepo's package when git moves it, and leaves the ignored files behind."""

import pytest

from tests.messages.support import answer, file_locally, inbox, listed, messages, send, sent_status


@pytest.fixture(params=["by id", "by path"])
def mono(tree, request):
    """A monorepo whose branch `moved` has `b` in another folder, and whose `gone` lacks it."""
    tree.repo("mono/pk/b")
    tree.repo("mono/pk/a", consumes=["b"] if request.param == "by id" else [])
    if request.param == "by path":
        tree.json("mono/pk/a", "peers", "add", "b", "../b")
    tree.commit("mono")
    tree.git("mono", "branch", "start")
    for branch, change in {"moved": ["mv", "pk/b", "pk/new"], "gone": ["rm", "-r", "pk/b"]}.items():
        tree.git("mono", "switch", "-c", branch, "start")
        tree.git("mono", *change)
        tree.commit("mono")
    tree.git("mono", "switch", "start")
    return tree


def test_unseen_and_later_mail_reach_the_new_folder(mono):
    send(mono, "mono/pk/a")
    mono.git("mono", "switch", "moved")
    assert send(mono, "mono/pk/a")["outcome"] == "delivered"
    assert sorted(inbox(mono, "mono/pk/new")) == [("a:REQ-001", "unread"), ("a:REQ-002", "unread")]
    assert not (mono / "mono/pk/b").exists()
    assert send(mono, "mono/pk/a")["outcome"] == "delivered"


@pytest.mark.parametrize("is_cleaned", [False, True])
def test_states_replies_and_local_records_move_there_and_back(mono, is_cleaned):
    send(mono, "mono/pk/a")
    answer(mono, "mono/pk/b", "a:REQ-001", "--resolve", "done")
    file_locally(mono, "mono/pk/b", "mine")
    (mono / "mono/pk/b/.prd_plugin/state/requests.json").unlink()
    for number, (branch, folder) in enumerate([("moved", "new"), ("start", "b")], 2):
        mono.git("mono", "switch", branch)
        if is_cleaned:
            mono.git("mono", "clean", "-fdx")
        assert inbox(mono, f"mono/pk/{folder}") == [("a:REQ-001", "actioned")]
        assert listed(mono, f"mono/pk/{folder}") == [("REQ-001", "mine")]
        assert answer(mono, f"mono/pk/{folder}")["id"] == f"b:MSG-00{number}"
    assert sent_status(mono, "mono/pk/a") == [("actioned", "done")]


def test_mail_for_a_deleted_package_is_held_and_its_old_mail_is_kept(mono):
    send(mono, "mono/pk/a")
    mono.git("mono", "switch", "gone")
    assert send(mono, "mono/pk/a")["outcome"] == "held"
    assert inbox(mono, "mono/pk/a") == []
    assert [repo["id"] for repo in mono.json(".", "repos")["repos"]] == ["a"]
    mono.git("mono", "switch", "start")
    messages(mono, "mono/pk/a", "sync")
    assert len(inbox(mono, "mono/pk/b")) == 2


def test_a_repo_that_git_never_tracked_is_no_leftover(tree):
    tree.repo("mono/a", consumes=["b"])
    tree.commit("mono")
    (tree / "mono/b/.prd_plugin/inbox").mkdir(parents=True)
    assert [send(tree, "mono/a")["outcome"] for _ in range(2)] == ["delivered"] * 2


@pytest.mark.parametrize("order", [("b", "new"), ("new", "b")])
def test_a_package_that_takes_the_old_folder_gets_only_its_own_mail(tree, order):
    tree.repo("mono/a", consumes=["b", "c"])
    tree.repo("mono/b")
    tree.commit("mono")
    send(tree, "mono/a")
    answer(tree, "mono/b", "a:REQ-001", "--resolve", "done")
    send(tree, "mono/a")
    tree.repo("mono/new", "b")
    tree.repo("mono/b", "c")
    tree.commit("mono")
    send(tree, "mono/a", "c")
    for _ in range(2):
        for folder in (*order, "new"):
            messages(tree, f"mono/{folder}", "sync")
        assert inbox(tree, "mono/b") == [("a:REQ-003", "unread")]
        assert sorted(inbox(tree, "mono/new")) == [
            ("a:REQ-001", "actioned"),
            ("a:REQ-002", "unread"),
        ]
        assert [status for status, _ in sent_status(tree, "mono/a")].count("actioned") == 1
        tree.git("mono", "clean", "-fdx")


def test_a_package_that_only_changes_its_id_keeps_its_mail(tree):
    tree.repo("mono/a", consumes=["b"])
    tree.repo("mono/b")
    tree.commit("mono")
    send(tree, "mono/a")
    messages(tree, "mono/b", "sync")
    tree.repo("mono/b", "renamed")
    assert inbox(tree, "mono/b") == [("a:REQ-001", "unread")]
