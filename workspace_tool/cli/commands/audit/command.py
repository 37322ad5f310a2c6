"""The options of `wsctl audit`."""

import os
import sys
from typing import Annotated, Literal

import typer

from workspace_tool.audit.run import Audit, run_audit
from workspace_tool.cli.command import command
from workspace_tool.cli.commands.audit.github import append_step_summary, print_annotations
from workspace_tool.cli.commands.audit.text import print_report
from workspace_tool.cli.output import (
    paragraph,
    progress,
)
from workspace_tool.core.context import Context
from wsctl_manifests.base.bounded import read_line
from wsctl_manifests.base.errors import BadInput

_EXAMPLE = """\
wsctl audit
wsctl audit identity --fix --dry-run
wsctl audit identity --pin legacy/api=legacy-api
wsctl audit routing --require-mutual --format github"""

_MAX_ANSWER_BYTES = 4096
_Names = list[str] | None


def _repeatable(flag: str, metavar: str, text: str) -> object:
    return typer.Option(flag, metavar=metavar, help=f"{text} Repeatable.")


def _exit_code(result: Audit) -> int:
    return int(not result.passed)


@command(None, example=_EXAMPLE, exit_code=_exit_code, selects_findings=True, interactive=True)
def audit(
    context: Context,
    group: Annotated[
        str | None,
        typer.Argument(metavar="[identity|routing|transport]", help="The default is all three."),
    ] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Apply the automatic fixes.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the fixes as a diff; write nothing.")
    ] = False,
    pin: Annotated[_Names, _repeatable("--pin", "REPO=ID", "Set the id of a repo or path.")] = None,
    assign: Annotated[
        _Names, _repeatable("--assign", "REPO=NAME", "Set a repo's workspace.")
    ] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
    require_mutual: Annotated[
        bool, typer.Option("--require-mutual", help="Make one-sided declarations errors.")
    ] = False,
    standalone: Annotated[
        bool, typer.Option("--standalone", help="Check this checkout alone, as in its own CI.")
    ] = False,
    against: Annotated[
        str | None,
        typer.Option(
            "--against", metavar="FILE", help="Also check it against a JSON export of the tree."
        ),
    ] = None,
    repos: Annotated[_Names, _repeatable("--id", "REPO", "Only this repo.")] = None,
    owner: Annotated[_Names, _repeatable("--owner", "NAME", "Only this owner's repos.")] = None,
    workspace: Annotated[_Names, _repeatable("--workspace", "NAME", "Only this workspace.")] = None,
    code: Annotated[_Names, _repeatable("--code", "CODE", "Only this finding code.")] = None,
    limit: Annotated[
        int,
        typer.Option(
            "--limit", min=0, metavar="N", help="Entries for each code in text; 0 is all."
        ),
    ] = 5,
    format: Annotated[
        Literal["text", "json", "github"],
        typer.Option("--format", help="github prints annotations for GitHub Actions."),
    ] = "text",
) -> Audit:
    """Check identity, routing and transport in every repo.

    The exit code is 1 if there is an error, or with --strict a warning. `wsctl explain CODE`
    describes a finding, and [[audit.ignore]] in wsctl.toml accepts one.
    """
    is_prompting = (
        fix and not dry_run and format == "text" and bool(sys.stdin) and sys.stdin.isatty()
    )
    with progress(enabled=not is_prompting):
        result = run_audit(
            context,
            group,
            repos=repos or (),
            owners=owner or (),
            workspaces=workspace or (),
            codes=code or (),
            strict=strict,
            require_mutual=require_mutual,
            fix=fix,
            pins=_parse_pairs("--pin", pin),
            assignments=_parse_pairs("--assign", assign),
            ask=_ask_for_workspace if is_prompting else None,
            dry_run=dry_run,
            standalone=standalone,
            against=against,
        )
    if format == "github":
        print_annotations(result, base := context.env.get("GITHUB_WORKSPACE") or context.cwd)
        if summary_file := context.env.get("GITHUB_STEP_SUMMARY"):
            append_step_summary(result, base, summary_file)
    elif format == "text":
        print_report(result, limit or None, was_fixing=bool(fix or dry_run or pin or assign))
    return result


def _parse_pairs(flag: str, arguments: _Names) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for argument in arguments or ():
        name, _, value = (part.strip() for part in argument.rpartition("="))
        if not name or not value:
            message = f"{flag} takes REPO=VALUE, but got '{argument}'."
            raise BadInput("usage", message, "See `wsctl audit --help`.")
        if pairs.setdefault(name, value) != value:
            raise BadInput("usage", f"{flag} names {name} twice.", "Keep one of them.")
    return pairs


def _ask_for_workspace(repo: str, reason: str) -> str:
    paragraph(f"{repo}: {reason}.", err=True)
    print("  Its workspace (Enter for none): ", end="", file=sys.stderr, flush=True)
    return os.fsdecode(read_line(sys.stdin.buffer, _MAX_ANSWER_BYTES, "the answer"))
