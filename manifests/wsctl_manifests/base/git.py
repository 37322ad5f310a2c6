"""Run git so that only the given folder decides which repository it reads."""

import os
from collections.abc import Mapping

TIMEOUT_SECONDS = 60
MAX_OUTPUT_BYTES = 512 * 2**20  # A merge reads `requests.json` from git.

# The output of `git rev-parse --local-env-vars`. Git sets several of these for its own hooks.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
        "GIT_CONFIG_COUNT",
        "GIT_CONFIG_PARAMETERS",
        "GIT_DIR",
        "GIT_GRAFT_FILE",
        "GIT_IMPLICIT_WORK_TREE",
        "GIT_INDEX_FILE",
        "GIT_INTERNAL_SUPER_PREFIX",
        "GIT_NO_REPLACE_OBJECTS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_REPLACE_REF_BASE",
        "GIT_SHALLOW_FILE",
        "GIT_WORK_TREE",
    }
)


class GitError(Exception):
    """Git failed. `exit_code` is None if it could not be started, or timed out."""

    def __init__(self, message: str, exit_code: int | None = None) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def clean_environment(env: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Return `env` without the variables that point git at one particular repository."""
    return {name: value for name, value in env.items() if name not in _REPOSITORY_VARIABLES}


def run_git(
    folder: str, *arguments: str, stdin: bytes = b"", timeout: float | None = TIMEOUT_SECONDS
) -> bytes:
    """Run git in `folder` and return its output. Raise `GitError` with git's reason if it fails.

    Optional locks are off, so a query such as `git status` does not write the index.
    """
    import subprocess

    from wsctl_manifests.base.capture import capture

    try:
        done = capture(
            ["git", "-C", folder, *arguments],
            env=clean_environment() | {"GIT_OPTIONAL_LOCKS": "0"},
            stdin=stdin,
            limit=MAX_OUTPUT_BYTES,
            timeout=timeout,
        )
    except FileNotFoundError:
        raise GitError("git is not installed, or is not on PATH") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git could not be run: {error}") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(reason or f"git exited with code {done.returncode}", done.returncode)
    return done.stdout
