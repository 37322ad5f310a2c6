"""Codes from `change plan` and `deps outdated`."""

from workspace_tool.audit.rule import Rule

RULES = (
    Rule(
        "range-invalid",
        "warning",
        "A range of versions cannot be parsed, or is a tag that only the registry can resolve. It "
        "may or may not admit the provider's version.",
        "Check it by hand, or write it as a range.",
    ),
    Rule(
        "range-unchecked",
        "info",
        "A repo takes another by git URL, as an image or a submodule, or through a tool whose "
        "ranges wsctl does not read. It may be held at an old version.",
        "Check by hand which version it names.",
    ),
    Rule(
        "version-too-low",
        "warning",
        "The version that `--version` gives is lower than the changed symbols call for. Consumers "
        "outside the tree whose ranges admit it may break.",
        "Give a higher one, unless the symbols were never part of the package's interface.",
    ),
    Rule(
        "version-unknown",
        "warning",
        "A package has no version in its files and no release tag, or its next version cannot be "
        "worked out. The ranges on it were not checked.",
        "Fetch or make the tag of its last release. For a plan, pass `--version REPO=VERSION`.",
    ),
)
