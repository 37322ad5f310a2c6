import os

import pytest


@pytest.fixture(autouse=True)
def no_fsync(monkeypatch):
    """Skip flushing to disk, which matters only when the power fails."""
    monkeypatch.setattr(os, "fsync", lambda _: None)


@pytest.fixture
def committed(pair):
    """`pair`, with each repo committed to a git repository of its own."""
    for at in "ab":
        pair.commit(at)
    return pair
