import errno
import os
import signal
import stat
from contextlib import suppress

import pytest

from tests.support import IS_WINDOWS, in_child, symlink
from wsctl_manifests.base import atomic
from wsctl_manifests.base.errors import BadInput, Refused, TryAgain
from wsctl_manifests.base.locks import locked
from wsctl_manifests.documents.changes import Changes


def edit(path, keys, value, *, dry_run=False):
    changes = Changes(str(path.parent))
    changes.edit(str(path)).set(keys, value)
    return changes.finish(dry_run=dry_run)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_edit_keeps_the_encoding_line_ends_indent_and_mode(tree, encoding):
    before = '{\r\n\t"z": 1.50,\r\n\t"Repository": {\r\n\t\t"ID": "auto"\r\n\t}\r\n}'
    path = tree.write("m.json", before.encode(encoding))
    path.chmod(0o640)
    edit(path, ("repository", "id"), "é")
    assert path.read_bytes() == before.replace("auto", "é").encode(encoding)
    assert stat.S_IMODE(path.stat().st_mode) == (0o666 if IS_WINDOWS else 0o640)


def test_a_toml_edit_keeps_comments_and_line_ends(tree):
    path = tree.write("m.toml", "# ours\r\n[scan]  # why\r\nmax_depth = 2\r\n")
    edit(path, ("scan", "exclude"), ["old/"])
    assert (
        path.read_bytes() == b'# ours\r\n[scan]  # why\r\nmax_depth = 2\r\nexclude = ["old/"]\r\n'
    )


def test_a_dry_run_shows_the_diff_and_writes_nothing(tree):
    path = tree.write("m.json", {"a": 1})
    [change] = edit(path, ("a",), 2, dry_run=True)
    assert '-  "a": 1\n+  "a": 2\n' in change.diff
    assert '"a": 1' in path.read_text()


def test_an_edit_through_a_link_keeps_the_link(tree):
    real = tree.write("real.json", {})
    symlink(tree / "link.json", real)
    edit(tree / "link.json", ("a",), 1)
    assert (tree / "link.json").is_symlink()
    assert '"a": 1' in real.read_text()


@pytest.mark.parametrize(
    ("content", "error"),
    [('{"a": {/* keep */}}', Refused), ('{"a": ', BadInput), ("[]", BadInput), ("", BadInput)],
)
def test_a_file_that_cannot_be_edited_safely_is_unchanged(tree, content, error):
    path = tree.write("m.json", content)
    with pytest.raises(error, match=r"m\.json:1"):
        edit(path, ("a",), 1)
    assert path.read_text() == content


def test_a_file_that_changed_meanwhile_is_not_overwritten(tree):
    path = tree.write("m.json", {})
    changes = Changes(str(tree.root))
    changes.edit(str(path)).set(("a",), 1)
    path.write_text('{"theirs": 1}')
    with pytest.raises(TryAgain):
        changes.finish(dry_run=False)
    assert path.read_text() == '{"theirs": 1}'


def test_a_replace_that_fails_briefly_is_retried(tree, monkeypatch):
    real, failures = os.replace, [PermissionError(errno.EACCES, "in use")] * 2

    def flaky(source, target):
        if failures:
            raise failures.pop()
        real(source, target)

    monkeypatch.setattr(os, "replace", flaky)
    atomic.replace_file(str(tree / "f"), b"new")
    assert (tree.snapshot(), failures) == ({"f": b"new"}, [])


@pytest.mark.parametrize("has_links", [True, False])
def test_a_new_file_never_replaces_another(tree, monkeypatch, has_links):
    def unsupported(*_):
        raise OSError(errno.EOPNOTSUPP, "no hard links here")

    if not has_links:
        monkeypatch.setattr(os, "link", unsupported)
    assert atomic.create_exclusive(str(tree / "f"), b"first")
    assert not atomic.create_exclusive(str(tree / "f"), b"second")
    assert tree.snapshot() == {"f": b"first"}


def test_a_lock_is_released_when_its_holder_is_killed(tree, monkeypatch):
    monkeypatch.setattr("wsctl_manifests.base.locks.LOCK_TIMEOUT_SECONDS", 0.05)
    lock = str(tree / "lock")

    def die_holding():
        with locked(lock):
            os.kill(os.getpid(), signal.SIGKILL)

    assert in_child(die_holding) is None
    with locked(lock), pytest.raises(TryAgain), locked(lock):
        pass


def test_a_file_system_with_no_locks_is_named_as_the_cause(tree, monkeypatch):
    def missing(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    for name in ("flock", "lockf"):
        monkeypatch.setattr(pytest.importorskip("fcntl"), name, missing)
    with pytest.raises(TryAgain, match="cannot be locked") as caught, locked(str(tree / "lock")):
        pass
    assert "local disk" in caught.value.hint


def test_a_lock_excludes_other_processes_where_flock_is_missing(tree, monkeypatch):
    def missing(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    def is_busy():
        with suppress(TryAgain), locked(str(tree / "lock"), timeout=0):
            return False
        return True

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", missing)
    with locked(str(tree / "lock")):
        assert (is_busy(), in_child(is_busy)) == (True, True)
    assert in_child(is_busy) is False
