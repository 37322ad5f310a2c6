"""A tree-wide edit that is killed and run again ends as an uninterrupted one does."""

import itertools
import os
import shutil
from contextlib import suppress
from unittest import mock

import pytest

from tests.manifests.packages.support import checkout
from tests.support import Sandbox
from workspace_tool.audit.run import run_audit
from workspace_tool.hosts.install.apply import install_host, uninstall_host
from workspace_tool.setup.init_all import init_all
from workspace_tool.setup.suggest import suggest_dependencies
from wsctl_manifests.base import atomic


class Killed(BaseException):
    pass


def clones(tree):
    package = {"name": "x", "description": "X", "workspaces": ["p"]}
    checkout(tree, "x/api", {"package.json": package, "p/package.json": {"name": "@x/p"}})
    checkout(tree, "y/api", {"package.json": {"dependencies": {"x": "1"}}})


def faulty(tree):
    clones(tree)
    init_all(tree.context())
    tree.repo("old", "auto", consumes=["old"], peers={"was": "../new"})
    tree.repo("new", "auto", inbox=False)


def twins(tree):
    tree.write("wsctl.toml", "")
    tree.repo("z", "auto", inbox=False)
    tree.repo("x/api", "auto")
    tree.repo("y/api", "auto", peers={"web": "../../web"})
    tree.repo("web", "auto", peers={"api": "../y/api", "gone": "../gone"})


def configured(tree):
    tree.write("wsctl.toml", "")
    tree.repo("a")
    tree.repo("b")
    tree.write("b/.mcp.json", "{ }")
    tree.write("b/AGENTS.md", "No line ending")


def installed(tree):
    configured(tree)
    install_host(tree.context(), "claude-code", all_repos=True)


EDITS = {
    "init": (clones, lambda tree: init_all(tree, packages=True)),
    "suggest": (faulty, lambda tree: suggest_dependencies(tree, apply=True, mutual=True)),
    "fix": (faulty, lambda tree: run_audit(tree, fix=True)),
    "fix-twins": (twins, lambda tree: run_audit(tree, fix=True)),
    "install-claude": (configured, lambda tree: install_host(tree, "claude-code", all_repos=True)),
    "install-codex": (configured, lambda tree: install_host(tree, "codex", all_repos=True)),
    "uninstall": (installed, lambda tree: uninstall_host(tree, "claude-code", all_repos=True)),
}


@pytest.mark.parametrize("name", EDITS)
def test_the_second_run_ends_with_the_same_files(tmp_path, name):
    prepare, edit = EDITS[name]
    prepare(start := Sandbox(tmp_path / "start"))

    def run(kill_at):
        tree = Sandbox(shutil.copytree(start.root, tmp_path / str(kill_at)))
        steps, unlink, rmdir, is_dead = itertools.count(1), os.unlink, os.rmdir, False

        def step(action):
            def run_or_die(target):
                nonlocal is_dead
                # A killed process does not clean up after itself.
                if is_dead := is_dead or (os.path.exists(target) and next(steps) == kill_at):
                    raise Killed
                action(target)

            return run_or_die

        with (
            mock.patch.object(atomic, "_sync", step(lambda _: None)),
            mock.patch.multiple(os, unlink=step(unlink), rmdir=step(rmdir)),
            suppress(Killed),
        ):
            edit(tree.context())
        with mock.patch.object(atomic, "_sync"):
            edit(tree.context())
        return tree.snapshot(), next(steps)

    whole, count = run(0)
    assert count > 2
    assert whole != start.snapshot()
    for kill_at in range(1, count):
        assert run(kill_at)[0] == whole, f"killed at step {kill_at}"


def test_registering_the_merge_driver_again_removes_what_a_kill_left(tree):
    tree.repo("a")
    tree.git("a", "init")
    left = tree.write("a/.git/info/.wsctl-tmp-0123456789ab", "")
    tree.json("a", "init")
    assert "merge=" in (tree / "a/.git/info/attributes").read_text()
    assert not left.exists()
