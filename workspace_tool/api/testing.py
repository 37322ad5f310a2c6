"""`wsctl test` in the Python API, for one repo or a whole tree."""

from collections.abc import Sequence

from workspace_tool.change.selectors import Selectors
from workspace_tool.change.testing.results import Tested
from workspace_tool.change.testing.run import Options, run_tests
from workspace_tool.change.testing.session import DEFAULT_TIMEOUT_SECONDS
from workspace_tool.core.context import Context
from wsctl_manifests.base.errors import BadInput


class CanTest:
    """The `test` method that `Repo` and `Tree` share."""

    _context: Context
    _tests_every_change: bool

    def test(
        self,
        since: str | None = None,
        *,
        with_repos: Sequence[str] = (),
        only: Sequence[str] = (),
        command: Sequence[str] = (),
        jobs: int | None = None,
        timeout: float | None = None,
        yes: bool = False,
        allow_untested: bool = False,
        use_cache: bool = True,
        dry_run: bool = False,
    ) -> Tested:
        """Run the dependants' own tests against the working copy, as `wsctl test` does.

        A repo links itself and `with_repos`, and a tree links every changed repo. This runs other
        repos' code. Without `yes`, one that is not adopted is `untested`.
        """
        for name, value in {"with_repos": with_repos, "only": only, "command": command}.items():
            if isinstance(value, str):
                raise BadInput("usage", f"`{name}` must be a list of strings, and not one string.")
        if (jobs is not None and jobs < 1) or (timeout is not None and timeout <= 0):
            raise BadInput("usage", "`jobs` and `timeout` must be greater than zero.")
        options = Options(
            command=command,
            jobs=jobs,
            timeout=timeout or DEFAULT_TIMEOUT_SECONDS,
            yes=yes,
            allow_untested=allow_untested,
            use_cache=use_cache,
            dry_run=dry_run,
        )
        selectors = Selectors(only=only, since=since, all=self._tests_every_change)
        return run_tests(self._context.reloaded(), selectors, options, with_repos=with_repos)
