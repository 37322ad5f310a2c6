"""Time the prompt hook and the MCP server."""

import asyncio
import itertools
import statistics
import time

from mcp import Client, StdioServerParameters

from benchmarks import trees
from benchmarks.measure import WSCTL, bare, in_turn, row, wsctl


def rows(folder):
    def prompt(name, prepare):
        root = prepare(trees.inbox(folder / name, 10_000, "archived"))
        wsctl(root / "r0", "hook session-start")()
        stdin = b'{"session_id": "one"}'
        return wsctl(root / "r0", "hook prompt", stdin=stdin, expect=lambda output: output is None)

    with_git = prompt("git", trees.with_git_and_settings)
    base, seconds, no_git = in_turn(bare, with_git, prompt("plain", trees.with_settings), rounds=31)
    yield row("`hook prompt`, nothing new, 10,000 archived", seconds / base, "× bare", 2.5)
    yield row("the same", seconds / no_git, "× with no git, so no journal")

    served = trees.with_git_and_settings(trees.repos(folder / "served", 10))
    start, each = asyncio.run(_serve(served, sends=300))
    starts = [start, *(asyncio.run(_serve(served, sends=0))[0] for _ in range(4))]
    [base] = in_turn(bare)
    yield row("`mcp`, from its start to the tool list", statistics.median(starts) / base, "× bare")
    yield row("a send over MCP, first 300", each / base, "× bare")


async def _serve(root, sends):
    began = time.perf_counter()
    async with Client(
        StdioServerParameters(command=WSCTL, args=["mcp"], cwd=root / "r1")
    ) as client:
        await client.list_tools()
        times = [time.perf_counter()]
        for _ in range(sends):
            sent = await client.call_tool(
                "messages_send", {"to": "r0", "subject": "s", "body": "b"}
            )
            assert sent.structured_content["outcome"] == "delivered"
            times.append(time.perf_counter())
    steps = [later - earlier for earlier, later in itertools.pairwise(times)]
    return times[0] - began, statistics.median(steps or [0])
