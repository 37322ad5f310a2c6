"""The table of limits states the numbers that the code uses."""

import pkgutil

import pytest

from tests.support import PROJECT

UNITS = {"KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
TESTING = "workspace_tool.change.testing"
GOALS = "workspace_tool.team.goals"
GOAL_STATE = "workspace_tool.team.goal_state"
CONSTANTS = {
    "a manifest": "wsctl_manifests.documents.errors:MAX_BYTES",
    "a build script": "wsctl_manifests.documents.source:MAX_SCRIPT_BYTES",
    "the `module`": "wsctl_manifests.packages.formats.hcl:MAX_PARSED_BYTES",
    "a Dockerfile": "wsctl_manifests.packages.ecosystems.docker:MAX_DOCKERFILE_BYTES",
    "the workspace members": "wsctl_manifests.packages.formats.members:MAX_WILDCARD_PATTERNS",
    "nesting": "wsctl_manifests.documents.errors:MAX_DEPTH",
    "a YAML file": "wsctl_manifests.documents.yaml_syntax:MAX_VALUES",
    "a source file": "workspace_tool.change.symbols.project:MAX_SOURCE_BYTES",
    "the blocks": "workspace_tool.change.symbols.reader:MAX_SCOPES",
    "the time to parse": "workspace_tool.change.symbols.reader:MAX_PARSE_SECONDS",
    "a repo's id": "wsctl_manifests.repo.identity:MAX_BYTES",
    "a subject": "workspace_tool.core.validation:MAX_SUBJECT_CHARACTERS",
    "the body": "workspace_tool.core.validation:MAX_BODY_BYTES",
    "the refs": "workspace_tool.messages.compose:MAX_REFS",
    "a mail file": "workspace_tool.messages.storage.filenames:MAX_PACKAGE_BYTES",
    "`requests.json`": "workspace_tool.messages.storage.requests_file:MAX_BYTES",
    "a chat post": "workspace_tool.team.chat.post:MAX_POST_BYTES",
    "a direct message": "workspace_tool.team.direct.outcomes:MAX_DIRECT_BYTES",
    "a plan": f"{GOAL_STATE}.model:MAX_PLAN_BYTES",
    "the tasks": f"{GOAL_STATE}.model:MAX_TASKS",
    "the depth": f"{GOAL_STATE}.model:MAX_LEVELS",
    "the dependencies": f"{GOAL_STATE}.model:MAX_DEPENDENCIES",
    "a goal's description": f"{GOAL_STATE}.validation:MAX_DESCRIPTION_BYTES",
    "a reason": f"{GOAL_STATE}.validation:MAX_NOTE_BYTES",
    "the file of `goals": f"{GOALS}.receipts:MAX_FILE_BYTES",
    "the export": "workspace_tool.audit.standalone:_MAX_EXPORT_BYTES",
    "an answer": "workspace_tool.cli.commands.audit.command:_MAX_ANSWER_BYTES",
    "a hook's stdin": "workspace_tool.hooks.payload:MAX_STDIN_BYTES",
    "one message": "workspace_tool.mcp_server.host_lines:MAX_MESSAGE_BYTES",
    "the headers": "workspace_tool.ui.server:MAX_HEADER_BYTES",
    "a line of output": "wsctl_manifests.base.runner:MAX_LINE_BYTES",
    "the log": "workspace_tool.hosts.dispatch.agent_run:MAX_LOG_BYTES",
    "the output of one build": f"{TESTING}.shell:MAX_LOG_BYTES",
    "the report that a test": f"{TESTING}.outcomes:MAX_REPORT_BYTES",
    "the results of one test": f"{TESTING}.outcomes:MAX_TESTS",
    "a file for `change": "workspace_tool.change.release.verdicts:MAX_RESULTS_BYTES",
    "the changed files in a diff": "workspace_tool.change.patch:MAX_FILES",
    "one file in a diff": "workspace_tool.change.patch:MAX_FILE_BYTES",
    "the cache of `wsctl test": f"{TESTING}.cache:MAX_BYTES",
    "the output of a hook": "wsctl_manifests.base.capture:MAX_OUTPUT_BYTES",
    "a clone's git": "wsctl_manifests.documents.errors:MAX_BYTES",
    "a clone's `info": "workspace_tool.core.merge_driver:_MAX_BYTES",
    "git's": "wsctl_manifests.repo.git_layout:_MAX_POINTER_BYTES",
}


@pytest.mark.parametrize("start", CONSTANTS)
def test_a_stated_limit_is_the_real_one(start):
    lines = (PROJECT / "docs/limits.md").read_text(encoding="utf-8").splitlines()
    [row] = [line for line in lines if line.startswith(f"| {start}")]
    number, unit = row.split("|")[2].replace(",", "").split()
    assert int(number) * UNITS.get(unit, 1) == pkgutil.resolve_name(CONSTANTS[start])
