"""The entry point of `wsctl hook`. It runs on every prompt, so it imports very little."""

import json
import os
import sys

from workspace_tool.core.known_hosts import DEFAULT_WATCHED_HOST
from workspace_tool.core.stdout import discard_output, is_closed_pipe
from workspace_tool.hooks.announced import AnnouncedMail
from workspace_tool.hooks.payload import HookCall, read_host_json
from workspace_tool.messages.storage.unread import find_unread, not_marked, reused_labels
from workspace_tool.waking.turns import Turns, session_folder

EVENT_NAMES = {"session-start": "SessionStart", "prompt": "UserPromptSubmit", "stop": "Stop"}
MAX_CONTEXT_CHARACTERS = 1900


def run_hook(arguments: list[str]) -> int:
    """Run `wsctl hook EVENT`, with `-C PATH` before or after it."""
    events = [*EVENT_NAMES, "watch"]
    try:
        event = next((argument for argument in arguments if argument in events), None)
        if event is None:
            raise ValueError(f"the event must be one of {', '.join(events)}")
        call = HookCall(read_host_json(), _option(arguments, "-C", "--repo") or ".")
        # A dispatched agent's prompt holds no text from mail, and its run is never prolonged.
        if os.environ.get("WSCTL_UNATTENDED"):
            return 0
        if call.remote:
            from workspace_tool.hooks.remote import run_remote_hook

            return run_remote_hook(event, call, _watched_host(arguments))
        if event == "watch":
            from workspace_tool.hooks.watch.main import watch

            return watch(call, _watched_host(arguments))
        if output := respond(event, call):
            print(json.dumps(output), flush=True)
    except Exception as error:
        if is_closed_pipe(error):
            discard_output()
        else:
            _log_error(error)
    return 0


def respond(event: str, call: HookCall) -> dict[str, object] | None:
    """Return the JSON to print for an event, or None."""
    if event == "stop":
        reason = "\n".join(_runtime_lines(event, call))
        return {"decision": "block", "reason": reason} if reason else None
    if event == "prompt" and call.checkout:
        Turns(session_folder(call.checkout.paths, call.session_id)).begin(call.prompt, call.at)
    lines = _briefing(call) if event == "session-start" else _new_mail(call)
    context = _truncate(lines, _runtime_lines(event, call))
    if not context:
        return None
    return {
        "hookSpecificOutput": {"hookEventName": EVENT_NAMES[event], "additionalContext": context}
    }


def _watched_host(arguments: list[str]) -> str:
    return _option(arguments, "--host") or DEFAULT_WATCHED_HOST


def _option(arguments: list[str], *names: str) -> str:
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=True):
        for name in filter(argument.startswith, names):
            return argument.removeprefix(name).removeprefix("=") or following
    return ""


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

    paths = [waiting[name] for name in not_marked(locations, list(new))]
    return new_mail_lines(paths, reused_labels(locations))


def _runtime_lines(event: str, call: HookCall) -> list[str]:
    if not (tree := call.runtime_tree()):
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
