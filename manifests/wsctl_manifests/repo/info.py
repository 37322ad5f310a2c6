"""A repo: a folder that contains `.prd_plugin/`, with its parsed manifest and config."""

from typing import Literal

from msgspec import Struct, structs

from wsctl_manifests.base.findings import Finding, first_error
from wsctl_manifests.base.hints import Hint, wsctl
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.repo.config import Config, read_config
from wsctl_manifests.repo.declarations import Declaration
from wsctl_manifests.repo.identity import id_from_folder, id_problem
from wsctl_manifests.repo.manifest import Manifest, read_manifest
from wsctl_manifests.repo.paths import RepoPaths
from wsctl_manifests.repo.worktrees import Checkout

IdSource = Literal["manifest", "folder"]


class RepoInfo(Struct, frozen=True, eq=False, gc=False):
    """One repo. A scan makes one object for each, so they compare by identity."""

    id: str
    key: str
    """The normalized id, used for comparisons and folder names."""
    paths: RepoPaths
    manifest: Manifest
    config: Config
    declarations: tuple[Declaration, ...]

    @property
    def path(self) -> str:
        """The real path of its main checkout."""
        return self.paths.repo

    @property
    def id_source(self) -> IdSource:
        """Whether the id is pinned, or follows the folder's name."""
        return "manifest" if self.manifest.id else "folder"

    @property
    def workspace(self) -> str | None:
        """The workspace that it declares."""
        return self.manifest.workspace or None

    @property
    def file_findings(self) -> list[Finding]:
        """The findings from parsing its manifest and config."""
        findings = self.manifest.findings + self.config.findings
        return [structs.replace(finding, repo=self.id) for finding in findings]

    @property
    def is_broken(self) -> bool:
        """Whether its manifest or config has an error."""
        findings = self.manifest.findings + self.config.findings
        return bool(findings and first_error(findings))

    def answers_to(self, name: str) -> bool:
        """Return whether `name` is its id or one of its aliases."""
        key = normalize_name(name)
        return key == self.key or any(
            key == normalize_name(alias) for alias in self.manifest.aliases
        )

    def is_workspace_peer(self, other: "RepoInfo") -> bool:
        """Return whether both repos declare the same, non-empty workspace."""
        workspace, other_workspace = self.manifest.workspace, other.manifest.workspace
        return (
            other is not self
            and bool(workspace)
            and normalize_name(workspace) == normalize_name(other_workspace)
        )

    def with_hub(self, path: str) -> "RepoInfo":
        """Return a copy whose hub is `path`, overriding the config."""
        others = (declared for declared in self.declarations if declared.kind != "hub")
        hub = Declaration("hub", "", path.replace("\\", "/"))
        return structs.replace(self, declarations=(*others, hub))

    def id_finding(self) -> Finding | None:
        """Return an `identity-invalid` or `identity-auto` finding, if either applies."""
        field = self.manifest.id_field
        if problem := id_problem(self.id):
            message = f"'{self.id}' cannot be an id: {problem}"
            choose = wsctl("init --id ID", folder=self.path, complete=False)
            hint = Hint("Choose another with ", choose, ".")
            line = field.line if field else None
            return Finding(
                "identity-invalid", "error", self.id, message, hint, self.manifest.file, line
            )
        if self.manifest.id or (self.manifest.file and field is None):
            return None
        message = "its id follows the folder's name, so renaming the folder breaks its routes"
        hint = Hint("Pin it with ", wsctl("audit identity --fix"), ".")
        line = field.line if field else None
        return Finding("identity-auto", "warning", self.id, message, hint, self.manifest.file, line)


def read_repo(checkout: Checkout) -> RepoInfo:
    """Read a repo's files. A broken file becomes a finding on the repo, not an exception."""
    manifest, config = read_manifest(checkout.paths), read_config(checkout.paths)
    repo_id = manifest.id or id_from_folder(checkout.name)
    declarations = manifest.declarations + config.declarations
    return RepoInfo(
        repo_id, normalize_name(repo_id), checkout.paths, manifest, config, declarations
    )
