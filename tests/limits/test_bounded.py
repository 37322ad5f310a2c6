import io
import os
import sys
from unittest import mock

import pytest

from wsctl_manifests.base.bounded import LimitExceeded, ReadRefused, read_file, read_stream


class Endless(io.RawIOBase):
    served = 0

    def read(self, size):
        self.served += size
        return b"x" * size


@pytest.mark.parametrize("content", [b"", b"a\r\n\x1ab", b"x" * 100])
def test_a_file_up_to_the_limit_is_read_unchanged(tree, content):
    assert read_file(str(tree.write("file", content)), 100) == content


def test_a_larger_file_is_refused_with_its_name_and_the_limit(tree):
    path = str(tree.write("file", b"x" * 101))
    with pytest.raises(LimitExceeded, match="limit of 100 bytes") as refused:
        read_file(path, 100)
    assert refused.value.filename == path


def test_a_folder_is_refused(tree):
    with pytest.raises(ReadRefused, match="not a regular file"):
        read_file(str(tree.root), 100)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no FIFOs")
def test_a_fifo_is_refused_without_waiting_for_a_writer(tree):
    os.mkfifo(tree / "fifo")
    with pytest.raises(ReadRefused, match="not a regular file"):
        read_file(str(tree / "fifo"), 100)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_file_that_understates_its_size_is_still_limited():
    assert read_file("/proc/self/stat", 4096).startswith(b"%d " % os.getpid())
    with pytest.raises(LimitExceeded):
        read_file("/proc/self/stat", 10)


def test_an_endless_stream_is_refused_one_byte_after_the_limit():
    stream = Endless()
    with pytest.raises(LimitExceeded, match="1 MiB"):
        read_stream(stream, 2**20, "stdin")
    assert stream.served == 2**20 + 1


def test_a_file_that_windows_is_replacing_is_read_a_moment_later(tree, monkeypatch):
    path = str(tree.write("file", b"data"))
    monkeypatch.setattr("wsctl_manifests.base.bounded._OPEN_PAUSES", (0,))
    with mock.patch("os.open", wraps=os.open, side_effect=[PermissionError, mock.DEFAULT]):
        assert read_file(path, 100) == b"data"
