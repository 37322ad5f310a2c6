"""Read a repo's `test.*` settings."""

from pathlib import Path

import msgspec

from workspace_tool.change.testing.errors import Untested
from workspace_tool.core.repo_settings import TestingSettings
from wsctl_manifests.base.errors import did_you_mean
from wsctl_manifests.base.findings import first_error
from wsctl_manifests.repo.config import read_config
from wsctl_manifests.repo.paths import RepoPaths

_KEYS = list(TestingSettings.__annotations__)


def read_settings(folder: Path, main_checkout: Path) -> TestingSettings:
    """Return the settings in a checkout. Raise `Untested` if they cannot be read.

    A worktree has no config if git does not track it. Then the main checkout's counts.
    """
    paths = RepoPaths(str(folder))
    if not Path(paths.config).exists():
        paths = RepoPaths(str(main_checkout))
    config = read_config(paths)
    if config.top is None:
        error = first_error(config.findings)
        if error:
            raise Untested(error.describe())
        return TestingSettings()
    section = config.top.value.get("test") or {}
    if isinstance(section, dict):
        for key in sorted(section.keys() - _KEYS):
            suggestion = did_you_mean(key, _KEYS)
            raise Untested(f"{paths.config}: there is no setting test.{key}. {suggestion}".strip())
        if isinstance(section.get("copy"), str):
            section = {**section, "copy": [section["copy"]]}
    try:
        return msgspec.convert(section, TestingSettings, strict=False)
    except msgspec.ValidationError as error:
        cause = str(error).replace("$", "test")
        raise Untested(f"{paths.config}: {cause}; correct it with `wsctl config set`") from None
