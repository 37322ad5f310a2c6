"""Interrupt each command at each of its writes. `make test-interruptions` runs these."""

import errno
import itertools
import json
import os
import re
import shutil
import signal

import pytest

from tests.messages.support import in_transit, journal, records, repo
from tests.support import Sandbox, in_child
from workspace_tool import WsctlError
from workspace_tool.change import announce  # noqa: F401  Or each forked child would import it.
from workspace_tool.messages.merge import merge_requests

WRITES = ("mkdir", "fsync", "link", "replace", "unlink")


def interrupted(work, nth, fault):
    """Run `work` in a process whose nth write fails. Return its outcome, and whether one did."""

    def run():
        count = itertools.count()

        def failing(name, real):
            def write(*arguments, **options):
                number = next(count)
                if number == nth and fault == "kill":
                    os.kill(os.getpid(), signal.SIGKILL)
                if number >= nth and name != "unlink":
                    raise OSError(errno.ENOSPC, "No space left on device")
                return None if name == "fsync" else real(*arguments, **options)

            return write

        for name in WRITES:
            setattr(os, name, failing(name, getattr(os, name)))
        try:
            result = work()
            assert not any("command again" in f.hint for f in getattr(result, "findings", []))
            outcome = getattr(result, "outcome", "reported")
        except (OSError, WsctlError):
            outcome = None
        return outcome, next(count) > nth

    return in_child(run) or (None, True)


def mail_files(folder):
    files = (
        path for area in ("inbox", "sent", "groups") for path in (folder / area).rglob("*.json")
    )
    return {path.relative_to(folder): path.read_bytes() for path in files}


def state_on_disk(root):
    """Return each path and its size, without the times and random parts in its name."""
    paths = (
        os.path.join(folder, name)
        for folder, folders, files in os.walk(root)
        for name in folders + files
    )
    return sorted(
        (re.sub(r"[0-9a-f]{12,}", "*", os.path.relpath(path, root)), os.path.getsize(path))
        for path in paths
    )


def every_interruption(tree, tmp_path, fault, work, then=lambda copy: None):
    """For each state that a failed write of `work` leaves: a copy in which everyone then synced.

    `then` runs between the failure and the syncs.
    """
    previous = None
    for nth in itertools.count():
        copy = Sandbox(shutil.copytree(tree.root, tmp_path / f"try-{nth}"))
        outcome, was_interrupted = interrupted(lambda copy=copy: work(copy), nth, fault)
        state = outcome, was_interrupted, state_on_disk(copy.root)
        if state == previous:
            continue
        previous = state
        then(copy)
        for at in "abab":
            assert repo(copy, at).sync().findings == [], nth
        assert in_transit(copy) == [], nth
        for at in "ab":
            assert mail_files(copy / at / ".prd_plugin") == mail_files(journal(copy, at)), nth
        yield copy, outcome
        if not was_interrupted:
            assert nth > 5
            return


@pytest.fixture(params=["kill", "full disk"])
def fault(request):
    return request.param


@pytest.fixture
def pair(pair):
    """Each repo has a git folder, so that the journal's writes are interrupted too."""
    for at in "ab":
        pair.git(at, "init", "-q", "--template=")
        repo(pair, at).sync()
    return pair


def test_send(pair, tmp_path, fault):
    counts = set()
    for tree, outcome in every_interruption(
        pair, tmp_path, fault, lambda tree: repo(tree, "a").send("b", "subject", "body")
    ):
        count = len(records(tree, "a"))
        assert count == repo(tree, "b").check().total == repo(tree, "a").sent().total
        assert count == 1 or outcome is None
        # An error means that nothing was sent, so that repeating the command is safe.
        assert count == 0 or outcome or fault == "kill"
        counts.add(count)
    assert counts == {0, 1}


@pytest.mark.parametrize("declared_back", [[], ["a"]])
def test_reply(pair, tmp_path, fault, declared_back):
    pair.repo("b", provides=declared_back)
    repo(pair, "a").send("b", "subject", "body")
    repo(pair, "b").import_request("REQ-001")
    repo(pair, "b").mark("a:REQ-001", state="read")
    for tree, outcome in every_interruption(
        pair, tmp_path, fault, lambda tree: repo(tree, "b").reply("REQ-001", "ok", resolve="done")
    ):
        [ours], [theirs] = records(tree, "a"), records(tree, "b")
        count = repo(tree, "a").check().total
        assert count == len(ours["thread"]) == len(theirs["thread"]) <= 1
        assert count == 1 or outcome is None
        assert count == 0 or outcome or fault == "kill"
        [asked] = repo(tree, "a").sent().requests
        assert (asked.delivery, asked.resolution) == [("read", None), ("actioned", "done")][count]


def test_import(pair, tmp_path, fault):
    repo(pair, "a").send("b", "subject", "body")
    for tree, outcome in every_interruption(
        pair, tmp_path, fault, lambda tree: repo(tree, "b").import_request("REQ-001")
    ):
        count = len(records(tree, "b"))
        assert count == 1 or outcome is None
        assert repo(tree, "a").sent().requests[0].delivery == ["delivered", "actioned"][count]
        again = repo(tree, "b").import_request("a:REQ-001").outcome
        assert (again, len(records(tree, "b"))) == (["imported", "already-imported"][count], 1)


@pytest.mark.parametrize("syncer", "ab")
def test_sync(pair, tmp_path, fault, syncer):
    repo(pair, "a").send("b", "answered", "body")
    shutil.move(pair / "b", tmp_path / "away")
    assert repo(pair, "a").send("b", "held", "body").outcome == "held"
    shutil.move(tmp_path / "away", pair / "b")
    shutil.move(pair / "a", tmp_path / "away")
    assert repo(pair, "b").reply("REQ-001", "ok", resolve="done").outcome == "parked"
    shutil.move(tmp_path / "away", pair / "a")
    for tree, _ in every_interruption(pair, tmp_path, fault, lambda t: repo(t, syncer).sync()):
        assert [len(record["thread"]) for record in records(tree, "a")] == [1, 0]
        assert [m.state for m in repo(tree, "b").check().messages] == ["unread", "actioned"]
        assert repo(tree, "a").check().total == 1


def test_announce(pair, tmp_path, fault):
    pair.repo("a", provides=["b", "c"])
    pair.repo("c")
    counts = set()
    for tree, _ in every_interruption(
        pair, tmp_path, fault, lambda t: repo(t, "a").announce("s", "b")
    ):
        counts.add((len(records(tree, "a")), *(repo(tree, at).check().total for at in "bc")))
    assert counts == {(0, 0, 0), (2, 1, 1)}


@pytest.mark.parametrize("second", ["announce", "send"])
def test_announce_then_another_command_and_git_clean(pair, tmp_path, fault, second):
    pair.repo("a", provides=["b", "c"])
    pair.repo("c")
    repo(pair, "a").send("b", "earlier", "body")
    pair.commit("a")

    def work_on_and_clean(tree):
        to = ["b"] if second == "send" else []
        getattr(repo(tree, "a"), second)(*to, "second", "body")
        was_committed[tree.root] = any(
            json.loads(group.read_text())["request"]["subject"] == "first"
            for group in tree.root.glob("a/.prd_plugin/groups/*/*.json")
        )
        tree.git("a", "clean", "-fdx")

    was_committed = {}
    for tree, outcome in every_interruption(
        pair, tmp_path, fault, lambda t: repo(t, "a").announce("first", "body"), work_on_and_clean
    ):
        assert was_committed[tree.root] == bool(outcome) or (fault == "kill" and not outcome)
        for at in "bc":
            subjects = [message.subject for message in repo(tree, at).check().messages]
            assert subjects.count("first") == was_committed[tree.root]
    assert set(was_committed.values()) == {False, True}


def test_restoring_from_the_journal(pair, tmp_path, fault):
    for subject in "xy":
        repo(pair, "a").send("b", subject, "body")
    repo(pair, "b").reply("REQ-001", "ok")
    for area in ("inbox/a", "sent", "mailboxes", "local"):
        shutil.rmtree(pair / "b/.prd_plugin" / area)
    for tree, _ in every_interruption(pair, tmp_path, fault, lambda t: repo(t, "b").sync()):
        assert [m.state for m in repo(tree, "b").check().messages] == ["unread", "read"]
        assert repo(tree, "a").check().total == 1


def test_the_merge_driver_writes_all_or_nothing(tree, fault):
    results = set()
    for nth in range(4):
        for name, content in {"base": "", "ours": [{"id": 1}], "theirs": [{"id": 2}]}.items():
            tree.write(name, content)
        interrupted(lambda: merge_requests(tree.context(), "base", "ours", "theirs"), nth, fault)
        results.add(len(json.loads((tree / "ours").read_text())))
    assert results == {1, 2}
