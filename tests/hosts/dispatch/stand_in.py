"""An agent for `wsctl dispatch`. It answers, after asking the repo that its `ask` file names."""

import os
from pathlib import Path

from workspace_tool.core.context import Context
from workspace_tool.messages.check import check
from workspace_tool.messages.reply import reply
from workspace_tool.messages.send import send
from workspace_tool.messages.sent import list_sent
from workspace_tool.messages.show import show

for id in os.environ["WSCTL_MESSAGES"].split():
    show(Context(), id)
if Path("ask").exists() and not list_sent(Context()).requests:
    send(Context(), to=Path("ask").read_text(), subject="Passed on", body="Please.")
else:
    for message in check(Context(), open=True).messages:
        reply(Context(), message.id, "Here.", resolve="done")
