"""A scripted model on loopback. A test says what it does for each prompt, and sees what it got."""

import itertools
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.real_hosts.apis import APIS, COME_BACK_LATER, Item, ToolCall

DONE = "Scripted turn finished."

# Each host's shell tool, and the argument that takes the command.
_SHELLS = {
    "Bash": "command",
    "bash": "command",
    "run_shell_command": "command",
    "exec_command": "cmd",
}
# Claude Code and Codex leave MCP tools out of a request until the model searches for them.
_SEARCHES = {"ToolSearch": "select:mcp__wsctl__{}", "tool_search": "wsctl {}"}
_CODEX_TITLE_PROMPT = "Generate a concise, single-line task title"


class Call:
    """A step that calls one of wsctl's tools, or one of the host's own, by name."""

    def __init__(self, tool, /, **arguments):
        self.tool, self.arguments = tool, arguments


@dataclass(frozen=True)
class Shell:
    """A step that runs a command with the host's shell tool, and any more arguments for it."""

    command: str
    options: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Code:
    """A step that runs JavaScript with Codex's `exec` tool."""

    source: str


class Pause:
    """A step that keeps the turn open until the test calls `resume`."""

    def __init__(self):
        self.reached, self._resumed = threading.Event(), threading.Event()

    def resume(self):
        self._resumed.set()

    def wait(self):
        self.reached.set()
        self._resumed.wait(timeout=300)


@dataclass(frozen=True)
class Exchange:
    """One request from a host. `new` is what the host added since the model last spoke."""

    host: str
    new: list[Item]
    tools: dict[str, str | None]
    request: dict
    reply: str | ToolCall


class ScriptedModel:
    """Each host reaches it at `url/HOST`. A turn that matches no script ends at once.

    While `refusal` is "limit" or "login", every request gets its API's error for that.
    While it is "wait", every request is told to come back later.
    """

    def __init__(self):
        self.exchanges = []
        self.refusal = None
        self._scripts = []
        self._ids = itertools.count(1)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def on(self, pattern, *steps, host=None):
        """Run `steps` in each turn whose prompt matches `pattern`. The latest script wins.

        The prompt includes the context that hooks add. Instead of steps, pass one function that
        takes the `re.Match` and returns them.
        """
        self._scripts.insert(0, (re.compile(pattern, re.DOTALL), host, steps))

    def prompts(self, host=None):
        """Return the new prompt text of each request that had some."""
        return self._new_texts("prompt", host)

    def results(self, host=None):
        """Return the tool results that the model received."""
        return self._new_texts("result", host)

    def saw(self, pattern, host=None):
        """Return True if any prompt matched `pattern`."""
        return any(re.search(pattern, prompt, re.DOTALL) for prompt in self.prompts(host))

    def finished_turns(self, host=None):
        return sum(exchange.reply == DONE for exchange in self._exchanges_of(host))

    def transcript(self):
        lines = []
        for exchange in self.exchanges:
            lines += [f"{exchange.host} {item.kind}: {item.text[-400:]!r}" for item in exchange.new]
            lines.append(f"{exchange.host} <- {exchange.reply}")
        return "\n".join(lines)

    def respond(self, host, api, request):
        """Return the event stream that answers one request."""
        items, tools = list(api.conversation(request)), api.tools(request)
        if not tools or items[-1].text.startswith(_CODEX_TITLE_PROMPT):
            return api.stream("Untitled", next(self._ids))  # A side request, not part of a turn.
        reply = self._next_reply(host, _after_last(items, "answer"), tools)
        new = _after_last(items, "answer", "call")
        self.exchanges.append(Exchange(host, new, tools, request, reply))
        return api.stream(reply, next(self._ids))

    def _next_reply(self, host, turn, tools):
        calls = [item.text for item in turn if item.kind == "call"]
        completed = sum(name not in _SEARCHES for name in calls)
        prompt = "\n".join(item.text for item in turn if item.kind == "prompt")
        for step in self._steps_for(host, prompt):
            if isinstance(step, Pause):
                if not completed:
                    step.wait()
            elif completed:
                completed -= 1
            else:
                return _tool_call(step, tools, may_search=not calls or calls[-1] not in _SEARCHES)
        return DONE

    def _steps_for(self, host, prompt):
        for pattern, only_host, steps in self._scripts:
            if only_host in (None, host) and (match := pattern.search(prompt)):
                return steps[0](match) if steps and callable(steps[0]) else steps
        return ()

    def _exchanges_of(self, host):
        return [exchange for exchange in self.exchanges if host in (None, exchange.host)]

    def _new_texts(self, kind, host):
        texts = (
            "\n".join(item.text for item in exchange.new if item.kind == kind)
            for exchange in self._exchanges_of(host)
        )
        return list(filter(None, texts))


def _after_last(items, *kinds):
    start = max((at + 1 for at, item in enumerate(items) if item.kind in kinds), default=0)
    return items[start:]


def _tool_call(step, tools, *, may_search):
    """Translate a step into a call of a tool that the host offers, or say that there is none."""
    if isinstance(step, Code):
        return ToolCall("exec", step.source, tools.get("exec"))
    if isinstance(step, Shell):
        for name in tools.keys() & _SHELLS:
            description = {"description": "Run it"} if name.lower() == "bash" else {}
            return ToolCall(
                name, {_SHELLS[name]: step.command, **description, **step.options}, tools[name]
            )
        wanted, arguments = "exec_command", {"cmd": step.command, **step.options}
    else:
        for name in tools:
            if re.fullmatch(rf"(.*wsctl_+)?{step.tool}", name):
                return ToolCall(name, step.arguments, tools[name])
        wanted, arguments = f"mcp__wsctl__{step.tool}", step.arguments
    if "exec" in tools:  # Codex calls its tools from JavaScript.
        source = f"text(await tools.{wanted}({json.dumps(arguments)}))"
        return ToolCall("exec", source, tools["exec"])
    if may_search and isinstance(step, Call):
        for name in tools.keys() & _SEARCHES:
            return ToolCall(name, {"query": _SEARCHES[name].format(step.tool)})
    return f"The host offers no tool for {wanted}."


class _Handler(BaseHTTPRequestHandler):
    """Also the hosts' HTTP proxy, which refuses everything because it implements no CONNECT."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = urlsplit(self.path).path
        api = next((api for api in APIS if path.endswith(api.path)), None)
        if api and self.server.model.refusal:
            refusal = self.server.model.refusal
            error = COME_BACK_LATER if refusal == "wait" else api.refusal(refusal)
            self._send("application/json", json.dumps(error.body), error.status, error.headers)
        elif api:
            stream = self.server.model.respond(path.split("/")[1], api, json.loads(body))
            self._send("text/event-stream", stream)
        elif "count" in path.lower():
            self._send("application/json", json.dumps({"input_tokens": 1, "totalTokens": 1}))
        else:
            self.send_error(404)

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *arguments):
        pass

    def _send(self, content_type, text, status=200, headers=None):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())
