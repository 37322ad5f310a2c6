"""The `wsctl` command."""

import gc
import os
import sys


def script() -> int:
    """Run `main` as a process."""
    code = main()
    gc.freeze()  # Otherwise Python searches every module and object for cycles as it exits.
    return code


def main() -> int:
    """Run the command line. Hooks bypass Typer, because they run on every prompt."""
    arguments = sys.argv[1:]
    if sys.getfilesystemencoding() != "utf-8":
        # Treat arguments and file names as UTF-8 in any locale. That requires a restart.
        os.execv(
            sys.executable, [sys.executable, "-Xutf8", "-P", "-m", "workspace_tool", *arguments]
        )
    if _is_hook(arguments):
        # Loaded late, because no other command needs it.
        from workspace_tool.hooks.main import run_hook

        return run_hook(arguments)

    # Most objects in a short command belong to its modules or to the tree, and are never garbage.
    # Scanning them for cycles would take a tenth of its time.
    gc.set_threshold(1_000_000)
    from workspace_tool.cli.main import run  # Loaded late, because the hooks must not load Typer.

    return run(arguments)


def _is_hook(arguments: list[str]) -> bool:
    first = arguments[0] if arguments else ""
    rest = arguments[2 if first in ("-C", "--repo") else first.startswith(("-C", "--repo=")) :]
    return len(rest) > 1 and rest[0] == "hook" and {"-h", "--help"}.isdisjoint(rest)


if __name__ == "__main__":
    sys.exit(script())
