"""Untracked state is private to its owner, and tracked files keep their modes."""

import os
import stat

import pytest

from tests.messages.support import RECORDS, answer, file_locally, inbox, messages, send
from tests.support import NOBODY, as_ordinary_user, codes, needs_posix
from workspace_tool.team.store.database import connect
from wsctl_manifests.base import atomic

pytestmark = needs_posix("file modes")
needs_root = pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="needs two users")


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def untracked_state(tree):
    """Return every file that git ignores or that is in a journal, and each one's folder."""
    found = list(tree.root.glob("*/.git/wsctl-journal/**/*"))
    for at in "ab":
        ignored = tree.git(at, "ls-files", "--others", "--ignored", "--exclude-standard").split()
        found += [tree / at / name for name in ignored]
    return {*found, *(path.parent for path in found)}


def open_to_others(paths):
    return sorted(path for path in paths if mode(path) & 0o077)


@pytest.fixture
def used(committed):
    committed.write("wsctl.toml", "")
    committed.repo("a", consumes=["b", "away"], provides=["b"])
    send(committed)
    send(committed, to="away")
    answer(committed)
    file_locally(committed, "a", "mine")
    messages(committed, "a", "announce", "-s", "news", "--body", "text")
    committed.run("b", "hook", "prompt", stdin='{"session_id": "one"}')
    return committed


def test_new_state_is_private(used):
    state = untracked_state(used)
    names = {path.name for path in state}
    assert {"outbox", "mailboxes", "groups", "told", "lock", "ids.log", "records.json"} <= names
    assert open_to_others(state) == []
    assert mode(used / RECORDS) == mode(used / "b/.prd_plugin/inbox/.gitignore") == 0o644
    assert mode(used / "b/.prd_plugin/inbox") == mode((used / RECORDS).parent) == 0o755


def test_the_next_command_closes_what_an_older_release_left_open(used):
    for path in untracked_state(used):
        path.chmod(0o755 if path.is_dir() else 0o644)
    (used / RECORDS).chmod(0o664)
    for at in "ab":
        messages(used, at, "sync")
    assert open_to_others(untracked_state(used)) == []
    assert mode(used / RECORDS) == 0o664


def test_mail_that_the_journal_restores_is_private(used):
    used.commit("b")
    used.git("b", "clean", "-fdx")
    assert len(inbox(used, "b")) == 2
    assert open_to_others(untracked_state(used)) == []


def test_no_link_is_followed(pair):
    outside = pair.write("outside/file", "")
    (pair / "a/.prd_plugin/mailboxes").symlink_to(outside.parent)
    (pair / "a/.prd_plugin/local").mkdir()
    (pair / "a/.prd_plugin/local/link").symlink_to(outside)
    send(pair)
    assert (mode(outside), mode(outside.parent)) == (0o644, 0o755)


def test_the_database_and_its_side_files_are_private(tree):
    path = tree / ".wsctl/workspace-shop.db"
    with connect(str(path)):
        state = [path.parent, *path.parent.iterdir()]
        assert {f"{path.name}-wal", f"{path.name}-shm"} <= {each.name for each in state}
        assert open_to_others(state) == []
    path.chmod(0o644)
    path.parent.chmod(0o755)
    with connect(str(path)):
        assert open_to_others(state) == []


def test_the_new_content_of_a_private_file_is_never_readable(tree, monkeypatch):
    file, modes = tree.write("settings.json", "old"), []
    file.chmod(0o600)
    monkeypatch.setattr(atomic, "_sync", lambda opened: modes.append(os.fstat(opened).st_mode))
    atomic.replace_file(str(file), b"new")
    assert stat.S_IMODE(modes[0]) == mode(file) == 0o600


def give_away(folder, user):
    for path in [folder, *folder.rglob("*")]:
        os.chown(path, user, user)


@needs_root
def test_a_user_can_read_what_root_sent(open_tree):
    open_tree.repo("a", consumes=["b"])
    open_tree.repo("b")
    give_away(open_tree.root, NOBODY)
    send(open_tree)
    assert as_ordinary_user(lambda: answer(open_tree))["findings"] == []
    assert as_ordinary_user(lambda: inbox(open_tree, "a")) == [("b:MSG-001", "unread")]


@needs_root
def test_mail_for_another_users_repo_is_held(open_tree):
    give_away(open_tree.repo("a", consumes=["b"]), NOBODY)
    give_away(open_tree.repo("b"), NOBODY - 1)
    (open_tree / "b/.prd_plugin/inbox").chmod(0o777)
    sent = as_ordinary_user(lambda: send(open_tree))
    assert (sent["outcome"], codes(sent)) == ("held", ["target-unwritable"])
    assert "another user" in sent["findings"][0]["message"]
