"""How the words for outcomes and states look, and the foot of a page."""

from workspace_tool.cli.output import Style, Styled, echo

_STYLES: dict[str, Style] = {
    "delivered": "green",
    "done": "green",
    "parked": "cyan",
    "held": "yellow",
    "declined": "red",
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
    """An outcome, a state or a resolution."""
    return Styled(text, _STYLES.get(text, "")) if text else Styled("-", "dim")


def print_more(*, more: bool, shown: int, total: int) -> None:
    """Say that a list goes on."""
    if more:
        echo(f"\n{shown} of {total:,} shown. Page with --offset N or --limit N.")
