"""Real server processes, driven by the SDK's client."""

import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from tests.messages.support import send
from tests.support import NOT_UTF8, WSCTL

BASIC_TOOLS = {"destinations", "route", "status"} | {
    f"messages_{verb}"
    for verb in ("send", "check", "show", "reply", "status", "import", "sent", "wait")
}


def server(tree, at, *arguments):
    command = {"command": WSCTL[0], "args": [*WSCTL[1:], "mcp", *arguments]}
    return Client(
        stdio_client(StdioServerParameters(**command, cwd=tree / at, env=dict(os.environ)))
    )


async def call(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.is_error == ("error" in result.structured_content)
    return result.structured_content


async def error_of(client, name, **arguments):
    return (await call(client, name, **arguments))["error"]


@pytest.mark.slow
def test_two_servers_exchange_a_request_and_its_reply(pair):
    async def loop():
        async with server(pair, "a") as sender, server(pair, ".", "--repo", "b") as recipient:
            [destination] = (await call(sender, "destinations"))["destinations"]
            sent = await call(sender, "messages_send", to=destination["id"], subject="s", body="b")
            waiting = asyncio.create_task(call(sender, "messages_wait", id=sent["id"]))
            # The wait does not block other calls to the same server.
            assert (await call(sender, "status"))["awaiting"]["b"]["open"] == 1
            listing = await call(recipient, "messages_check", **{"from": "a"})
            assert (listing["repo"], listing["waiting"]) == ("b", {"unread": 1})
            id = listing["messages"][0]["id"]
            assert (await call(recipient, "messages_show", id=id))["waiting"] == {"unread": 0}
            assert (await call(recipient, "messages_import", id=id))["outcome"] == "imported"
            await call(recipient, "messages_reply", id=id, body="ok", resolve="done")
            [reply] = (await waiting)["messages"]
            await call(sender, "messages_status", id=reply["id"], set="archived")
            [request] = (await call(sender, "messages_sent"))["requests"]
            assert (request["delivery"], request["resolution"]) == ("actioned", "done")

    asyncio.run(loop())


def test_the_tools_are_small_strict_and_see_config_changes(pair):
    async def use():
        async with server(pair, "a") as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == BASIC_TOOLS | {
                "dependencies",
                "affected",
                "uses",
                "audit",
                "messages_announce",
                "messages_tally",
                "change_status",
            }
            assert (
                len(
                    json.dumps(
                        [
                            (t.name, t.description, t.input_schema)
                            for t in tools
                            if t.name in BASIC_TOOLS
                        ]
                    )
                )
                < 7000
            )
            read_only = {tool.name for tool in tools if tool.annotations.read_only_hint}
            assert {"route", "messages_check"} <= read_only
            assert read_only.isdisjoint({"messages_send", "messages_show"})

            request = {"subject": "s", "body": "b"}
            assert "'to'" in (await error_of(client, "messages_send", too="b", **request))["hint"]
            assert (await error_of(client, "messages_send", **request))["code"] == "no-target"
            assert "limit" in (await error_of(client, "messages_check", limit="x"))["message"]
            assert (await error_of(client, "peers_add"))["code"] == "tool-unknown"
            refusal = await error_of(client, "messages_send", to="c", **request)
            assert (refusal["code"], refusal["retryable"]) == ("target-undeclared", False)

            pair.repo("c")
            pair.repo("a", consumes=["c"])
            assert (await call(client, "messages_send", to="c", **request))[
                "outcome"
            ] == "delivered"

    asyncio.run(use())


def test_one_server_covers_a_tree_and_one_outside_a_repo_says_so(pair):
    send(pair)
    os.makedirs(pair / f"caf{NOT_UTF8}/.prd_plugin")

    async def use():
        async with server(pair, "..", "--root", "tree") as tree_wide, server(pair, ".") as outside:
            tools = [tool for tool in (await tree_wide.list_tools()).tools if tool.name != "repos"]
            assert {tool.input_schema["required"][0] for tool in tools} == {"repo"}
            assert [repo["id"] for repo in (await call(tree_wide, "repos"))["repos"]] == [
                "a",
                "b",
                "caf-",
            ]
            assert (await call(tree_wide, "messages_check", repo="b"))["unread"] == 1
            assert (await error_of(tree_wide, "messages_check"))["code"] == "usage"
            assert (await error_of(tree_wide, "messages_check", repo="z"))["code"] == "repo-unknown"
            for name in ("messages_check", "destinations", "status"):
                assert (await error_of(outside, name))["code"] == "not-in-repo"

    asyncio.run(use())
