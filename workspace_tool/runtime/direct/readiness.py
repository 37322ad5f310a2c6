"""Whether it is safe to type into a session's pane. Each answer is a reason not to, or empty."""

from workspace_tool.runtime.direct import screen, terminals
from workspace_tool.runtime.direct.tmux import View
from workspace_tool.runtime.processes import is_shell
from workspace_tool.runtime.sessions import Session

_TYPED = "Someone may have typed in its pane."
_ASKING = "Its pane shows a question."


def why_not_idle(session: Session) -> str:
    """What the store alone says against it."""
    if session.pane is None:
        return "It has no tmux pane."
    if session.idle_since is None:
        return "It is not known to be idle."
    return ""


def why_not_paste(session: Session, view: View) -> str:
    """What speaks against a paste into the pane as it is now."""
    if why := _why_not_in_front(session, view):
        return why
    if _may_have_typed(session, view):
        return _TYPED
    if screen.asks_question(view.screen):
        return _ASKING
    if not screen.has_empty_prompt(view.screen):
        return "Its pane shows no empty prompt."
    return ""


def why_not_enter(session: Session, before: View, view: View) -> str:
    """What has happened since the paste that would make Enter do something else."""
    if why := _why_not_in_front(session, view):
        return why
    if view.is_current and view.last_key != before.last_key:
        return _TYPED
    if screen.has_text_after_frame(view.screen):
        return _TYPED
    return _ASKING if screen.offers_choice(view.screen) else ""


def _why_not_in_front(session: Session, view: View) -> str:
    # An MCP server joins for its host, and a wrapper may outlive the host that it started.
    host = session.host
    if host and not host.is_running():
        return "The program that reported idle no longer runs."
    program = host if host and terminals.place_of(host, view.tty) != "away" else session.process
    if program is None or terminals.place_of(program, view.tty) != "front":
        return "Its program is not in the foreground of its pane."
    if is_shell(program):
        return "Its pane runs a shell."
    if view.refuses_paste or terminals.reads_lines(view.tty):
        return "Its program would not take a paste in one piece."
    if view.is_shared_or_off:
        return "Its pane's input is off, or is copied to other panes."
    return ""


def _may_have_typed(session: Session, view: View) -> bool:
    if session.input_mark is not None:
        return terminals.was_read_since(view.tty, session.input_mark)
    # tmux knows only the second of the last key, and only for a whole session of its own.
    return view.last_key >= int(session.idle_since or 0)
