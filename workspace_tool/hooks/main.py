"""What each session has been told, so that it is told once. Standard library only."""

import json
import os
import sys
import zlib

from workspace_tool.hooks.payload import HookCall, read_host_json
from workspace_tool.messages.storage.unread import find_unread, is_marked
from wsctl_manifests.paths import RUNTIME_FOLDER, RepoPaths, nearest_tree_file

EVENT_NAMES = {"session-start": "SessionStart", "prompt": "UserPromptSubmit", "stop": "Stop"}
MAX_CONTEXT_CHARACTERS = 1900


def run_hook(arguments: list[str]) -> int:
    """Run `wsctl hook EVENT`, with `-C PATH` before or after it."""
    try:
        event = next((argument for argument in arguments if argument in EVENT_NAMES), None)
        if event is None:
            raise ValueError(f"the event must be one of {', '.join(EVENT_NAMES)}")
        if output := respond(event, HookCall(read_host_json(), _start_in(arguments))):
            print(json.dumps(output), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    except Exception as failure:
        _log_error(failure)
    return 0


def respond(event: str, call: HookCall) -> dict[str, object] | None:
    """What to print for an event, if anything."""
    if event == "stop":
        reason = "\n".join(_from_runtime(event, call))
        return {"decision": "block", "reason": reason} if reason else None
    lines = _briefing(call) if event == "session-start" else _news(call)
    context = _truncate(lines, _from_runtime(event, call))
    if not context:
        return None
    return {
        "hookSpecificOutput": {"hookEventName": EVENT_NAMES[event], "additionalContext": context}
    }


def _start_in(arguments: list[str]) -> str:
    for argument, following in zip(arguments, [*arguments[1:], "."], strict=True):
        if argument.startswith(("-C", "--repo")):
            return argument.removeprefix("-C").removeprefix("--repo").removeprefix("=") or following
    return "."


def _briefing(call: HookCall) -> list[str]:
    from workspace_tool.core.context import Context
    from workspace_tool.hooks.session_start import briefing

    # Whatever is here before the briefing is counted in it; what comes later is news.
    waiting = find_unread(call.checkout.mail_locations) if call.checkout else {}
    lines = briefing(Context(call.start))
    if call.checkout:
        told = AnnouncedMail(call.checkout.mail_locations, call.session_id)
        told.save(set(waiting))
        told.forget_old_sessions()
    return lines


def _news(call: HookCall) -> list[str]:
    if call.checkout is None:
        return []
    homes = call.checkout.mail_locations
    waiting, told = find_unread(homes), AnnouncedMail(homes, call.session_id)
    untold = waiting.keys() - told.names() if waiting else ()
    if not untold:
        return []
    told.save(set(waiting))
    from workspace_tool.hooks.prompt_text import new_mail_lines

    return new_mail_lines([waiting[name] for name in untold if not is_marked(homes, name)])


def _from_runtime(event: str, call: HookCall) -> list[str]:
    tree_file = nearest_tree_file(call.checkout.paths.repo) if call.checkout else None
    tree = os.path.dirname(tree_file or "")
    if not tree or not os.path.isdir(os.path.join(tree, RUNTIME_FOLDER)):
        return []
    try:
        from workspace_tool.hooks.workspace import runtime_lines

        return runtime_lines(event, call, tree)
    except Exception as failure:  # A damaged runtime must not cost the agent its mail.
        _log_error(failure)
        return []


def _truncate(*parts: list[str]) -> str:
    """Whole lines within the limit. Quoted lines go first, since wsctl's own say what to do."""
    lines = [line for part in parts for line in part]
    while len("\n".join(lines)) > MAX_CONTEXT_CHARACTERS:
        quoted = [at for at, line in enumerate(lines) if line.startswith(("-", " "))]
        del lines[max(quoted or range(len(lines)), key=lambda at: len(lines[at]))]
    return "\n".join(lines)


def _log_error(failure: Exception) -> None:
    print(f"wsctl hook: {failure or type(failure).__name__}", file=sys.stderr)


_SESSIONS_KEPT = 100


class AnnouncedMail:
    """A memo. Losing it only means that the session is told again."""

    def __init__(self, homes: list[RepoPaths], session_id: str) -> None:
        plain = "".join(c for c in session_id if c.isascii() and c.isalnum())[:40]
        self._name = f"{plain}-{zlib.crc32(session_id.encode(errors='replace')):08x}"
        self._homes = homes

    def names(self) -> set[str]:
        """The file names of the packages that the session knows of."""
        names: set[str] = set()
        for home in self._homes:
            try:
                with open(os.path.join(home.local, "told", self._name), "rb") as file:
                    names.update(os.fsdecode(file.read()).split("/"))
            except OSError:
                continue
        return names

    def save(self, names: set[str]) -> None:
        """Keep the names in the first checkout that we may write to."""
        from wsctl_manifests.base import atomic as durable

        for home in self._homes if names else ():
            try:
                durable.make_ignored_folder(home.local)
                durable.make_folders(home.local, folder := os.path.join(home.local, "told"))
                durable.replace_file(os.path.join(folder, self._name), os.fsencode("/".join(names)))
            except OSError:
                continue
            return

    def forget_old_sessions(self) -> None:
        """Keep the memos of the latest sessions only."""
        for home in self._homes:
            try:
                with os.scandir(os.path.join(home.local, "told")) as memos:
                    oldest_first = sorted(memos, key=lambda memo: memo.stat().st_mtime)
                for memo in oldest_first[:-_SESSIONS_KEPT]:
                    os.unlink(memo.path)
            except OSError:
                continue
