"""The repos that have work, in the order in which their agents may start."""

from collections.abc import Callable, Collection

from workspace_tool.hosts.dispatch.pending_work import Work

Providers = Callable[[str], Collection[str]]
"""Returns the repos that come before a repo: those that it depends on, outside its own cycle."""


class WorkQueue:
    """First come, first served, except that a notice goes to a provider before its consumers.

    A consumer's fix may depend on what its provider does about the same change.
    """

    def __init__(self, providers: Providers) -> None:
        self._providers = providers
        self._waiting: dict[str, Work] = {}
        self._taken: dict[str, Work] = {}

    def add(self, repo: str, work: Work) -> None:
        """Put a repo at the end, if it has work."""
        if work.items:
            self._waiting[repo] = work

    def clear(self) -> None:
        """Forget the repos that are waiting."""
        self._waiting.clear()

    def take(self) -> tuple[str, Work] | None:
        """Return a repo that can start now. It holds its consumers back until `release`."""
        for repo, work in self._waiting.items():
            if not self._waits_for_provider(repo, work):
                self._taken[repo] = self._waiting.pop(repo)
                return repo, work
        return None

    def release(self, repo: str) -> None:
        """Record that a repo's run has ended, or did not start."""
        del self._taken[repo]

    def _waits_for_provider(self, repo: str, work: Work) -> bool:
        if not work.notices:
            return False
        for provider in self._providers(repo):
            other = self._taken.get(provider) or self._waiting.get(provider)
            if other and other.notices & work.notices:
                return True
        return False
