import shutil

import pytest

from tests.support import Sandbox


@pytest.fixture(scope="session")
def built_trees():
    return {}


@pytest.fixture
def copy_of(tree, built_trees, tmp_path_factory):
    """Return a function that fills `tree` with what `build` makes. Each `build` runs only once."""

    def copy(build):
        if build not in built_trees:
            original = Sandbox(tmp_path_factory.mktemp("built"))
            build(original)
            built_trees[build] = original.root
        shutil.copytree(built_trees[build], tree.root, symlinks=True, dirs_exist_ok=True)
        return tree

    return copy
