"""The entry point of `wsctl hook`. It runs on every prompt, so it imports very little."""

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
        if output := respond(event, HookCall(read_host_json(), _start_folder(arguments))):
            print(json.dumps(output), flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    except Exception as error:
        _log_error(error)
    return 0


def respond(event: str, call: HookCall) -> dict[str, object] | None:
    """Return the JSON to print for an event, or None."""
    if event == "stop":
        reason = "\n".join(_runtime_lines(event, call))
        return {"decision": "block", "reason": reason} if reason else None
    lines = _briefing(call) if event == "session-start" else _new_mail(call)
    context = _truncate(lines, _runtime_lines(event, call))
    if not context:
        return None
    return {
        "hookSpecificOutput": {"hookEventName": EVENT_NAMES[event], "additionalContext": context}
    }


def _start_folder(arguments: list[str]) -> str:
    for argument, following in zip(arguments, [*arguments[1:], "."], strict=True):
        if argument.startswith(("-C", "--repo")):
            return argument.removeprefix("-C").removeprefix("--repo").removeprefix("=") or following
    return "."


def _briefing(call: HookCall) -> list[str]:
    from workspace_tool.core.context import Context
    from workspace_tool.hooks.session_start import briefing

    # List the mail first: anything that arrives during the briefing is announced at the next hook.
    waiting = find_unread(call.checkout.mail_locations) if call.checkout else {}
    lines = briefing(Context(call.start))
    if call.checkout:
        announced = AnnouncedMail(call.checkout.mail_locations, call.session_id)
        announced.save(set(waiting))
        announced.forget_old_sessions()
    return lines


def _new_mail(call: HookCall) -> list[str]:
    if call.checkout is None:
        return []
    locations = call.checkout.mail_locations
    waiting, announced = find_unread(locations), AnnouncedMail(locations, call.session_id)
    new = waiting.keys() - announced.names() if waiting else ()
    if not new:
        return []
    announced.save(set(waiting))
    from workspace_tool.hooks.prompt_text import new_mail_lines

    return new_mail_lines([waiting[name] for name in new if not is_marked(locations, name)])


def _runtime_lines(event: str, call: HookCall) -> list[str]:
    tree_file = nearest_tree_file(call.checkout.paths.repo) if call.checkout else None
    tree = os.path.dirname(tree_file or "")
    if not tree or not os.path.isdir(os.path.join(tree, RUNTIME_FOLDER)):
        return []
    try:
        from workspace_tool.hooks.workspace import runtime_lines

        return runtime_lines(event, call, tree)
    except Exception as error:  # A damaged store must not hide the agent's mail.
        _log_error(error)
        return []


def _truncate(*parts: list[str]) -> str:
    """Join whole lines up to the limit. Drop quoted lines first: the others say what to do."""
    lines = [line for part in parts for line in part]
    while len("\n".join(lines)) > MAX_CONTEXT_CHARACTERS:
        quoted = [index for index, line in enumerate(lines) if line.startswith(("-", " "))]
        del lines[max(quoted or range(len(lines)), key=lambda index: len(lines[index]))]
    return "\n".join(lines)


def _log_error(error: Exception) -> None:
    print(f"wsctl hook: {error or type(error).__name__}", file=sys.stderr)


_MAX_SESSIONS = 100


class AnnouncedMail:
    """A cache of the mail announced to one session. If it is lost, mail is announced again."""

    def __init__(self, locations: list[RepoPaths], session_id: str) -> None:
        prefix = "".join(c for c in session_id if c.isascii() and c.isalnum())[:40]
        self._name = f"{prefix}-{zlib.crc32(session_id.encode(errors='replace')):08x}"
        self._locations = locations

    def names(self) -> set[str]:
        """Return the file names of the announced packages."""
        names: set[str] = set()
        for location in self._locations:
            try:
                with open(os.path.join(location.local, "told", self._name), "rb") as file:
                    names.update(os.fsdecode(file.read()).split("/"))
            except OSError:
                continue
        return names

    def save(self, names: set[str]) -> None:
        """Save the names in the first writable checkout."""
        from wsctl_manifests.base import atomic

        if not names:
            return
        for location in self._locations:
            try:
                atomic.make_ignored_folder(location.local)
                atomic.make_folders(location.local, folder := os.path.join(location.local, "told"))
                atomic.replace_file(os.path.join(folder, self._name), os.fsencode("/".join(names)))
            except OSError:
                continue
            return

    def forget_old_sessions(self) -> None:
        """Delete all but the most recent sessions' cache files."""
        for location in self._locations:
            try:
                with os.scandir(os.path.join(location.local, "told")) as entries:
                    oldest_first = sorted(entries, key=lambda entry: entry.stat().st_mtime)
                for entry in oldest_first[:-_MAX_SESSIONS]:
                    os.unlink(entry.path)
            except OSError:
                continue
