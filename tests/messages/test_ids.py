"""Whatever is typed as an id, or found as a file name, is understood or named."""

import contextlib
import tempfile

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.messages.support import repo
from tests.support import Sandbox
from workspace_tool import BadInput, NotFound
from workspace_tool.messages.storage.ids import IdIndex
from workspace_tool.messages.storage.packages import folder_for
from workspace_tool.messages.storage.store import MailStore
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.identity import id_from_folder, id_problem

typed = st.text() | st.lists(
    st.sampled_from(["a", "b", ":", "@", "REQ-", "MSG-", "0", "1", " "])
).map("".join)


@pytest.fixture(scope="module")
def ids():
    with tempfile.TemporaryDirectory() as folder:
        tree = Sandbox(folder)
        tree.repo("a", consumes=["b"])
        tree.repo("b")
        repo(tree, "b").reply(repo(tree, "a").send("b", "s", "b").id, "ok")
        store = MailStore(tree.context("b"))
        yield IdIndex(store.repo, store.threads)


@given(typed)
@example("A:req-1")
def test_what_is_found_can_be_found_again_by_its_printed_id(ids, text):
    with contextlib.suppress(NotFound, BadInput):
        found = ids.find(text)
        assert normalize_name(found.label)[:3] in normalize_name(text)
        assert ids.find(ids.printed(found.origin, found.label, found.uid)).uid == found.uid


@given(st.text(min_size=1))
def test_any_name_gives_one_safe_folder(name):
    for folder in (folder_for(name), folder_for(id_from_folder(name))):
        assert folder[0] != "."
        assert not set(folder) & set('/\\:*?"<>|\0\n')
        assert len(folder.encode()) < 255
    assert (
        id_problem(name)
        or folder_for(name) == folder_for(normalize_name(name))
        or id_problem(normalize_name(name))
    )
