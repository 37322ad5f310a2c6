"""The list of agent hosts. To add one, add a row here and a file to `hosts/supported/`.

A row says only how to recognize a host's processes and files, which code outside `hosts/` has to
do. The prompt hook loads this module, so it imports nothing.
"""


class KnownHost:
    """A host's name, and the traces that it leaves.

    - `program` is the name of its executable, if it runs in a terminal.
    - `chat_variable` has the id of the caller's chat, which is the `session_id` of its hooks.
    - `has_shared_daemon` says that one process runs the commands of all its chats. They inherit the
      first chat's token, but each gets its own `chat_variable`.
    - `project_variable` tells a hook which folder the chat was started in.
    - `rules_file` is the file of instructions that it reads in a repo, if that is not AGENTS.md.
    """

    def __init__(
        self,
        name: str,
        *,
        program: str = "",
        chat_variable: str = "",
        has_shared_daemon: bool = False,
        project_variable: str = "",
        rules_file: str = "",
    ) -> None:
        self.name = name
        self.program = program
        self.chat_variable = chat_variable
        self.has_shared_daemon = has_shared_daemon
        self.project_variable = project_variable
        self.rules_file = rules_file


_HOSTS = (
    KnownHost(
        "claude-code",
        program="claude",
        chat_variable="CLAUDE_CODE_SESSION_ID",
        project_variable="CLAUDE_PROJECT_DIR",
        rules_file="CLAUDE.md",
    ),
    KnownHost("codex", program="codex", chat_variable="CODEX_THREAD_ID", has_shared_daemon=True),
    KnownHost("opencode", program="opencode"),
    KnownHost("gemini", program="gemini", rules_file="GEMINI.md"),
    KnownHost("cursor"),
    KnownHost("claude-desktop"),
)
KNOWN_HOSTS = {host.name: host for host in _HOSTS}
# The installed hooks of this host run `wsctl hook watch` without `--host`.
DEFAULT_WATCHED_HOST = "claude-code"

HOST_PROGRAMS = [host.program for host in _HOSTS if host.program]
RULES_FILES = [host.rules_file for host in _HOSTS if host.rules_file]
_WITH_CHAT = [host for host in _HOSTS if host.chat_variable]
DAEMON_CHAT_VARIABLES = [host.chat_variable for host in _WITH_CHAT if host.has_shared_daemon]
INHERITED_CHAT_VARIABLES = [host.chat_variable for host in _WITH_CHAT if not host.has_shared_daemon]
# One that is always the caller's own comes first.
CHAT_VARIABLES = DAEMON_CHAT_VARIABLES + INHERITED_CHAT_VARIABLES
