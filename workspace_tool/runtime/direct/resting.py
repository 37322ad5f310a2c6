"""What a `stop` hook leaves behind, so that a sender can tell later whether anyone has typed."""

from collections.abc import Mapping

from workspace_tool.runtime.direct.terminals import mark_input
from workspace_tool.runtime.direct.tmux import TmuxPane
from workspace_tool.runtime.processes import Pane


def mark_pane(pane: Pane, env: Mapping[str, str]) -> int | None:
    """The mark of a pane's input, if it can be had."""
    try:
        return mark_input(TmuxPane(pane, env).look().tty)
    except OSError:
        return None
