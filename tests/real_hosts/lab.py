"""A tree, a home folder and a tmux server in which real hosts run against the scripted model."""

import itertools
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.real_hosts.hosts import HOSTS, environment, user_settings
from tests.support import Outcome, Sandbox

TIMEOUT_SECONDS = 120


class Lab:
    """Everything it starts gets `env` and nothing of the caller's environment."""

    def __init__(self, folder, host_programs, model):
        self.model = model
        self.tree, self.home = Sandbox(folder / "tree"), Sandbox(folder / "home")
        self.panes, self._numbers = [], itertools.count(1)
        self._socket = folder / "tmux"
        programs, temporary = folder / "bin", folder / "tmp"
        programs.mkdir()
        temporary.mkdir(mode=0o700)
        wsctl = Path(sysconfig.get_path("scripts"), "wsctl")
        for program in (wsctl, Path(shutil.which("node")), *host_programs.iterdir()):
            (programs / program.name).symlink_to(program)
        self.env = {
            **environment(model.url),
            **dict.fromkeys(("TMPDIR", "XDG_RUNTIME_DIR", "CLAUDE_CODE_TMPDIR"), str(temporary)),
            "HOME": str(self.home.root),
            "PATH": f"{programs}:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "TERM": "xterm-256color",
        }
        for path, content in user_settings(model.url).items():
            self.home.write(path, content)
        # Hosts run commands in a login shell, and /etc/profile resets PATH.
        self.home.write(".bash_profile", f"export PATH={shlex.quote(self.env['PATH'])}\n")

    def run(self, at, *command, stdin="", env=None, timeout=TIMEOUT_SECONDS):
        """Run a command to its end in a folder of the tree."""
        process = subprocess.run(
            list(map(str, command)),
            cwd=self.tree / at,
            env=self.env | (env or {}),
            input=stdin,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
        )
        return Outcome(process.returncode, process.stdout, process.stderr)

    def wsctl(self, at, *arguments, code=0, **options):
        """Run wsctl with `--json`, check its exit code, and return the result."""
        end = arguments.index("--") if "--" in arguments else len(arguments)
        outcome = self.run(at, "wsctl", *arguments[:end], "--json", *arguments[end:], **options)
        assert outcome.code == code, f"{outcome}\n{self.model.transcript()}"
        return outcome.json

    def repos(self, *names, **keys):
        """Create committed git repos that all declare each other. `keys` go to `Sandbox.repo`."""
        for name in names:
            peers = {other: f"../{other}" for other in names if other != name}
            self.tree.repo(name, peers=peers, **keys)
            self.tree.commit(name)

    def trust(self, at):
        """Record in every host that the user trusts a folder. Codex's hooks still need review."""
        folder = str(self.tree / at)
        claude = json.loads((self.home / ".claude.json").read_text())
        claude.setdefault("projects", {})[folder] = {"hasTrustDialogAccepted": True}
        self.home.write(".claude.json", claude)
        with (self.home / ".codex/config.toml").open("a") as codex:
            codex.write(f'\n[projects.{json.dumps(folder)}]\ntrust_level = "trusted"\n')
        gemini = self.home / ".gemini/trustedFolders.json"
        trusted = json.loads(gemini.read_text()) if gemini.exists() else {}
        self.home.write(gemini, trusted | {folder: "TRUST_FOLDER"})

    def prepare_dispatch(self, host):
        """Do what `dispatch` needs for a host. Only Gemini CLI needs anything."""
        if host == "gemini":
            self.trust(".")
            self.wsctl(".", "install", host, "--all")

    def headless(self, host, at, prompt, *options, env=None):
        """Run one turn of a host without a terminal."""
        *command, last = HOSTS[host].headless
        if last.startswith("-"):
            return self.run(at, *command, *options, last, prompt, env=env)
        return self.run(at, *command, last, *options, prompt, env=env)

    def start(self, host, at, *options, launcher=(), wait=True):
        """Start a host in a tmux pane. With `wait`, accept its dialogs and wait for its prompt.

        `launcher` goes in front of the command, as in `("wsctl", "agents", "run", "ann", "--")`.
        """
        pane = Pane(self, host, f"{host}-{next(self._numbers)}")
        command = shlex.join([*launcher, *HOSTS[host].interactive, *options])
        size = ("-x", "140", "-y", "45")
        keep_screen = f"{command}; exec sleep 3600"
        self.tmux("new-session", "-d", "-s", pane.name, *size, "-c", self.tree / at, keep_screen)
        self.panes.append(pane)
        if wait:
            pane.wait_until_ready()
        return pane

    def tmux(self, *arguments):
        outcome = self.run(".", "tmux", "-S", self._socket, "-f", os.devnull, *arguments)
        assert outcome.code == 0, outcome
        return outcome.out

    def wait_for(self, condition, what="the condition"):
        """Return the first true result of `condition`, or fail with the screens and transcript."""
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while not (result := condition()):
            if time.monotonic() > deadline:
                screens = "\n".join(f"--- {pane.name}\n{pane.screen()}" for pane in self.panes)
                pytest.fail(f"Timed out waiting for {what}.\n{screens}\n{self.model.transcript()}")
            time.sleep(0.25)
        return result

    def processes(self):
        """Map the id of each running process that this lab started to its command line."""
        marker, found = f"HOME={self.home.root}".encode(), {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if marker in (folder / "environ").read_bytes().split(b"\0"):
                    command = (folder / "cmdline").read_text(errors="replace")
                    found[int(folder.name)] = command.replace("\0", " ").strip()
        return found

    def close(self):
        """End every process of this lab, including Codex's daemon, which outlives its terminal."""
        while running := self.processes():
            for pid in running:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(0.05)


class Pane:
    """An interactive host. `accepted` lists the first-run dialogs that were answered."""

    def __init__(self, lab, host, name):
        self.host, self.name, self.accepted = host, name, []
        self._lab, self._target = lab, f"={name}:"

    def screen(self):
        lines = self._lab.tmux("capture-pane", "-p", "-t", self._target).splitlines()
        return "\n".join(line for line in lines if line.strip())

    def press(self, *keys):
        for key in keys:
            self._lab.tmux("send-keys", "-t", self._target, key)
            time.sleep(0.3)  # Hosts take keys that arrive together for a paste.

    def type(self, text):
        """Type one short line without submitting it."""
        self._lab.tmux("send-keys", "-t", self._target, "-l", "--", text)
        self.wait_for(re.escape(text[-30:]))

    def submit(self, text):
        self.type(text)
        time.sleep(0.8)  # An Enter that follows the text at once would count as part of it.
        self.press("Enter")

    def turn(self, text):
        """Submit a prompt, and wait until the model has ended a turn of this host."""
        model = self._lab.model
        before = model.finished_turns(self.host)
        self.submit(text)
        self._lab.wait_for(lambda: model.finished_turns(self.host) > before, "the end of the turn")

    def wait_for(self, pattern):
        self._lab.wait_for(lambda: re.search(pattern, self.screen()), f"{pattern!r} on the screen")

    def wait_until_ready(self):
        """Accept dialogs until the prompt has stayed for a while: Codex shows it before them."""
        host, idle_polls = HOSTS[self.host], 0

        def is_ready():
            nonlocal idle_polls
            screen = self.screen()
            # Gemini CLI's dialog stays above its prompt. A busy host may have ignored the keys.
            unanswered = host.dialogs.keys() - (
                self.accepted if re.search(host.ready, screen) else ()
            )
            if dialog := next((text for text in unanswered if text in screen), None):
                time.sleep(1)  # A dialog ignores keys just after it opens.
                self.press(*host.dialogs[dialog])
                self.accepted.append(dialog)
                time.sleep(2)
            idle_polls = idle_polls + 1 if not dialog and re.search(host.ready, screen) else 0
            # Codex shows its prompt while it installs its daemon, which can take many seconds.
            config = self._lab.home / ".codex/config.toml"
            has_started = self.host != "codex" or "trust_level" in config.read_text()
            idle_polls *= has_started
            return idle_polls >= 16

        self._lab.wait_for(is_ready, f"the prompt of {self.name}")

    def close(self):
        """Close the terminal, as a user does who closes its window."""
        self._lab.tmux("kill-session", "-t", f"={self.name}")
        self._lab.panes.remove(self)
