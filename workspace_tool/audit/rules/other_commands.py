"""Codes that other commands report. The audit has no check for them, but explains them."""

from workspace_tool.audit.rule import Rule

RULES = (
    Rule(
        "target-undeclared",
        "error",
        "The sender does not declare the target, or the name is its own or an external "
        "provider's. The send is refused, and nothing is written.",
        "`wsctl destinations` lists what the repo can reach. Its owner adds a route with "
        "`wsctl peers add ID`.",
    ),
    Rule(
        "target-unwritable",
        "warning",
        "The route is valid, but writing to the target's inbox failed, as it does in a sandbox. "
        "The message is held in the sender's outbox.",
        "Nothing is lost: the target collects it when it next syncs. To deliver it from here, "
        "correct the permissions and run `wsctl messages sync`.",
    ),
    Rule(
        "prefer-workspace-chat",
        "info",
        "The request was sent to a workspace peer, and that workspace has a live channel.",
        "Nothing needs fixing. For a quick question, use the channel that `wsctl destinations` "
        "shows; use requests for what must outlast the session.",
    ),
    Rule(
        "no-target",
        "warning",
        "A send had no `--to`, so the request was filed in the repo itself and not delivered.",
        "Send it with `--to ID`. If it is meant for this repo, pass `--scope local`.",
    ),
    Rule(
        "secret-in-text",
        "warning",
        "Text that was written to a tracked file might hold a password, or holds a credential "
        "that `--allow-secret` let through. Without that option, a credential is refused with "
        "this code, and nothing is written.",
        "Remove it. If it is a real credential, revoke it and issue a new one.",
    ),
    Rule(
        "no-hub",
        "error",
        "A request about the plugin goes to the hub, and the repo has none. Nothing is written.",
        "Set `requests.upstream_hub_path` in `config.json` or the variable `PRD_UPSTREAM_HUB`, "
        "or name a target with `--to ID`.",
    ),
    Rule(
        "request-not-withdrawn",
        "warning",
        "A request was closed in the repo that sent it. Its target was not notified, and may "
        "still act on it.",
        "To withdraw it, run `wsctl requests close ID --resolve withdrawn`.",
    ),
    Rule(
        "sync-failed",
        "warning",
        "A command could not collect or mark mail, because a file could not be written or read. "
        "What it shows may be out of date. Nothing is lost.",
        "Fix the cause that the finding names, and run `wsctl messages sync`.",
    ),
    Rule(
        "settings-invalid",
        "error",
        "`wsctl.toml` or a `WSCTL_*` variable has a value that cannot be used. Commands that scan "
        "stop, because continuing without the tree's policy could allow what it forbids.",
        "Correct the line or the variable that the error names. "
        "`wsctl schema settings` shows what is allowed.",
    ),
    Rule(
        "variable-ignored",
        "warning",
        "A `WSCTL_*` variable sets a workspace's `defaults` or `channels`. All agents share those, "
        "so they are read only from `wsctl.toml`.",
        "Unset the variable, and use `wsctl config set KEY VALUE`.",
    ),
    Rule(
        "answer-incomplete",
        "warning",
        "A repo may hide a dependency, because its manifest or one of its main package files is "
        "invalid, or because the scan or a sparse checkout left it out. The rest of the answer is "
        "given, but a command that is used as a gate exits with 1.",
        "Fix what the other findings name. To accept a known case, add an `[[audit.ignore]]` entry "
        "with that finding's code and repo to `wsctl.toml`.",
    ),
    Rule(
        "dependencies-not-inferred",
        "info",
        "A drawing is empty, or `--no-infer` was passed, so dependencies in package files may be "
        "missing from the result.",
        "Follow the hint.",
    ),
    Rule(
        "packages-not-shown",
        "info",
        "A repo is a monorepo, and the map shows all of its packages as one node.",
        "Add `--packages` to show each package, or adopt them with `wsctl init --all --packages`.",
    ),
    Rule(
        "wake-capped",
        "warning",
        "A watched session has items waiting, but was not woken for them, because it has reached "
        "a cap. Two agents may be answering each other in a loop.",
        "Send the session any prompt. To allow more wakes, raise `wake.max_between_prompts`.",
    ),
    Rule(
        "store-read-only",
        "warning",
        "A policy file has changed, and a command that cannot write to `.wsctl/` used the previous "
        "policy. This happens in an agent's sandbox.",
        "Call the MCP tool instead, or run any workspace command outside the sandbox.",
    ),
    Rule(
        "host-allow-unused",
        "info",
        "`--allow` wrote nothing, because this host does not ask about wsctl's tools, or keeps "
        "its approvals in a place of its own.",
        "If the host asks, approve the tools there.",
    ),
    Rule(
        "host-entry-kept",
        "warning",
        "The host's settings have a wsctl server, skill or plugin that wsctl did not "
        "write, so it was neither replaced nor removed.",
        "Keep it if it is yours. Otherwise delete the entry, and run the command again.",
    ),
    Rule(
        "host-entry-unapproved",
        "warning",
        "The repo's wsctl server has a command, a variable or another key that wsctl does not "
        "write. It could start any program, so it was not pre-approved.",
        "Read the entry. Approve it in the host if you trust it, and otherwise delete it.",
    ),
    Rule(
        "host-root-replaced",
        "warning",
        "A desktop app has one wsctl server for one tree, and this install changed its root.",
        "To serve both trees, install again with a `--root` that contains both.",
    ),
    Rule(
        "host-rules-hidden",
        "warning",
        "The install created `AGENTS.md` beside a `CLAUDE.md`. Some hosts read only the former.",
        "The block in `AGENTS.md` says to read both. The finding says how to have them loaded.",
    ),
    Rule(
        "host-variable-withheld",
        "warning",
        "A `WSCTL_*` setting is in your shell's environment, but the host does not pass it to the "
        "server, so agents run with another value.",
        "Move it into `wsctl.toml` with `wsctl config set KEY VALUE`.",
    ),
)
