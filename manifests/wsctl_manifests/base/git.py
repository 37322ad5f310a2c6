"""Run git so that only the given folder decides which repository it reads."""

import os
import subprocess
from collections.abc import Mapping

TIMEOUT_SECONDS = 60

# The output of `git rev-parse --local-env-vars`. Git sets several of these for its own hooks.
# GIT_CONFIG_COUNT and GIT_CONFIG_PARAMETERS are left out: they hold the user's settings, and git
# itself keeps them when it enters a submodule.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_CONFIG",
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
# A clone can hold a folder that looks like a bare repository, with a config that names programs to
# run. With this setting, git 2.38 and later refuse it unless `--git-dir` names it.
_NO_EMBEDDED_REPOSITORY = ("-c", "safe.bareRepository=explicit")


class GitError(Exception):
    """Git failed. `exit_code` is None if it could not be started, or timed out."""

    def __init__(self, message: str, exit_code: int | None = None) -> None:
        super().__init__(message)
        self.exit_code = exit_code


def clean_environment(env: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Return `env` without the variables that point git at one particular repository."""
    return {name: value for name, value in env.items() if name not in _REPOSITORY_VARIABLES}


def run_git(
    folder: str | os.PathLike[str],
    *arguments: str,
    stdin: bytes = b"",
    timeout: float | None = TIMEOUT_SECONDS,
    env: Mapping[str, str] | None = None,
) -> bytes:
    """Run git in `folder` and return its output. Raise `GitError` with git's reason if it fails.

    `env` adds variables. Optional locks are off, so `git status` does not write the index.
    """
    try:
        done = subprocess.run(
            ["git", *_NO_EMBEDDED_REPOSITORY, "-C", folder, *arguments],
            env={**clean_environment(), "GIT_OPTIONAL_LOCKS": "0", **(env or {})},
            input=stdin,
            capture_output=True,
            timeout=timeout,
            check=False,
        )
    except FileNotFoundError:
        raise GitError("git is not installed, or is not on PATH") from None
    except (OSError, subprocess.TimeoutExpired) as error:
        raise GitError(f"git could not be run: {error}") from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(reason or f"git exited with code {done.returncode}", done.returncode)
    return done.stdout


def git_line(folder: str | os.PathLike[str], *arguments: str) -> str:
    """Run git, and return its output as text without the final newline."""
    return os.fsdecode(run_git(folder, *arguments)).rstrip("\n")


def resolve_commit(folder: str | os.PathLike[str], ref: str) -> str | None:
    """Return the id of the commit that `ref` names, or None if the clone has no such commit."""
    verify = ("rev-parse", "--quiet", "--verify", "--end-of-options", f"{ref}^{{commit}}")
    try:
        return git_line(folder, *verify)
    except GitError as error:
        if error.exit_code is None:
            raise
        return None
