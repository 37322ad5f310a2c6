"""The ecosystems that `wsctl test` can link. To add one, write its file and list it here."""

from workspace_tool.change.testing.ecosystems.base import Ecosystem
from workspace_tool.change.testing.ecosystems.cargo import Cargo
from workspace_tool.change.testing.ecosystems.go import Go
from workspace_tool.change.testing.ecosystems.gradle import Gradle
from workspace_tool.change.testing.ecosystems.maven import Maven
from workspace_tool.change.testing.ecosystems.npm import Npm
from workspace_tool.change.testing.ecosystems.python import Python

ECOSYSTEMS: tuple[Ecosystem, ...] = (Python(), Npm(), Go(), Cargo(), Maven(), Gradle())
"""Two may share a name, as Maven and Gradle do. The first that knows a project gets it."""
