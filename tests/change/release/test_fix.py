"""`change fix`, with scripts as its agents."""

import re

import pytest

from tests.change.release.support import (
    APP_USES_OLD,
    BRANCH,
    agent,
    answer,
    make_family,
    prompts,
    remove_old,
    states,
    status,
    worktree,
)
from tests.change.testing.support import (
    JS_LIB,
    JS_LIB_WITHOUT_OLD,
    PY_LIB,
    PY_USES_MID,
    npm_repo,
    plain_repo,
)
from tests.support import codes, needs_posix
from workspace_tool.hooks.watch.mail import MailSource
from wsctl_manifests.repo.paths import RepoPaths

pytestmark = pytest.mark.slow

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


def test_a_repo_behind_one_that_stays_broken_gets_no_agent(tree):
    make_family(tree, "mid", "app")
    remove_old(tree)
    result = fix(tree, "", "--tries", "1", exit_code=1)
    assert list(prompts(tree)) == ["mid-1"]
    assert [row["state"] for row in result["repos"]] == ["broken", "blocked"]


def test_no_agent_works_behind_an_untested_repo_that_uses_a_removed_symbol(tree):
    make_family(tree, "mid", "app")
    tree.json("mid", "config", "set", "test.command", "no-such-program")
    remove_old(tree)
    mid, app = fix(tree, "", exit_code=1)["steps"]
    assert "no-such-program" in mid["skipped"]
    assert ("may be in mid" in app["skipped"], prompts(tree)) == (True, {})


def test_dropping_the_dependency_is_a_failed_try_but_ending_its_use_is_a_fix(broken):
    code = (
        "toml = Path('pyproject.toml')\n"
        "if attempt == 1:\n"
        "    toml.write_text(toml.read_text().replace('[\"lib\"]', '[]'))\n"
        "else:\n"
        "    subprocess.run(['git', 'checkout', 'pyproject.toml'], check=True)\n"
        "    fix_mid()\n"
        "reply('done')\n"
    )
    result = fix(broken, code)
    assert "no longer requires lib" in prompts(broken)["mid-2"]
    assert (result["repos"][0]["basis"], len(commits(broken, "mid"))) == ("answer", 1)


def test_a_repo_that_declined_is_asked_again_once_the_library_has_changed(broken):
    declined = fix(broken, "reply('declined')", exit_code=1)
    assert (declined["repos"][0]["state"], len(declined["runs"])) == ("declined", 1)
    assert fix(broken, "", exit_code=1)["runs"] == []
    broken.write("lib/src/lib/__init__.py", PY_LIB + "# old stays\n")
    assert status(broken)["mid"]["command"]["arguments"][:2] == ["change", "fix"]
    assert fix(broken, "reply('unaffected')")["repos"][0]["basis"] == "tests"


def test_a_notice_that_a_later_edit_made_needless_is_answered_without_an_agent(broken):
    fix(broken, "", "--tries", "1", exit_code=1)
    broken.write("lib/src/lib/__init__.py", PY_LIB + "# old stays\n")
    assert fix(broken, "")["runs"] == []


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
        assert "change fix" not in (status(broken)["mid"]["next"] or "")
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


def test_a_library_in_a_worktree_and_two_consumers_in_one_clone(tree):
    """The consumers take the library by path, need an ignored file, and have untracked settings."""
    tree.write("wsctl.toml", "")
    npm_repo(tree, "lib", {"index.js": JS_LIB})
    test = "require('./secret.json'); require('node:test')('it', () => { require('./use') })\n"
    for name in ("one", "two"):
        manifest = {"name": name, "scripts": {"test": "node test.js"}}
        tree.write(
            f"mono/{name}/package.json", manifest | {"dependencies": {"lib": "file:../../lib"}}
        )
        tree.write(f"mono/{name}/use.js", "require('lib').old()\n")
        tree.write(f"mono/{name}/test.js", test)
        tree.write(f"mono/{name}/secret.json", "{}")
    plain_repo(tree, "mono", {".gitignore": "secret.json\nnode_modules\n"})
    for name in ("one", "two"):
        tree.json(f"mono/{name}", "init")
        tree.json(f"mono/{name}", "config", "set", "test.copy", "secret.json")
    tree.json("lib", "init")
    for name in ("one", "two"):
        tree.json("lib", "peers", "add", name)
    tree.git("lib", "worktree", "add", "-qb", BRANCH, "../lib-work")
    tree.write("lib-work/index.js", JS_LIB_WITHOUT_OLD)
    before = [tree.git(repo, "status", "--porcelain=v2", "--branch") for repo in ("mono", "lib")]

    def fix_all_but(repo):
        code = (
            f"call = 'older()' if repo == {repo!r} else 'greet()'\n"
            "Path('use.js').write_text(f'require(`lib`).{call}')\n"
        )
        command = ["change", "fix", "--yes", "--json", "--tries", "1", *agent(tree, code)]
        result = tree.run("lib-work", *command).json
        return {row["repo"]: row["basis"] or row["state"] for row in result["repos"]}

    assert fix_all_but("one") == {"one": "broken", "two": "tests"}
    assert fix_all_but(None) == {"one": "tests", "two": "tests"}
    assert len(commits(tree, "mono")) == 2
    assert before == [tree.git(r, "status", "--porcelain=v2", "--branch") for r in ("mono", "lib")]
    tree.git("mono", "merge", "-q", BRANCH)
    assert tree.json("lib", "change", "finish", BRANCH)["kept_branches"] == ["lib"]


def test_on_the_default_branch_it_names_change_start(tree):
    make_family(tree, "mid")
    remove_old(tree, start=False)
    outcome = tree.run("lib", "change", "fix", "--yes", *agent(tree, ""))
    assert outcome.code != 0
    assert "wsctl change start" in outcome.err


def test_it_names_the_files_that_a_commit_adds_and_a_use_that_remains(broken):
    code = KEEPS_LIB + "Path('src/mid/extra.py').write_text('import lib\\nlib.old()\\n')\n"
    outcome = broken.run("lib", "change", "fix", "--yes", "--tries", "1", *agent(broken, code))
    said = " ".join(outcome.err.split())
    assert re.search(r"do not clear it; committed \w+, which adds src/mid/extra.py", said), outcome
    row = status(broken)["mid"]
    assert row["reason"].endswith("still uses the removed lib.old at src/mid/extra.py:2")

    answer(broken, worktree("mid"), inbox(broken, "mid")[0], "done")
    row = status(broken)["mid"]
    assert (row["basis"], "but still uses the removed lib.old" in row["reason"]) == ("tests", True)
