"""A real `sshd` on loopback, with keys, settings and a home folder of its own."""

import getpass
import json
import os
import re
import shlex
import socket
import subprocess
import sysconfig
import threading
from contextlib import suppress
from pathlib import Path

from tests.support import PROJECT, WSCTL, Sandbox, require_program
from tests.team.direct.support import until

SCRIPTS = Path(sysconfig.get_path("scripts"))


class Desk:
    """The machine that has the tree. `bin` has an `ssh` that reads only this test's settings."""

    def __init__(self, folder):
        sshd, ssh = require_program("/usr/sbin/sshd"), require_program("ssh")
        self.files = files = Sandbox(folder)
        self.bin = files / "bin"
        for name in ("host-key", "key"):
            keygen = [require_program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f"]
            subprocess.run([*keygen, files / name], check=True)
        self.public_key = (files / "key.pub").read_text()
        self.authorize(self.public_key)
        files.write("known-hosts", f"desk {(files / 'host-key.pub').read_text()}")
        (files / "home/.local/bin").mkdir(parents=True)
        (files / "home/.local/bin/wsctl").symlink_to(SCRIPTS / "wsctl")
        files.write(
            "sshd-config",
            f"""
            HostKey "{files / "host-key"}"
            AuthorizedKeysFile "{files / "authorized-keys"}"
            SetEnv "HOME={files / "home"}" "PATH={files / "home/.local/bin"}:/usr/bin:/bin"
            Subsystem sftp internal-sftp
            PermitUserRC no
            StrictModes no
            """,
        )
        if os.getuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)  # Otherwise only its service creates this.
        self.network = Network([sshd, "-i", "-f", files / "sshd-config", "-E", files / "log"])
        files.write(
            "ssh-config",
            f"""
            HostName 127.0.0.1
            Port {self.network.port}
            HostKeyAlias desk
            UserKnownHostsFile "{files / "known-hosts"}"
            GlobalKnownHostsFile /dev/null
            IdentityFile "{files / "key"}"
            IdentitiesOnly yes
            IdentityAgent none
            KexAlgorithms curve25519-sha256
            """,
        )
        self.ssh = [ssh, "-F", str(files / "ssh-config")]
        files.write("bin/ssh", f'#!/bin/sh\nexec {shlex.join(self.ssh)} "$@"\n').chmod(0o755)

    def address(self, repo):
        return f"ssh://{getpass.getuser()}@desk{repo}"

    def authorize(self, line):
        self.files.write("authorized-keys", line)

    def restrict_to(self, repo):
        """Use the line that the docs give. Only its repo and its key are filled in."""
        docs = (PROJECT / "docs/agents.md").read_text(encoding="utf-8")
        [line] = re.findall("^restrict,.*", docs, re.MULTILINE)
        line = line.replace("/code/billing", str(repo))
        self.authorize(line.replace("ssh-ed25519 AAAA...", self.public_key))

    def replace_wsctl(self, script):
        (self.files / "home/.local/bin/wsctl").unlink()
        self.files.write("home/.local/bin/wsctl", f"#!/bin/sh\n{script}\n").chmod(0o755)


class Network:
    """A port on loopback that starts `sshd` for each connection, as inetd does, and can fail.

    While `is_down`, it closes each new connection. While `is_deaf`, what `sshd` sends is lost.
    """

    def __init__(self, sshd):
        self.opened = self.lost_bytes = 0
        self.is_down = self.is_deaf = False
        self._sshd, self._sockets, self._servers = sshd, [], []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    @property
    def open(self):
        return sum(server.poll() is None for server in self._servers)

    def cut(self):
        """Break every connection."""
        for each in self._sockets:
            _shut(each)
        self.is_deaf = False

    def close(self):
        _shut(self._listener)
        self.cut()
        until(lambda: not self.open)
        for each in (self._listener, *self._sockets):
            each.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                self.opened += 1
                if self.is_down:
                    client.close()
                    continue
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                ours, theirs = socket.socketpair()
                self._sockets += [client, ours]
                with theirs:
                    self._servers.append(subprocess.Popen(self._sshd, stdin=theirs, stdout=theirs))
                for ends in ((client, ours, False), (ours, client, True)):
                    threading.Thread(target=self._copy, args=ends, daemon=True).start()

    def _copy(self, source, target, is_from_server):
        with suppress(OSError):
            while data := source.recv(2**16):
                if is_from_server and self.is_deaf:
                    self.lost_bytes += len(data)
                else:
                    target.sendall(data)
        _shut(target)


def _shut(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


class Server:
    """`wsctl mcp` as a host runs it, with the request and its result as separate steps."""

    def __init__(self, folder):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        self.process = subprocess.Popen([*WSCTL, "mcp"], cwd=folder, text=True, **pipes)
        self._id = 0
        client = {"name": "test", "version": "1"}
        self.ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        self.result()
        self._write({"method": "notifications/initialized"})

    def __call__(self, tool, **arguments):
        self.ask("tools/call", name=tool, arguments=arguments)
        return self.result()["structuredContent"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.__exit__(None, None, None)

    def ask(self, method, **params):
        self._id += 1
        self._write({"id": self._id, "method": method, "params": params})

    def result(self):
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        return json.loads(line)["result"]

    def _write(self, message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)
