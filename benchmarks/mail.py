"""Checking, sending and waiting."""

import statistics
import subprocess
import time

import msgspec

from benchmarks import peers, trees
from benchmarks.measure import WSCTL, bare, in_turn, row, wsctl
from workspace_tool import Tree


def send(root):
    arguments = "messages send --to r0 -s subject --body body --json"
    return wsctl(root / "r1", arguments, expect=lambda sent: sent["outcome"] == "delivered")


def rows(folder):
    yield from _check(folder)
    yield from _send(folder)
    yield from _wait(folder)


def _check(folder):
    def check(count):
        root = trees.inbox(folder / f"unread-{count}", count, "incoming")
        arguments = "messages check --no-sync --json"
        return wsctl(
            root / "r0",
            arguments,
            expect=lambda o: (o["unread"], len(o["messages"])) == (count, 20),
        )

    peer = peers.agent_mail_read(folder / "read.db", 10_000)
    base, few, many, *theirs = in_turn(bare, check(100), check(10_000), *filter(None, [peer]))
    yield row("`messages check --no-sync`, 20 of 10,000 unread", many / base, "× bare", 9)
    yield row("the same", many / few, "× 20 of 100", 1.4)
    yield from (row("the same", many / seconds, "× agent-mail-cli") for seconds in theirs)


def _send(folder):
    plain, configured, large = (trees.repos(folder / name, 10) for name in ("a", "b", "c"))
    trees.write(configured / "wsctl.toml", '[routing]\nexternal = ["stripe"]\n')
    records = [msgspec.to_builtins(trees.request(number, "x" * 380)) for number in range(10_000)]
    trees.write(large / "r1/.prd_plugin/state/requests.json", {"requests": records})
    peer = peers.agent_mail_send(folder / "send.db")
    runs = send(plain), send(configured), send(large), *filter(None, [peer])
    base, unset, settings, many, *theirs = in_turn(bare, *runs)
    yield row("`messages send`, 10 repos, nothing set", unset / base, "× bare", 11)
    yield from (row("the same", unset / seconds, "× agent-mail-cli") for seconds in theirs)
    yield row("with settings", settings / base, "× bare", 22)
    yield row("with 10,000 records (8 MB)", (many - unset) / base, "× bare more", 8)


def _wait(folder):
    """Time from the start of a send in this process to the waiter's output."""
    tree = Tree.open(trees.repos(folder / "wait", 10))
    sender, receiver, delays = tree.repo("r1"), tree.repo("r0"), []
    command = [WSCTL, "messages", "wait", "--json", "-C", receiver.path]
    for _ in range(9):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as waiter:
            time.sleep(1.1)
            start = time.perf_counter()
            sent = sender.send("r0", "subject", "body")
            output = waiter.stdout.readline()
            delays.append(time.perf_counter() - start)
        assert sent.id.encode() in output
        receiver.mark(sent.id, state="archived")
    [base] = in_turn(bare)
    yield row("`messages wait` wakes", statistics.median(delays) / base, "× bare", 5)
