"""A workspace of two repos, and callers in it."""

import json
import os
import sqlite3
from contextlib import closing, contextmanager
from functools import partial

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters, stdio_client

from tests.support import WSCTL, Sandbox

OPERATOR = {"WSCTL_OPERATOR": "1"}
TREE_FILE = '[workspaces.shop]\nsubstrate = "embedded"\n'


class Caller:
    """Runs commands in one repo with one set of variables."""

    def __init__(self, shop, at, env, joined=None):
        self.shop, self.at, self.env = shop, at, env
        self.handle, self.id, self.token = (
            (joined or {}).get(key) for key in ("handle", "session_id", "token")
        )

    def __call__(self, *arguments, code=0, **options):
        return self.shop.json(self.at, *arguments, code=code, env=self.env, **options)

    def text(self, *arguments):
        return self.shop.run(self.at, *arguments, env=self.env).out

    def error(self, *arguments, code=3):
        return self(*arguments, code=code)["error"]["code"]

    def hook(self, event, **payload):
        """Run a hook and return its output."""
        outcome = self.shop.run(self.at, "hook", event, stdin=json.dumps(payload), env=self.env)
        assert (outcome.code, outcome.err) == (0, "")
        return outcome.out

    def post(self, body, *options, code=0):
        return self("chat", "post", "--body", body, *options, code=code)

    def read(self, *options):
        return [event["body"] for event in self("chat", "read", *options)["events"]]


class Shop(Sandbox):
    """The workspace `shop`, with the repos `web` and `billing`."""

    def __init__(self, root):
        super().__init__(root)
        self.write("wsctl.toml", TREE_FILE)
        for name in ("web", "billing"):
            self.repo(name, workspace="shop")
        self.operator = Caller(self, "web", OPERATOR)
        self.anonymous = Caller(self, "web", {})
        self.store = self / ".wsctl/workspace-shop.db"

    def join(self, name=None, *roles, at="web"):
        options = [word for role in roles for word in ("--role", role)]
        joined = self.json(at, "agents", "join", *filter(None, [name]), *options, env=OPERATOR)
        return Caller(self, at, {"WSCTL_AGENT_TOKEN": joined["token"]}, joined)

    def configure(self, at="web", **agents):
        self.write(f"{at}/.prd_plugin/config.json", {"agents": agents})

    def switches(self, name):
        policy = self.anonymous("agents", "policy", name)
        return tuple(policy[switch]["effective"] for switch in ("enabled", "listening", "reply"))

    def presence(self):
        return {s["handle"]: s["presence"] for s in self.anonymous("agents", "list")["sessions"]}

    @contextmanager
    def server(self, at, env):
        """Start a real MCP server, and yield a function that calls its tools."""
        command, *arguments = [*WSCTL, "mcp"]
        process = StdioServerParameters(
            command=command, args=arguments, cwd=self / at, env=os.environ | env
        )
        with (
            start_blocking_portal() as portal,
            portal.wrap_async_context_manager(Client(stdio_client(process))) as client,
        ):
            yield (
                lambda tool, meta=None, **payload: (
                    portal.call(
                        partial(client.call_tool, tool, payload, meta=meta)
                    ).structured_content
                )
            )

    def sql(self, query, *values):
        with closing(sqlite3.connect(self.store, timeout=30)) as db, db:
            return db.execute(query, values).fetchall()
