import pytest

from workspace_tool.team.direct.screen import (
    Screen,
    asks_question,
    has_empty_prompt,
    has_text_after_frame,
)

RULE = "─" * 20


@pytest.mark.parametrize(
    ("text", "cursor"),
    [
        ("Shall I go on? [y/n] y\nDone.\n> ", 2),
        ("Go on? (y/n)\n[wsctl 0123456789abcdef end]\n> ", 2),
        ("ready\n\n", 1),
        ("\n", 0),
        ("agent> ", 0),
        (f"> an earlier prompt\nDone?\n{RULE}\n❯\xa0\n{RULE}\n  ? for shortcuts", None),
        (f"╭{RULE}╮\n│ > \x1b[7mT\x1b[0;2mry this?\x1b[0m     │\n╰{RULE}╯", None),
        ("\x1b[1m›\x1b[0m \x1b[2mAsk anything\x1b[22m\n\n  model, folder", 0),
    ],
)
def test_empty_prompt_is_recognised(text, cursor):
    screen = Screen(text, cursor)
    assert (has_empty_prompt(screen), asks_question(screen)) == (True, False)


@pytest.mark.parametrize(
    ("text", "cursor"),
    [
        ("> half a li", 0),
        ("> a -> ", 0),
        ("> first line\n  second\n\n", 2),
        ("> \n  second line", 1),
        ("> first line\nsecond\n\n", 2),
        ("│ > \x1b[38;5;2mgreen\x1b[39m │", None),
        ("> \x1b[38;2;2;2;2mdark\x1b[0m", 0),
        ("me@host:~$ ", 0),
        ("Password: ", 0),
        ("a program with no prompt and no cursor", None),
        ("", 5),
    ],
)
def test_other_screens_are_not_an_empty_prompt(text, cursor):
    assert not has_empty_prompt(Screen(text, cursor))


@pytest.mark.parametrize(
    ("text", "cursor"),
    [
        ("Delete it (yes/no)\n\n", 1),
        ("Are you sure?\n\n", 1),
        ("Run it? [y/N]\n> ", 1),
        ("Overwrite it? (y/n)\nThis cannot be undone.\n\n", 2),
        ("Allow it?\n  1. Yes\n  2. No\nChoose one\n\n", 4),
        ("> \n● 1. Yes\n  2. No", None),
        ("Press Enter to go on\n\n", 1),
        ("(Y)es or (N)o: ", 0),
        ("> old\nProceed?\n│ ❯ 1. Yes │\n│   2. No  │", None),
        ("› \x1b[7mAllow once\x1b[0m\n  Deny", None),
    ],
)
def test_question_is_recognised(text, cursor):
    assert asks_question(Screen(text, cursor))


def test_text_after_a_paste_is_detected():
    pasted = "│ > body\n│ [wsctl 0123456789abcdef end]"
    assert not has_text_after_frame(Screen(f"{pasted}   │\n? for help", 1))
    assert has_text_after_frame(Screen(f"{pasted}git pu │", 1))
