"""`wsctl notes post` and `wsctl notes reply`."""

from typing import Annotated

import typer

from workspace_tool.cli.command import command
from workspace_tool.cli.notes.options import Dir, File
from workspace_tool.cli.options import Body, BodyFile, read_body
from workspace_tool.cli.terminal import Styled, paragraph, say, short_path
from workspace_tool.notes.posting import Posted, post_note, reply_to_note
from workspace_tool.notes.templates import Template, TemplateName, note_template
from workspace_tool.tree.context import Context
from wsctl_manifests.base.errors import BadInput
from wsctl_manifests.base.text import one_line

Sender = Annotated[
    str | None, typer.Option("--from", metavar="NAME", help="Who is writing: a name or a role.")
]


def _print(result: Posted | Template) -> None:
    if isinstance(result, Template):
        say(result.body.rstrip("\n"))
        return
    what = "a reply" if result.in_reply_to else "a note"
    paragraph(f"{what} for {result.to}:", label=Styled("Posted", "green"))
    say("  ", one_line(short_path(result.path)))
    paragraph(result.notice)


@command(
    _print,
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
) -> Posted | Template:
    """Leave a note for whoever next works in this checkout.

    A note starts no agent, reserves no work and grants no authority. To reach another repo, use
    `wsctl messages send`.
    """
    if template and (body, body_file, background) != (None, None, None):
        message = "--template only prints a skeleton, so it takes no text."
        raise BadInput("usage", message, "To post the text, leave --template out.")
    if template:
        return note_template(template)
    if to is None or sender is None or subject is None:
        given = {"--to": to, "--from": sender, "--subject": subject}
        missing = ", ".join(flag for flag, value in given.items() if value is None)
        raise BadInput("usage", f"A note needs {missing}.", "See `wsctl notes post --help`.")
    if background == "-" and "-" in (body, body_file):
        message = "Both the body and --context are to come from stdin."
        raise BadInput("usage", message, "Give one of them as text.")
    text = read_body(body, body_file)
    background = read_body("-", None) if background == "-" else background
    return post_note(
        context, to=to, sender=sender, subject=subject, body=text, background=background, dir=dir
    )


@command(_print, example='wsctl notes reply check-the-migration --body "It is safe."', scans=False)
def reply(
    context: Context,
    file: File,
    body: Body = None,
    body_file: BodyFile = None,
    sender: Sender = None,
    dir: Dir = None,
) -> Posted:
    """Answer a note, and mark it as answered.

    The reply is a new note to the original's sender. Only the original's status changes. A note
    for all agents needs --from. With --from as the note's own sender, the reply adds to the note
    and leaves it open.
    """
    return reply_to_note(context, file, body=read_body(body, body_file), sender=sender, dir=dir)
