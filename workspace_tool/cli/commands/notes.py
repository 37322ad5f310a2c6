"""`wsctl notes`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.options import AllowSecret, Body, BodyFile, DryRun, Offset, read_body
from workspace_tool.cli.output import Styled, echo, paragraph, print_findings, quote, short_path
from workspace_tool.core.context import Context
from workspace_tool.team.notes.archive import Archived, archive_notes
from workspace_tool.team.notes.lint import Linted, lint_notes
from workspace_tool.team.notes.note import OPEN
from workspace_tool.team.notes.post import PostedNote, post_note, reply_to_note
from workspace_tool.team.notes.query import Exchange, NoteList, list_notes, show_exchange
from workspace_tool.team.notes.templates import Template, TemplateName, note_template
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import one_line, pluralize

COMMANDS = {
    "post": "commands.notes:post",
    "list": "commands.notes:list_",
    "show": "commands.notes:show",
    "reply": "commands.notes:reply",
    "archive": "commands.notes:archive",
    "lint": "commands.notes:lint",
}


Dir = Annotated[
    str | None,
    typer.Option("--dir", metavar="PATH", help="The notes folder, if it is not kb/messages."),
]
File = Annotated[str, typer.Argument(help="A note's name or path, or a unique part of its name.")]


Sender = Annotated[
    str | None, typer.Option("--from", metavar="NAME", help="The sender: a name or a role.")
]


def _print_list(result: NoteList) -> None:
    part = f"{len(result.notes):,} of " if len(result.notes) < result.total else ""
    echo(f"{part}{pluralize(result.total, 'note')} in {one_line(short_path(result.folder))}")
    for note in result.notes:
        status = one_line(note.status or "no status", 30)
        label = Styled(f"[{status}]", "yellow" if status == OPEN else "dim")
        route = f"from {one_line(note.sender or '?', 80)} to {one_line(note.to or '?', 80)}"
        echo()
        paragraph(one_line(note.subject or "(no subject)", 300), label=label)
        paragraph(", ".join(filter(None, (route, note.sent_at))), indent=2)
        echo("  ", Styled(one_line(note.file), "dim"))
    if result.notes:
        echo(Hint("\nRead one with ", wsctl("notes show FILE", complete=False), "."))


def _print_exchange(result: Exchange) -> None:
    for number, note in enumerate(result.notes):
        name = Styled(one_line(note.file), "bold")
        echo("\n" if number else "", name, " (archived)" if note.archived else "")
        quote(note.text)


@command(_print_list, example="wsctl notes list --to reviewer --open", scans=False)
def list_(
    context: Context,
    to: Annotated[
        str | None,
        typer.Option("--to", metavar="NAME", help="Only notes for NAME or for all agents."),
    ] = None,
    only_open: Annotated[bool, typer.Option("--open", help="Only open notes.")] = False,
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


def _print_posted(result: PostedNote | Template) -> None:
    if isinstance(result, Template):
        echo(result.body.rstrip("\n"))
        return
    what = "a reply" if result.in_reply_to else "a note"
    paragraph(
        f"{what} for {result.to}:",
        label=Styled("Would post" if result.dry_run else "Posted", "green"),
    )
    echo("  ", one_line(short_path(result.path)))
    paragraph("Dry run: nothing was written." if result.dry_run else result.notice)


@command(
    _print_posted,
    example=(
        'wsctl notes post --to qa --from dev -s "Check 0042" --body "Is it safe?"\n'
        "wsctl notes post --template handoff > handoff.md"
    ),
    scans=False,
)
def post(
    context: Context,
    to: Annotated[
        str | None,
        typer.Option("--to", metavar="NAME", help='Who should read it: a role, or "all agents".'),
    ] = None,
    sender: Sender = None,
    subject: Annotated[
        str | None, typer.Option("--subject", "-s", metavar="TEXT", help="One line.")
    ] = None,
    body: Body = None,
    body_file: BodyFile = None,
    background: Annotated[
        str | None,
        typer.Option("--context", metavar="TEXT", help="What the reader cannot easily find out."),
    ] = None,
    template: Annotated[
        TemplateName | None,
        typer.Option("--template", help="Print a body to fill in, and post nothing."),
    ] = None,
    dir: Dir = None,
    allow_secret: AllowSecret = False,
    dry_run: DryRun = False,
) -> PostedNote | Template:
    """Leave a note for whoever next works in this checkout.

    A note starts no agent, reserves no work and grants no authority. To reach another repo, use
    `wsctl messages send`.
    """
    if template and (body, body_file, background) != (None, None, None):
        message = "--template only prints a template, so it takes no text."
        raise BadInput("usage", message, "To post the text, omit --template.")
    if template:
        return note_template(template)
    if to is None or sender is None or subject is None:
        given = {"--to": to, "--from": sender, "--subject": subject}
        missing = ", ".join(flag for flag, value in given.items() if value is None)
        raise BadInput("usage", f"A note needs {missing}.", "See `wsctl notes post --help`.")
    if background == "-" and "-" in (body, body_file):
        message = "The body and --context cannot both be read from stdin."
        raise BadInput("usage", message, "Pass one of them as text.")
    text = read_body(body, body_file)
    background = read_body("-", None) if background == "-" else background
    return post_note(
        context,
        to=to,
        sender=sender,
        subject=subject,
        body=text,
        background=background,
        dir=dir,
        allow_secret=allow_secret,
        dry_run=dry_run,
    )


@command(
    _print_posted, example='wsctl notes reply check-the-migration --body "It is safe."', scans=False
)
def reply(
    context: Context,
    file: File,
    body: Body = None,
    body_file: BodyFile = None,
    sender: Sender = None,
    dir: Dir = None,
    allow_secret: AllowSecret = False,
    dry_run: DryRun = False,
) -> PostedNote:
    """Answer a note, and mark it as answered.

    The reply is a new note to the original's sender. Only the original's status changes. A note
    for all agents needs --from. With --from as the note's own sender, the reply adds to the note
    and leaves it open.
    """
    return reply_to_note(
        context,
        file,
        body=read_body(body, body_file),
        sender=sender,
        dir=dir,
        allow_secret=allow_secret,
        dry_run=dry_run,
    )


def _print_archived(result: Archived) -> None:
    if not result.archived:
        echo("Nothing to archive.")
        return
    verb = "Would move" if result.dry_run else "Moved"
    echo(
        f"{verb} {pluralize(len(result.archived), 'note')} to {one_line(short_path(result.folder))}"
    )
    for name in result.archived:
        echo("  ", one_line(name))


def _print_linted(result: Linted) -> None:
    checked = f"{pluralize(result.checked, 'note')} in {one_line(short_path(result.folder))}"
    echo(f"{checked}: {pluralize(len(result.findings), 'finding')}")
    print_findings(result.findings)


@command(_print_archived, example="wsctl notes archive --answered", scans=False)
def archive(
    context: Context,
    files: Annotated[
        list[str] | None, typer.Argument(help="A note from each exchange to archive.")
    ] = None,
    answered: Annotated[
        bool, typer.Option("--answered", help="Every exchange in which no question is open.")
    ] = False,
    dry_run: DryRun = False,
    dir: Dir = None,
) -> Archived:
    """Move finished exchanges to archive/.

    A note always moves together with its replies. Nothing is deleted.
    """
    return archive_notes(context, files or (), answered=answered, dry_run=dry_run, dir=dir)


@command(
    _print_linted,
    example="wsctl notes lint",
    scans=False,
    exit_code=lambda result: 0 if result.ok else 1,
    renders_findings=True,
)
def lint(context: Context, dir: Dir = None) -> Linted:
    """Check names, headers and replies, and look for secrets.

    Exits 1 if there is a warning or an error.
    """
    return lint_notes(context, dir=dir)
