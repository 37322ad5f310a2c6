"""Time checking, sending and waiting."""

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
    def check(name, count, options="--no-sync", prepare=lambda root: root):
        root = prepare(trees.inbox(folder / name, count, "incoming"))
        return wsctl(
            root / "r0",
            f"messages check {options} --json",
            expect=lambda o: (o["unread"], len(o["messages"])) == (count, 20),
        )

    peer = peers.agent_mail_read(folder / "read.db", 10_000)
    many = check("many", 10_000, prepare=trees.with_git_and_settings)
    wsctl(folder / "many/r0", "messages sync")()
    base, seconds, *theirs = in_turn(bare, many, *filter(None, [peer]), rounds=31)
    yield row("`messages check --no-sync`, 20 of 10,000 unread", seconds / base, "× bare")
    yield from (row("the same", seconds / each, "× agent-mail-cli") for each in theirs)
    runs = [check(f"check-{name}", 100, "", prepare) for name, prepare in _VARIANTS.items()]
    yield from _variants("`messages check`, 20 of 100", runs)


def _send(folder):
    runs = [send(prepare(trees.repos(folder / name, 10))) for name, prepare in _VARIANTS.items()]
    yield from _variants("`messages send`", runs)
    if peer := peers.agent_mail_send(folder / "send.db"):
        ours, theirs = in_turn(runs[-1], peer, rounds=31)
        yield row("the same", ours / theirs, "× agent-mail-cli", 1.3)
    large = trees.repos(folder / "large", 10)
    records = [msgspec.to_builtins(trees.request(number, "x" * 380)) for number in range(10_000)]
    trees.write(large / "r1/.prd_plugin/state/requests.json", {"requests": records})
    base, few, many = in_turn(bare, runs[0], send(large))
    yield row("a send with 10,000 records (8 MB)", (many - few) / base, "× bare more", 8)


def _variants(work, runs):
    base, _, no_git, no_settings, both = in_turn(bare, *runs, rounds=31)
    yield row(f"{work}, 10 git repos, with settings", both / base, "× bare")
    yield row("the same", both / no_settings, "× with no settings", 1.1)
    yield row("the same", both / no_git, "× with no git, so no journal", 1.1)


_VARIANTS = {
    "plain": lambda root: root,
    "settings": trees.with_settings,
    "git": trees.with_git,
    "both": trees.with_git_and_settings,
}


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
