import pytest


@pytest.fixture
def checkout(tree):
    """A plain git checkout, with no .prd_plugin/."""
    tree.git(".", "init", "-q")
    return tree
