import pytest

from tests.change.testing.conftest import only_the_local_registry, registry  # noqa: F401


@pytest.fixture(autouse=True)
def git_identity(fenced_home):
    """`change fix` commits as the user."""
    (fenced_home / ".gitconfig").write_text("[user]\nname = t\nemail = t@example.test\n")
