"""`change fix`, with scripts as its agents."""

import pytest

from tests.change.release.support import (
    APP_USES_OLD,
    BRANCH,
    agent,
    make_family,
    prompts,
    remove_old,
    states,
    worktree,
)
from tests.change.testing.support import PY_USES_MID
from tests.support import codes, needs_posix
from workspace_tool.hooks.watch.mail import MailSource
from wsctl_manifests.repo.paths import RepoPaths

KEEPS_LIB = "fix_mid()\nopen('src/mid/__init__.py', 'a').write('import lib\\n')\n"


@pytest.fixture
def broken(tree):
    make_family(tree, "mid")
    remove_old(tree)
    return tree


def fix(tree, code, *options, exit_code=0):
    outcome = tree.run("lib", "change", "fix", "--yes", "--json", *options, *agent(tree, code))
    assert outcome.code == exit_code, outcome
    return outcome.json


def commits(tree, repo):
    return tree.git(repo, "log", "--format=%s", f"main..{BRANCH}").splitlines()


def inbox(tree, repo):
    return [each["id"] for each in tree.json(repo, "messages", "check")["messages"]]


def test_it_repairs_a_consumer_and_then_that_consumers_consumer(tree):
    make_family(tree, "mid", "app", "calm")
    tree.write("app/test_app.py", APP_USES_OLD)
    tree.commit("app")
    remove_old(tree)
    heads = {repo: tree.git(repo, "rev-parse", "HEAD") for repo in ("mid", "app", "calm")}
    fixed_app = APP_USES_OLD.replace("getattr(mid, 'ol' + 'd')", "mid.value")
    code = (
        "shown = wsctl('messages', 'show', id)\n"
        "assert '-def old' in shown and 'broken' in shown, shown\n"
        "wsctl('messages', 'import', id)\n"
        f"if repo == 'app':\n    Path('test_app.py').write_text({fixed_app!r})\n"
        f"else:\n    exec({KEEPS_LIB!r})\n"
        "reply('done')\n"
    )
    result = fix(tree, code, "-s", "Stop using old")
    assert [(run["repo"], run["status"]) for run in result["runs"]] == [
        ("mid", "answered"),
        ("app", "answered"),
    ]
    assert [(step["repo"], step["notice_from"]) for step in result["steps"]] == [
        ("mid", "lib"),
        ("app", "mid"),
    ]
    assert states(tree) == {"mid": "tests", "app": "tests", "calm": "tests"}
    assert commits(tree, "mid") == commits(tree, "app") == ["Stop using old"]
    assert tree.git("mid", "diff", "--name-only", "main", BRANCH) == "src/mid/__init__.py\n"
    for repo, head in heads.items():
        assert (tree.git(repo, "rev-parse", "HEAD"), tree.git(repo, "status", "-s")) == (head, "")
    assert inbox(tree, "calm") == []
    assert fix(tree, "sys.exit(1)")["runs"] == []
    assert tree.json("lib", "change", "finish", BRANCH)["kept_branches"] == ["app", "lib", "mid"]


def test_a_lying_agent_gets_the_failure_back_and_does_not_get_to_ready(broken):
    result = fix(broken, "reply('done')", exit_code=1)
    assert [row["state"] for row in result["repos"]] == ["broken"]
    first, second = prompts(broken).values()
    assert "cannot import name 'old'" in second
    assert "cannot import" not in first
    assert (commits(broken, "mid"), len(inbox(broken, "mid"))) == ([], 1)


def test_deleting_the_failing_test_is_a_failed_try(broken):
    other = "import lib\n\n\ndef test_other():\n    assert lib.greet()\n"
    code = f"Path('tests/test_mid.py').write_text({other!r})\nreply('done')\n"
    result = fix(broken, code, exit_code=1)
    assert [row["state"] for row in result["repos"]] == ["needs-review"]
    assert "test_value" in prompts(broken)["mid-2"]
    assert commits(broken, "mid") == []

    # A later run goes on from that work. wsctl answers for an agent that forgets to.
    fix(broken, f"Path('tests/test_mid.py').write_text({PY_USES_MID!r})\n{KEEPS_LIB}")
    assert (len(commits(broken, "mid")), len(inbox(broken, "mid"))) == (1, 1)


@needs_posix("kill -9 and shell hooks")
def test_it_goes_on_after_a_kill_and_after_a_failing_hook(broken):
    code = KEEPS_LIB + "os.kill(os.getppid(), 9)\n"
    assert broken.spawn("lib", "change", "fix", "--yes", *agent(broken, code)).code == -9
    mail = MailSource([RepoPaths(str(broken / "mid"))])
    assert (len(mail.unread()), mail.items(mail.unread())) == (1, [])  # It wakes nobody.
    assert broken.run("lib", "dispatch", "--all", "--json", *agent(broken, "")).json["runs"] == []

    hook = broken.write("mid/.git/hooks/pre-commit", "#!/bin/sh\necho 'no way' >&2\nexit 1\n")
    hook.chmod(0o755)
    refused = fix(broken, "sys.exit(1)", exit_code=1)
    assert (codes(refused), refused["runs"]) == (["fix-failed"], [])
    assert "no way" in refused["findings"][0]["message"]

    hook.unlink()
    assert list(fix(broken, "sys.exit(1)")["commits"]) == ["mid"]
    assert (len(commits(broken, "mid")), len(inbox(broken, "mid"))) == (1, 1)
    assert list(prompts(broken)) == ["mid-1"]


def test_it_starts_no_agent_unasked_or_over_the_users_work(broken):
    asked = broken.run("lib", "change", "fix", *agent(broken, ""))
    assert (asked.code, "--yes" in asked.err, "a notice from lib" in asked.err) == (2, True, True)
    assert not (broken / worktree("mid")).exists()
    assert fix(broken, "", "--dry-run")["steps"][0]["repo"] == "mid"

    def skipped():
        (run,) = fix(broken, "", exit_code=1)["runs"]
        assert run["status"] == "skipped"
        return run["reason"]

    broken.git("mid", "switch", "-qc", BRANCH)
    assert "main checkout" in skipped()
    broken.git("mid", "switch", "-q", "main")
    broken.json("lib", "change", "start", BRANCH, "mid")
    broken.write(f"{worktree('mid')}/.prd_plugin/config.json", {"requests": {"peers": ["lib"]}})
    assert "uncommitted work" in skipped()
    broken.json("mid", "config", "set", "requests.dispatch", "false")
    assert "requests.dispatch" in skipped()
    assert (prompts(broken), inbox(broken, "mid")) == ({}, [])


def test_on_the_default_branch_it_names_change_start(tree):
    make_family(tree, "mid")
    remove_old(tree, start=False)
    outcome = tree.run("lib", "change", "fix", "--yes", *agent(tree, ""))
    assert outcome.code != 0
    assert "wsctl change start" in outcome.err
