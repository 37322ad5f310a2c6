"""The ways in which the testing of one repo ends early. The other repos go on."""


class Untested(Exception):
    """Nothing can be said about a repo. The message becomes the verdict's reason."""

    def __init__(self, reason: str, log: str | None = None) -> None:
        super().__init__(reason)
        self.log = log


class CommandFailed(Untested):
    """A program that had to succeed exited with an error."""


class Incompatible(Untested):
    """The package manager refuses a linked package for this dependant, so that cannot be built."""


class NothingToTest(Untested):
    """Another run cannot help: the repo has no tests, or there is no way to link the change."""


class Cancelled(BaseException):
    """The user has interrupted the run."""
