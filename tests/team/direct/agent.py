"""A stand-in for an agent host, with a prompt, bracketed paste and wsctl's hooks.

It logs to FOLDER: `bytes` has all its input, and `prompts` what was submitted. A line written to
the pipe `control` is drawn on its screen, except that `stop` runs that hook. Each finished action
adds a line to `done`.
"""

import codecs
import json
import os
import select
import sys
import time
import tty

import workspace_tool.hooks.workspace
import workspace_tool.team.direct.tmux  # noqa: F401 - loaded once, for every hook
from workspace_tool.hooks.main import respond
from workspace_tool.hooks.payload import HookCall

START, END = "\x1b[200~", "\x1b[201~"
folder, *options = sys.argv[1:]
enter_grace = (
    1e9 if "swallows-enter" in options else 0.4 if "ignores-early-enter" in options else -1
)


def log(name, text):
    with open(os.path.join(folder, name), "a", encoding="utf-8", newline="") as file:
        file.write(text)


def draw(text):
    os.write(1, text.replace("\n", "\r\n").encode())


def hook(event, **payload):
    """Run a hook in a child process, as a real host does. Forking avoids starting Python again."""
    if os.fork() == 0:
        log("output", str(respond(event, HookCall({"session_id": folder, **payload}))))
        os._exit(0)
    os.wait()


def stop():
    hook("stop")
    log("done", "stop\n")


def submit(text):
    log("prompts", json.dumps(text) + "\n")
    hook("prompt", prompt=text)
    draw("\nthinking\n> ")
    stop()


class Prompt:
    def __init__(self):
        self.pending, self.draft, self.pasted_at = "", "", 0.0

    def take(self, text):
        self.pending += text
        while self.pending and not START.startswith(self.pending):
            if not self.pending.startswith(START):
                key, self.pending = self.pending[0], self.pending[1:]
                self.press(key)
            elif END in self.pending:
                pasted, self.pending = self.pending[len(START) :].split(END, 1)
                self.draft, self.pasted_at = self.draft + pasted, time.monotonic()
                shown = pasted if "shows-pastes" in options else "[pasted text]"
                draw("\nAllow it? [y/n] " if "asks" in options else shown)
            else:
                return

    def press(self, key):
        if key in "\r\n" and time.monotonic() - self.pasted_at > enter_grace:
            submit(self.draft)
            self.draft = ""
        else:
            self.draft += key
            draw("" if "hides-keys" in options else key)


def main():
    control = os.open(os.path.join(folder, "control"), os.O_RDWR)
    decoder, prompt = codecs.getincrementaldecoder("utf-8")(), Prompt()
    if "reads-lines" not in options:
        tty.setraw(0)
    log("token", os.environ["WSCTL_AGENT_TOKEN"])
    draw("\x1b[?2004h\n> ")
    stop()
    while True:
        if control in select.select([0, control], [], [])[0]:
            order = json.loads(os.read(control, 4096))
            if order == "stop":
                stop()
            else:
                draw(order)
                log("done", "drawn\n")
        elif data := os.read(0, 65536):
            text = decoder.decode(data)
            log("bytes", text)
            prompt.take(text)
        else:
            return


main()
