"""`wsctl notes list` and `wsctl notes show`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.notes.options import Dir, File
from workspace_tool.cli.options import Offset
from workspace_tool.cli.terminal import Styled, paragraph, quote, say, short_path
from workspace_tool.notes.listing import Exchange, NoteList, list_notes, show_exchange
from workspace_tool.notes.note import OPEN
from workspace_tool.tree.context import Context
from wsctl_manifests.base.text import counted, one_line


def _print_list(result: NoteList) -> None:
    part = f"{len(result.notes):,} of " if len(result.notes) < result.total else ""
    say(f"{part}{counted(result.total, 'note')} in {one_line(short_path(result.folder))}")
    for note in result.notes:
        status = one_line(note.status or "no status", 30)
        label = Styled(f"[{status}]", "yellow" if status == OPEN else "dim")
        parties = f"from {one_line(note.sender or '?', 80)} to {one_line(note.to or '?', 80)}"
        say()
        paragraph(one_line(note.subject or "(no subject)", 300), label=label)
        paragraph(", ".join(filter(None, (parties, note.sent_at))), indent=2)
        say("  ", Styled(one_line(note.file), "dim"))
    if result.notes:
        say("\nRead one with `wsctl notes show FILE`.")


def _print_exchange(result: Exchange) -> None:
    for number, note in enumerate(result.notes):
        name = Styled(one_line(note.file), "bold")
        say("\n" if number else "", name, " (archived)" if note.archived else "")
        quote(note.text)


@command(_print_list, example="wsctl notes list --to reviewer --open", scans=False)
def list_(
    context: Context,
    to: Annotated[
        str | None,
        typer.Option("--to", metavar="NAME", help="Only notes for NAME or for all agents."),
    ] = None,
    only_open: Annotated[bool, typer.Option("--open", help="Only notes that still wait.")] = False,
    limit: Annotated[
        int | None, typer.Option("--limit", min=1, metavar="N", help="Show at most N.")
    ] = None,
    offset: Offset = 0,
    dir: Dir = None,
) -> NoteList:
    """List this checkout's notes, oldest first."""
    return list_notes(context, to=to, only_open=only_open, dir=dir, limit=limit, offset=offset)


@command(_print_exchange, example="wsctl notes show check-the-migration", scans=False)
def show(context: Context, file: File, dir: Dir = None) -> Exchange:
    """Print the whole exchange that a note is part of."""
    return show_exchange(context, file, dir=dir)
