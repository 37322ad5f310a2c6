"""Which ranges are reported as excluding the working copy's version."""

import pytest

from workspace_tool.change.testing.ecosystems.cargo import Cargo
from workspace_tool.change.testing.ecosystems.maven import Maven


@pytest.mark.parametrize(
    ("ecosystem", "version", "allowing", "excluding"),
    [
        (Cargo(), "1.4.0", ["1", "1.2", "1.*", ">= 1, < 2", ""], ["=1.2.0", "~1.2", "0.9", "2"]),
        (Cargo(), "0.4.0", ["0.4", "*"], ["0.3"]),
        (Maven(), "2.0.0", ["1.0", "[1,2]", "[2]", "(,1],[2,)", ""], ["[1, 2)", "(2,)", "[1.0]"]),
        (Maven(), "1.10-SNAPSHOT", ["[1.9,2)"], ["[1,1.10)"]),
    ],
)
def test_a_range_is_read_as_its_toolchain_reads_it(ecosystem, version, allowing, excluding):
    allowed = [each for each in allowing + excluding if ecosystem.allows(each, version)]
    assert allowed == allowing
