"""What the notes commands share."""

from typing import Annotated

import typer

Dir = Annotated[
    str | None,
    typer.Option("--dir", metavar="PATH", help="The notes folder, if it is not kb/messages."),
]
File = Annotated[
    str, typer.Argument(help="A note's name or path, or a part of the name that only it has.")
]
