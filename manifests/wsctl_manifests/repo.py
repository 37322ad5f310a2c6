"""A repo: a folder with `.prd_plugin/` in it, and all that it says about itself."""

from typing import Literal

from msgspec import Struct, structs

from wsctl_manifests.base.findings import Finding, first_error
from wsctl_manifests.base.text import normalize_name
from wsctl_manifests.config import Config, read_config
from wsctl_manifests.declarations import Declaration
from wsctl_manifests.identity import id_from_folder, id_problem
from wsctl_manifests.manifest import Manifest, read_manifest
from wsctl_manifests.paths import RepoPaths
from wsctl_manifests.worktrees import Checkout

IdSource = Literal["manifest", "folder"]


class RepoInfo(Struct, frozen=True, eq=False):
    """One repo. A scan makes one object for each, so they compare by identity."""

    id: str
    key: str
    """The id as it is compared, and as it names folders."""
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
        """What is wrong with its manifest and config."""
        findings = self.manifest.findings + self.config.findings
        return [structs.replace(finding, repo=self.id) for finding in findings]

    @property
    def is_broken(self) -> bool:
        """Whether its manifest or config cannot be trusted."""
        return first_error(self.manifest.findings + self.config.findings) is not None

    def answers_to(self, name: str) -> bool:
        """Whether `name` is its id or one of its aliases."""
        key = normalize_name(name)
        return key == self.key or any(
            key == normalize_name(alias) for alias in self.manifest.aliases
        )

    def is_workspace_peer(self, other: "RepoInfo") -> bool:
        """Whether two repos share a workspace. Having none is not sharing one."""
        ours, theirs = self.manifest.workspace, other.manifest.workspace
        return other is not self and bool(ours) and normalize_name(ours) == normalize_name(theirs)

    def with_hub(self, path: str) -> "RepoInfo":
        """This repo with another hub than the one in its config."""
        others = (declared for declared in self.declarations if declared.kind != "hub")
        hub = Declaration("hub", "", path.replace("\\", "/"))
        return structs.replace(self, declarations=(*others, hub))

    def id_finding(self) -> Finding | None:
        """`identity-invalid` or `identity-auto`, if either applies."""
        field = self.manifest.id_field
        if problem := id_problem(self.id):
            message = f"'{self.id}' cannot be an id: {problem}"
            hint = "Give it another with `wsctl init --id ID` in that repo."
            line = field.line if field else None
            return Finding(
                "identity-invalid", "error", self.id, message, hint, self.manifest.file, line
            )
        if self.manifest.id or (self.manifest.file and field is None):
            return None
        message = "its id follows the folder's name, so renaming the folder breaks its routes"
        hint = "Pin it with `wsctl audit identity --fix`."
        line = field.line if field else None
        return Finding("identity-auto", "warning", self.id, message, hint, self.manifest.file, line)


def read_repo(checkout: Checkout) -> RepoInfo:
    """Read a repo's files. This never fails: a broken file is a finding on the repo."""
    manifest, config = read_manifest(checkout.paths), read_config(checkout.paths)
    repo_id = manifest.id or id_from_folder(checkout.name)
    declarations = manifest.declarations + config.declarations
    return RepoInfo(
        repo_id, normalize_name(repo_id), checkout.paths, manifest, config, declarations
    )
