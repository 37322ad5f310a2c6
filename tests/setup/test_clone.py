import shutil
import signal

import pytest

from tests.change.support import posix_only, started, wait_until
from tests.support import Sandbox, codes, symlink
from wsctl_manifests.base.urls import without_credentials


@pytest.fixture
def remotes(tmp_path):
    remotes = Sandbox(tmp_path / "remotes")
    for name in ("lib", "app"):
        remotes.repo(name)
        remotes.commit(name)
    return remotes


def listing(tree, entries):
    tree.write("wsctl.toml", "[repos]\n" + "".join(f"'{p}' = '{u}'\n" for p, u in entries.items()))


def statuses(result):
    return [(each["path"], each["status"]) for each in result["results"]]


def test_git_state_and_selectors(tree, remotes):
    tree.git(".", "clone", remotes / "lib")
    tree.repo("plain", consumes=["lib"])
    tree.repo("other")
    tree.write("lib/draft", "")
    tree.git("lib", "commit", "--allow-empty", "-m", "mine")
    remotes.commit("lib")  # It is not fetched.
    repos = tree.json(".", "repos", "--git", "--dependents-of", "lib")["repos"]
    state = {"branch": "main", "dirty": True, "ahead": 1, "behind": 0}
    assert [repo["git"] for repo in repos] == [state | {"remote": str(remotes / "lib")}, None]
    assert "dirty, 1 ahead" in tree.run(".", "repos", "--git").out
    assert "git" not in tree.json(".", "repos")["repos"][0]
    tree.write("lib/.git/index", "broken")
    assert codes(tree.json(".", "repos", "--git")) == ["git-failed"]


def test_one_saved_file_gives_a_teammate_the_tree(tree, remotes, tmp_path):
    tree.git(".", "clone", remotes / "app", "my shop/app.v2")
    tree.git(".", "clone", remotes / "lib", "my shop/app.v2/lib")
    tree.git("my shop/app.v2", "remote", "set-url", "origin", "../../../remotes/app")
    tree.repo("my shop/app.v2/package")
    tree.repo("local")
    file = tree.write("wsctl.toml", "# Ours.\n")
    assert tree.json(".", "repos", "--save", "--dry-run")["changes"]
    assert file.read_text() == "# Ours.\n"
    assert codes(tree.json(".", "repos", "--save")) == ["remote-unsaved"]
    assert tree.json(".", "repos", "--save")["changes"] == []
    assert file.read_text().startswith("# Ours.\n")
    mate = Sandbox(tmp_path / "mate")
    shutil.copy(file, mate.root)
    paths = ["my shop/app.v2", "my shop/app.v2/lib"]
    for options, status in ((["--dry-run"], "missing"), ([], "cloned"), ([], "exists")):
        assert statuses(mate.json(".", "clone", *options)) == [(path, status) for path in paths]
    listed = mate.json(".", "repos")
    assert ([repo["id"] for repo in listed["repos"]], codes(listed)) == (["app", "lib"], [])


def test_saving_keeps_other_entries_and_no_secret(tree, remotes):
    tree.git(".", "clone", remotes / "lib")
    tree.git("lib", "remote", "set-url", "origin", "https://SECRET@example.test/lib.git")
    listing(tree, {"gone": "old"})
    assert "SECRET" not in tree.run(".", "repos", "--save", "--git", "--json").out
    assert (tree / "wsctl.toml").read_text().splitlines()[1:] == [
        "'gone' = 'old'",
        'lib = "https://example.test/lib.git"',
    ]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://me:S@example.test:8443/a", "https://example.test:8443/a"),
        ("https://me@corp:S@S@example.test/a", "https://example.test/a"),
        ("https://me:S/S@example.test/a", "https://example.test/a"),
        ("https://example.test/a?private_token=S", "https://example.test/a"),
        ("ssh://git:S@example.test/a", "ssh://git@example.test/a"),
        ("git:S@example.test:a", "git@example.test:a"),
        ("git@example.test:a/b", None),
        ("https://example.test:8443/@team/a", None),
        ("https://[::1]:8443/@team/a", None),
        ("/srv/a@b", None),
    ],
)
def test_secrets_are_removed_from_a_url(url, expected):
    assert without_credentials(url) == (expected or url)


def test_unsafe_entries_are_refused_and_the_rest_is_cloned(tree, remotes, tmp_path):
    good = remotes / "lib"
    paths = ["../out", "a/../../out", "..\\out", str(tmp_path / "out"), ".", "ok/.git/hooks/x"]
    urls = ["--upload-pack=true", "ext::true", "ssh://-oX=true/a", "me@-oX:a", "made-up://a", ""]
    entries = dict.fromkeys(paths, good) | {f"u{n}": url for n, url in enumerate(urls)}
    listing(tree, entries | {"ok": good})
    result = dict(statuses(tree.json(".", "clone", code=1)))
    assert result == dict.fromkeys(entries, "refused") | {"ok": "cloned"}
    assert not (tmp_path / "out").exists()


@posix_only
def test_a_symlink_in_a_parent_does_not_lead_out_of_the_root(tree, remotes):
    symlink(remotes / "app/link", remotes.root)
    remotes.commit("app")
    listing(tree, {"app/link/x": remotes / "lib", "app": remotes / "app"})
    assert statuses(tree.json(".", "clone", code=1)) == [
        ("app", "cloned"),
        ("app/link/x", "refused"),
    ]


def test_a_failure_leaves_no_folder_and_an_existing_one_is_untouched(tree, remotes):
    tree.write("mine/file", "x")
    listing(tree, {"a/b": remotes / "none", "a/b/c": remotes / "lib", "mine": remotes / "lib"})
    before = tree.snapshot()
    result = tree.json(".", "clone", code=1)
    assert statuses(result) == [("a/b", "failed"), ("a/b/c", "skipped"), ("mine", "exists")]
    assert "does not exist" in result["results"][0]["reason"]
    assert tree.snapshot() == before


@posix_only
def test_ctrl_c_leaves_no_half_clone(tree, remotes, fenced_home):
    home = Sandbox(fenced_home)
    home.write("hooks/post-checkout", "#!/bin/sh\ntouch ~/began; sleep 600\n").chmod(0o755)
    home.write(".gitconfig", "[core]\nhooksPath = ~/hooks\n")
    listing(tree, {"lib": remotes / "lib"})
    with started(tree, "clone") as process:
        wait_until((home / "began").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
    assert list(tree.snapshot()) == ["wsctl.toml"]


@posix_only
def test_a_killed_clone_is_not_taken_for_a_whole_one(tree, remotes, fenced_home):
    home = Sandbox(fenced_home)
    hook = "#!/bin/sh\ntouch ~/began; until [ -e ~/end ]; do sleep 0.05; done\n"
    home.write("hooks/post-checkout", hook).chmod(0o755)
    home.write(".gitconfig", "[core]\nhooksPath = ~/hooks\n")
    listing(tree, {"lib": remotes / "lib", "lib/app": remotes / "app"})
    with started(tree, "clone") as process:
        wait_until((home / "began").exists)
        process.kill()
        process.wait()
    home.write("end", "")
    assert statuses(tree.json(".", "clone", code=1)) == [("lib", "failed"), ("lib/app", "skipped")]
    shutil.rmtree(tree / "lib")
    assert statuses(tree.json(".", "clone")) == [("lib", "cloned"), ("lib/app", "cloned")]
    assert not list(tree.root.rglob(".wsctl-clone-*"))


@pytest.mark.parametrize("condition", ["work/", "work/lib/", "work/lib/.git"])
def test_settings_for_the_target_folder_apply(tree, remotes, fenced_home, condition):
    home = Sandbox(fenced_home)
    home.write("work.config", f'[url "{remotes.root.as_posix()}/"]\ninsteadOf = file:///nowhere/\n')
    folder = f"{tree.root.as_posix()}/{condition}"
    home.write(".gitconfig", f'[includeIf "gitdir:{folder}"]\npath = work.config\n')
    listing(tree, {"work/lib": "file:///nowhere/lib"})
    assert statuses(tree.json(".", "clone")) == [("work/lib", "cloned")]


def test_settings_from_the_environment_reach_clone_and_exec(tree, remotes):
    key = f"url.{remotes.root.as_posix()}/.insteadOf"
    env = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": key, "GIT_CONFIG_VALUE_0": "ours://"}
    listing(tree, {"lib": "ours://lib"})
    assert statuses(tree.json(".", "clone", env=env)) == [("lib", "cloned")]
    assert tree.run(".", "exec", "--only", "lib", "--", "git", "fetch", env=env).code == 0


@pytest.mark.parametrize(("text", "code"), [("", 4), ("repos = 1", 2), ("[repos]\na.b = 'u'", 2)])
def test_a_missing_or_malformed_list_is_an_error(tree, text, code):
    tree.write("wsctl.toml", text)
    assert "wsctl.toml" in tree.json(".", "clone", code=code)["error"]["message"]
