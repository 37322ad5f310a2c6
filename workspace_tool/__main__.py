"""The `wsctl` command."""

import sys


def main() -> int:
    """Run the command line. Hooks run on every prompt, so they do not wait for Typer to load."""
    arguments = sys.argv[1:]
    if arguments[1:] and arguments[0] == "hook" and {"-h", "--help"}.isdisjoint(arguments):
        from workspace_tool.hosts.hooks import run_hook

        return run_hook(arguments[1:])

    from workspace_tool.cli.boundary import run

    return run(arguments)


if __name__ == "__main__":
    sys.exit(main())
