from tests.messages.conftest import no_fsync  # noqa: F401
