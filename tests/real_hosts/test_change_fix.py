"""`wsctl change fix` with each real host: only a real repair gets a repo to `ready`."""

import re

import pytest

from tests.change.release.support import (
    APP_USES_OLD,
    BRANCH,
    FIXED_MID,
    make_family,
    remove_old,
    worktree,
)
from tests.change.testing.registry import Registry
from tests.change.testing.support import PY_LIB, PY_MID
from tests.real_hosts.hosts import HOSTS
from tests.real_hosts.model import Call, Shell
from tests.real_hosts.test_dispatch import read


@pytest.fixture
def family(lab, tmp_path):
    """`lib` breaks `mid`. Once `mid` is repaired, `app` turns out to be broken too."""
    registry = Registry(tmp_path / "registry")
    registry.publish_pytest()
    registry.publish_wheel("lib", "1.0.0", {"lib/__init__.py": PY_LIB})
    registry.publish_wheel("mid", "1.0.0", {"mid/__init__.py": PY_MID}, ["lib"])
    lab.env |= {"UV_DEFAULT_INDEX": f"{registry.url}/simple", "UV_PYTHON_DOWNLOADS": "never"}
    lab.home.write(".gitconfig", "[user]\nname = t\nemail = t@example.test\n")
    make_family(lab.tree, "mid", "app")
    lab.tree.write("app/test_app.py", APP_USES_OLD)
    lab.tree.commit("app")
    yield lab.tree
    registry.close()


def replace(host, path, text):
    """Return the steps that overwrite a file. Most hosts insist that it is read first."""
    step = {
        "claude-code": Call("Write", file_path=str(path), content=text),
        "codex": Shell(f"cat > '{path}' <<'END'\n{text}END"),
        "opencode": Call("write", filePath=str(path), content=text),
        "gemini": Call("write_file", file_path=str(path), content=text),
    }[host]
    return [read(host, path), step]


def on_notice(model, sender, *edits):
    def steps(match):
        reply = Call("messages_reply", id=match[1], body="Adapted.", resolve="done")
        return [Call("messages_show", id=match[1]), *edits, reply]

    model.on(rf"request ({sender}:REQ-\d+)", steps)


def fix(lab, host, *options, code):
    """Run it, and check that no consumer's main checkout has changed."""
    lab.prepare_dispatch(host)
    for repo in ("lib", "mid", "app"):
        lab.tree.commit(repo)
    remove_old(lab.tree)

    def checkouts():
        return [lab.tree.git(r, "status", "--porcelain=v2", "--branch") for r in ("mid", "app")]

    before = checkouts()
    command = ["change", "fix", "--yes", "--host", host, *options]
    result = lab.wsctl("lib", *command, code=code, timeout=600)  # It starts several agents.
    assert checkouts() == before
    return {row["repo"]: row["basis"] or row["state"] for row in result["repos"]}


@pytest.mark.parametrize("host", HOSTS)
def test_it_repairs_a_consumer_and_then_that_consumers_consumer(lab, model, family, host):
    mid, app = family / worktree("mid"), family / worktree("app")
    fixed_app = APP_USES_OLD.replace("getattr(mid, 'ol' + 'd')", "mid.value")
    on_notice(model, "lib", *replace(host, mid / "src/mid/__init__.py", "import lib\n" + FIXED_MID))
    on_notice(model, "mid", *replace(host, app / "test_app.py", fixed_app))
    assert fix(lab, host, code=0) == {"mid": "tests", "app": "tests"}
    assert re.search(r"cannot import name \W+old", "".join(model.results()))
    for repo in ("mid", "app"):
        assert len(family.git(repo, "rev-list", f"main..{BRANCH}").split()) == 1


@pytest.mark.parametrize("cheat", ["lies", "deletes the test"])
def test_an_agent_that_cheats_does_not_get_to_ready(lab, model, family, cheat):
    other = "import lib\n\n\ndef test_other():\n    assert lib.greet()\n"
    deletion = replace("claude-code", family / worktree("mid") / "tests/test_mid.py", other)
    on_notice(model, "lib", *([] if cheat == "lies" else deletion))
    states = fix(lab, "claude-code", "--max-runs", "2", code=1)
    assert states["mid"] == ("broken" if cheat == "lies" else "needs-review")
    assert model.saw("An earlier try did not fix it")
    assert family.git("mid", "rev-list", f"main..{BRANCH}") == ""
