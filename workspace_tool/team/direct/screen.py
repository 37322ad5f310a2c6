"""Recognise an agent's prompt on its screen. Anything unrecognised is treated as unsafe."""

import re
from typing import NamedTuple

from workspace_tool.team.direct.frame import FRAME_END

_PROMPT_SYMBOL = "[>❯›]"
_BORDER = " \xa0│┃▌"
_PROMPT = re.compile(rf"[{_BORDER}]*[\w.@-]*{_PROMPT_SYMBOL}+(?P<typed>.*)")
_YES_OR_NO = re.compile(r"\by(es)?\W{1,3}no?\b|\(y\)es", re.IGNORECASE)
_MENU = re.compile(
    rf"[{_BORDER}]*{_PROMPT_SYMBOL}\s*(\d[.)]\s|(yes|no|allow|deny)\b)", re.IGNORECASE
)
_DIALOG = re.compile(
    r"[\[(]y(es)?\W{1,3}no?[\])]\W*$|^\W*\d[.)]\s+(yes|no|allow|deny)\b"
    r"|^\W*press (enter|return|any key)|\benter to (confirm|continue|select)|\besc to cancel",
    re.IGNORECASE,
)
_DIALOG_LINES = 5
_ESCAPE = re.compile(r"\x1b\[([\d;:]*)m|\x1b\].*?(?:\x1b\\|\x07)|[\x0e\x0f]")
_COLOUR = re.compile(r"\b[345]8;(5;\d+|2;\d+;\d+;\d+)")
_FAINT, _INVERSE = "2", "7"
_RESETS = {"22": {_FAINT}, "27": {_INVERSE}, "0": {_FAINT, _INVERSE}, "": {_FAINT, _INVERSE}}


class Screen(NamedTuple):
    """A pane's lines with their escape sequences, and the cursor's row unless it is hidden."""

    text: str
    cursor: int | None


def has_empty_prompt(screen: Screen) -> bool:
    """Return whether the input area holds only a prompt symbol and a placeholder."""
    lines = _without_placeholders(screen.text).split("\n")
    row = _input_row(lines, screen.cursor)
    if row is None:
        return False
    last = row if screen.cursor is None else screen.cursor
    prompt = _PROMPT.match(lines[row])
    typed = [prompt["typed"], *lines[row + 1 : last + 1]] if prompt else [lines[last]]
    return not "".join(typed).strip(_BORDER)


def asks_question(screen: Screen) -> bool:
    """Return whether the next key press would answer a question."""
    return _input_line(screen).rstrip(_BORDER).endswith("?") or offers_choice(screen)


def offers_choice(screen: Screen) -> bool:
    """Return whether the input line is, or is next to, a yes/no question or a menu entry."""
    line = _input_line(screen)
    return bool(_YES_OR_NO.search(line) or _MENU.match(line)) or any(
        map(_DIALOG.search, _last_lines(screen))
    )


def has_text_after_frame(screen: Screen) -> bool:
    """Return whether text was typed after a paste, if the host shows pastes in full."""
    *before, after = FRAME_END.split(_without_placeholders(screen.text))
    return bool(before and after.partition("\n")[0].strip(_BORDER))


def _last_lines(screen: Screen) -> list[str]:
    """Return the last non-blank lines, excluding the text of a pasted message."""
    text = FRAME_END.split(_without_placeholders(screen.text))[-1]
    return [line for line in text.split("\n") if line.strip(_BORDER)][-_DIALOG_LINES:]


def _input_line(screen: Screen) -> str:
    lines = _without_placeholders(screen.text).split("\n")
    row = _input_row(lines, screen.cursor)
    return "" if row is None else lines[row]


def _input_row(lines: list[str], cursor: int | None) -> int | None:
    """Return the row where input starts: at or above the cursor, or else the last prompt symbol."""
    if cursor is None:
        return max((row for row, line in enumerate(lines) if _PROMPT.match(line)), default=None)
    if cursor >= len(lines):
        return None
    non_blank = [row for row in range(cursor, -1, -1) if lines[row].strip(_BORDER)]
    for row in non_blank:
        if _PROMPT.match(lines[row]):
            return row
        # A draft or menu continues in indented lines, or ends at the cursor's blank line.
        if lines[row][0] not in _BORDER and lines[cursor].strip(_BORDER):
            break
    return non_blank[0] if non_blank else cursor


def _without_placeholders(text: str) -> str:
    """Blank out placeholders: faint text, and an inverse cursor on its first letter."""
    styles: set[str] = set()
    pieces = _ESCAPE.split(text)
    visible = [pieces[0]]
    for codes, piece in zip(pieces[1::2], pieces[2::2], strict=True):
        if codes is not None:
            for code in _COLOUR.sub("colour", codes).split(";"):
                styles = (styles | {code}) - _RESETS.get(code, set())
        is_hidden = _FAINT in styles or (_INVERSE in styles and len(piece) == 1)
        visible.append(re.sub(r"[^\n>❯›]", " ", piece) if is_hidden else piece)
    return "".join(visible)
