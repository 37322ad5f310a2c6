import subprocess
import sys

import psutil
import pytest

from wsctl_manifests.base.bounded import LimitExceeded
from wsctl_manifests.base.capture import capture


def python(code):
    return [sys.executable, "-S", "-c", f"import os, sys, time\n{code}"]


def test_input_and_output_larger_than_a_pipe_pass_unchanged():
    data = bytes(range(256)) * 4096
    code = "sys.stderr.write('e' * 200000); sys.stdout.buffer.write(sys.stdin.buffer.read())"
    done = capture(python(code + "; sys.exit(3)"), stdin=data, limit=len(data))
    assert (done.returncode, done.stdout, done.stderr) == (3, data, b"e" * 200000)


def test_a_program_need_not_read_its_input():
    assert capture(python("pass"), stdin=b"x" * 2**20).returncode == 0


@pytest.mark.parametrize("descriptor", [1, 2])
def test_endless_output_is_refused_and_the_program_is_ended(descriptor):
    before = psutil.Process().children()
    with pytest.raises(LimitExceeded, match=r"the output of .*python.*limit of 1 MiB"):
        capture(python(f"while True: os.write({descriptor}, b'x' * 4096)"), limit=2**20)
    assert set(psutil.Process().children()) <= set(before)


def test_a_silent_program_times_out():
    with pytest.raises(subprocess.TimeoutExpired):
        capture(python("time.sleep(60)"), timeout=0.1)
