"""A workspace with messaging on, and agents in the panes of a private tmux server."""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from tests.support import WSCTL, require_program
from tests.team.support import Caller, Shop
from workspace_tool.core.credentials import Credentials
from workspace_tool.team.access import open_workspace
from workspace_tool.team.direct import send
from workspace_tool.team.store.sessions import find_session

AGENT = Path(__file__).with_name("agent.py")


def until(condition):
    """Poll until a condition holds, and return its value."""
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


class LiveShop(Shop):
    """`ahead` is how many seconds a sender's clock runs ahead of the real one."""

    def __init__(self, root):
        super().__init__(root)
        self.ahead, self.frozen = 0, None
        for name in ("web", "billing"):
            self.configure(name, messaging=True)

    def freeze(self):
        self.frozen = self.context().clock().replace(microsecond=0)

    def now(self):
        return (self.frozen or self.context().clock()) + timedelta(seconds=self.ahead)

    def send(self, sender, *to, body="hello"):
        context = self.context("web", clock=self.now)
        return send.send(context.with_credentials(Credentials(sender.token)), to, body).results

    def outcomes(self, sender, *to):
        return [result.outcome for result in self.send(sender, *to)]

    def session(self, handle):
        with open_workspace(self.context("web"), write=False) as (tx, _):
            return find_session(tx, handle)


class Server:
    """A private tmux server."""

    def __init__(self, folder, shop):
        self.folder, self.shop = Path(folder), shop
        self.command = [require_program("tmux"), "-S", str(self.folder / "s"), "-f", os.devnull]

    def __call__(self, *arguments):
        done = subprocess.run(
            [*self.command, *arguments], capture_output=True, text=True, check=True
        )
        return done.stdout.strip()

    def open(self, *command):
        """Run a command in a new session, and return its pane."""
        where = "-c", str(self.shop / "web")
        return self("new-session", "-dP", "-F", "#{pane_id}", *where, *command)

    def agent(self, name, *options, wait=True):
        agent = PaneAgent(self, name, options)
        agent.pane = self.open(*agent.command)
        return agent.started() if wait else agent

    def screen(self, pane):
        return self("capture-pane", "-p", "-t", pane)

    def type(self, pane, *arguments):
        self("send-keys", "-t", pane, shlex.join(arguments), "Enter")

    @contextmanager
    def attached_client(self, pane):
        """Attach a real client on a terminal, and yield a function that presses keys."""
        keyboard, terminal = os.openpty()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        command, env = [*self.command, "attach", "-t", pane], os.environ | {"TERM": "vt100"}
        with subprocess.Popen(command, env=env, start_new_session=True, **streams) as client:
            try:
                until(lambda: self("list-clients"))
                yield lambda keys: os.write(keyboard, keys.encode())
            finally:
                client.kill()
                os.close(keyboard)
                os.close(terminal)

    def kill(self):
        subprocess.run([*self.command, "kill-server"], capture_output=True, check=False)


class PaneAgent:
    """`agent.py`, started through `wsctl agents run`."""

    def __init__(self, server, name, options=()):
        self.server, self.handle, self.pane = server, f"{name}-alpha", None
        self.folder = server.folder / name
        self.folder.mkdir()
        os.mkfifo(self.folder / "control")
        self.program = [sys.executable, str(AGENT), str(self.folder), *options]
        self.command = [*WSCTL, "agents", "run", name, "--", *self.program]

    def started(self):
        until(lambda: self.server.screen(self.pane).endswith(">"))
        until(lambda: self.log("done"))
        self.token = self.log("token")
        self.caller = Caller(self.server.shop, "web", {"WSCTL_AGENT_TOKEN": self.token})
        return self

    def log(self, name):
        file = self.folder / name
        return file.read_bytes().decode() if file.exists() else ""

    @property
    def prompts(self):
        return [json.loads(line) for line in self.log("prompts").splitlines()]

    def wait_until_idle(self):
        """Wait until each prompt has had its `stop`."""
        until(lambda: self.log("done").count("stop") > len(self.prompts))

    def control(self, text):
        before = self.log("done")
        (self.folder / "control").write_text(json.dumps(text))
        until(lambda: self.log("done") != before)

    def received(self):
        """Return all its input. A sentinel key proves that nothing is still in transit."""
        self.server("send-keys", "-t", self.pane, "-l", "§")
        return until(lambda: (got := self.log("bytes")).endswith("§") and got)[:-1]
