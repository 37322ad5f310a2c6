import os
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters, stdio_client

from tests.support import WSCTL
from tests.team.notes.support import FOLDER, NAME, NOTE, names


def run_client(folder, conversation, *arguments):
    async def main():
        program, *command_line = *WSCTL, "mcp", *arguments
        async with Client(
            stdio_client(StdioServerParameters(command=program, args=command_line, cwd=folder))
        ) as client:

            async def call(tool, **arguments):
                return (await client.call_tool(tool, arguments)).structured_content

            tools = (await client.list_tools()).tools
            await conversation(call, {tool.name: tool for tool in tools})

    anyio.run(main)


def test_an_exchange_in_a_plain_checkout(checkout):
    checkout.write(f"{FOLDER}/{NAME}", NOTE)

    async def conversation(call, tools):
        assert tools["notes_list"].annotations.read_only_hint
        note = {"to": "all agents", "from": "qa", "subject": "Flaky", "body": "Which?"}
        posted = await call("notes_post", **note, context="Since Monday")
        page = await call("notes_list", to="reviewer", open=True, limit=1)
        assert (page["total"], len(page["notes"])) == (2, 1)
        refused = await call("notes_reply", file=posted["file"], body="Mine")
        assert refused["error"]["code"] == "sender-unknown"
        assert (await call("notes_post", **note, dir=".."))["error"]["code"] == "usage"
        leak = {"file": posted["file"], "body": "AKIA" + "A1" * 8, "from": "dev"}
        assert (await call("notes_reply", **leak))["error"]["code"] == "note-secret"
        await call("notes_reply", **leak, allow_secret=True)
        asked, answer = (await call("notes_show", file=posted["file"]))["notes"]
        assert (asked["status"], answer["from"], answer["to"]) == ("answered", "dev", "qa")
        assert "## Context\n\nSince Monday" in asked["text"]
        assert len((await call("notes_archive", file=answer["file"]))["archived"]) == 2

    run_client(checkout.root, conversation)
    assert names(checkout) == [NAME]


def test_a_server_for_a_tree_keeps_each_repos_notes_apart(tree):
    tree.repo("api")
    tree.repo("web")
    tree.write(f"api/{FOLDER}/{NAME}", NOTE)

    async def conversation(call, tools):
        assert tools["notes_list"].input_schema["required"] == ["repo"]
        assert (await call("notes_list", repo="api"))["total"] == 1
        assert (await call("notes_show", repo="web", file=NAME))["error"][
            "code"
        ] == "note-not-found"

    run_client(tree.root, conversation, "--root", ".")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_does_not_end_the_server(checkout):
    name = os.fsdecode(b"caf\xe9.md")
    checkout.write(f"{FOLDER}/{name}", NOTE)

    async def conversation(call, tools):
        assert (await call("notes_list"))["notes"][0]["file"] == "café.md"
        assert (await call("notes_archive", file="café.md"))["findings"]

    run_client(checkout.root, conversation)
    assert os.listdir(checkout / FOLDER / "archive") == [name]
