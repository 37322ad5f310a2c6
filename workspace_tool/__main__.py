"""The `wsctl` command."""

import gc
import sys


def main() -> int:
    """Run the command line. Hooks run on every prompt, so they do not wait for Typer to load."""
    arguments = sys.argv[1:]
    if arguments[1:] and arguments[0] == "hook" and {"-h", "--help"}.isdisjoint(arguments):
        from workspace_tool.hosts.hooks import run_hook

        return run_hook(arguments[1:])

    # Most of a short command's objects are its modules, which are no garbage: looking for
    # cycles among them, while they load and again at exit, would take a tenth of its time.
    gc.set_threshold(200_000)
    from workspace_tool.cli.boundary import run

    code = run(arguments)
    gc.freeze()
    return code


if __name__ == "__main__":
    sys.exit(main())
