"""`requests merge`: git's merge driver for `requests.json`. It does not scan, sync or lock."""

import os

from workspace_tool.core.context import Context
from workspace_tool.messages.storage.merge import MergeConflictError, merge_versions
from workspace_tool.messages.storage.requests_file import MAX_BYTES
from wsctl_manifests.base.atomic import replace_file
from wsctl_manifests.base.bounded import read_file
from wsctl_manifests.base.errors import BadInput, Refused
from wsctl_manifests.base.findings import Report


class Merged(Report):
    """The file that the result was written to."""

    file: str


def merge_requests(
    context: Context, base: str, ours: str, theirs: str, *, output: str | None = None
) -> Merged:
    """Merge three files into `output`, by default `ours`. If that fails, nothing is written."""
    try:
        versions = [
            read_file(os.path.join(context.cwd, p), MAX_BYTES) for p in (base, ours, theirs)
        ]
    except OSError as error:
        message = f"{error.filename} cannot be read: {error.strerror}."
        raise BadInput("requests-invalid", message, "Pass three versions of the file.") from None
    try:
        merged = merge_versions(*versions)
    except MergeConflictError as error:
        message = f"The records were not merged: {error}."
        raise Refused("merge-conflict", message, "Merge the file by hand.") from None
    path = os.path.join(context.cwd, output or ours)
    replace_file(path, merged)
    return Merged(path)
