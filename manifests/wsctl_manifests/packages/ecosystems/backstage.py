"""Backstage's `catalog-info.yaml`. A name is `kind:namespace/name`, in lower case."""

from wsctl_manifests.documents.yaml_syntax import read_yaml
from wsctl_manifests.packages.ecosystems.base import FileCache, PackageInfo, Requirement

_PROVIDED = "provided "
"""Marks the repo that implements an API, which outranks the one that only describes it."""


def read(path: str, _files: FileCache) -> PackageInfo:
    """Read the entities of a catalog file."""
    entities = [entity for entity in read_yaml(path) if entity["metadata"]["name"].text]
    names, requirements = [], []
    for entity in entities:
        metadata, spec = entity["metadata"], entity["spec"]
        namespace = metadata["namespace"].text or "default"
        names.append(_reference(metadata["name"].text, entity["kind"].text, namespace))
        names += [
            _PROVIDED + _reference(api.text, "api", namespace) for api in spec["providesApis"].items
        ]
        for key, kind in (("dependsOn", "component"), ("consumesApis", "api")):
            for item in spec[key].items:
                name = _reference(item.text, kind, namespace)
                requirements.append(
                    Requirement(item.text, "runtime", item.line, (_PROVIDED + name, name))
                )
    components = [entity for entity in entities if entity["kind"].text.lower() == "component"]
    if not entities:
        return PackageInfo()
    main = (components or entities)[0]["metadata"]
    return PackageInfo(requirements, main["name"].text, tuple(names), main["description"].text)


def _reference(text: str, default_kind: str, default_namespace: str) -> str:
    kind, _, rest = text.rpartition(":")
    namespace, _, name = rest.rpartition("/")
    return f"{kind or default_kind}:{namespace or default_namespace}/{name}".lower()
