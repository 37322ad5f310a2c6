"""Run many commands at once, and fail a write after the commit point."""

import errno
import os
import shutil
import subprocess
import sys

import pytest

from tests.messages.support import inbox, messages, records, repo

SENDER = """
import sys
from datetime import UTC, datetime
from workspace_tool import Tree
repo = Tree.open(clock=lambda: datetime(2026, 3, 1, tzinfo=UTC)).repo("a")
sys.stdin.read()
for _ in range(5):
    print(repo.send("b", "one subject", "one body").id)
"""


@pytest.mark.slow
def test_eight_processes_send_with_a_frozen_clock_while_a_reader_marks(committed):
    pair = committed
    options = {"cwd": pair.root, "stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    senders = [subprocess.Popen([sys.executable, "-c", SENDER], **options) for _ in range(8)]
    for sender in senders:
        sender.stdin.close()
    reader, marked = repo(pair, "b"), set()
    while any(sender.poll() is None for sender in senders) or not marked:
        for message in reader.check(unread=True, limit=2).messages:
            marked.add(reader.mark(message.id, state="read").messages[0].id)
    ids = []
    for sender in senders:
        with sender:
            ids += sender.stdout.read().split()
    assert len(set(ids)) == len(records(pair, "a")) == 40
    repo(pair, "a").sync()
    listed = reader.check(limit=100).messages
    assert sorted(message.id for message in listed) == sorted(ids)
    assert {message.id for message in listed if message.state == "read"} == marked
    assert len(list((pair / "b/.prd_plugin/inbox").rglob("*.json"))) == 40


@pytest.mark.parametrize(
    ("command", "full_at"),
    [
        (["send", "--to", "b", "-s", "subject"], "state"),
        (["announce", "-s", "subject"], os.path.join("outbox", "b")),
    ],
)
def test_a_failure_after_the_commit_point_names_sync(committed, monkeypatch, command, full_at):
    committed.repo("a", provides=["b"])
    mkdir = os.mkdir

    def mkdir_on_a_full_disk(path, *arguments):
        if str(path).endswith(full_at):
            raise OSError(errno.ENOSPC, "No space left on device", path)
        mkdir(path, *arguments)

    with monkeypatch.context() as patch:
        patch.setattr(os, "mkdir", mkdir_on_a_full_disk)
        [finding] = messages(committed, "a", *command, "--body", "text")["findings"]
    assert "`wsctl messages sync`. The mail was kept" in finding["hint"]
    assert "command again" not in finding["hint"]
    messages(committed, "a", "sync")
    assert len(inbox(committed, "b")) == len(records(committed, "a")) == 1


@pytest.mark.parametrize("is_withdrawn", [False, True])
def test_a_groups_file_is_enough_to_finish_its_delivery(tree, is_withdrawn):
    tree.repo("a", provides=["b", "c"])
    tree.repo("b")
    messages(tree, "a", "announce", "-s", "news", "--body", "text")
    if is_withdrawn:
        messages(tree, "a", "reply", "REQ-001", "--resolve", "withdrawn", "--body", "Never mind.")
    for lost in ("outbox", "sent", "mailboxes", "state"):
        shutil.rmtree(tree / "a/.prd_plugin" / lost, ignore_errors=True)
    tree.repo("c")
    for _ in range(2):
        messages(tree, "a", "sync")
    assert [len(inbox(tree, at)) for at in "bc"] == [1 + is_withdrawn] * 2
