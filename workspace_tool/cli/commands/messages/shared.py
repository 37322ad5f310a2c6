"""What the mail commands share: the id argument, and the styles of outcomes and states."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from workspace_tool.cli.output import Style, Styled, echo, table

if TYPE_CHECKING:
    from workspace_tool.messages.broadcast import RecipientResult

Id = Annotated[str, typer.Argument(help="Such as storefront:REQ-001, billing:MSG-003 or REQ-001.")]
DRY_RUN = "Dry run, nothing written: "

_STYLES: dict[str, Style] = {
    "delivered": "green",
    "done": "green",
    "unaffected": "green",
    "parked": "cyan",
    "held": "yellow",
    "stale": "yellow",
    "new": "yellow",
    "declined": "red",
    "unreachable": "red",
    "unread": "bold",
    "archived": "dim",
    "withdrawn": "dim",
}
AFTER_REPLY = {
    "delivered": "",
    "parked": ": the other repo's next check collects it",
    "held": ": it goes at the next sync that can deliver it",
    "local": ": it stays in this repo",
}


def style_status(text: str | None) -> Styled:
    """Style an outcome, a state or a resolution."""
    return Styled(text, _STYLES.get(text, "")) if text else Styled("-", "dim")


def print_recipients(recipients: "Sequence[RecipientResult]") -> None:
    """Print the outcome for each recipient of a group."""
    rows = [
        (each.repo, each.id or "-", style_status(each.outcome), "woken" if each.watched else "-")
        for each in recipients
    ]
    table(("repo", "id", "outcome", "agent"), rows)


def print_more(*, more: bool, shown: int, total: int) -> None:
    """Say that a list has more pages."""
    if more:
        echo(f"\n{shown} of {total:,} shown. Page with --offset N or --limit N.")
