"""Read what the package, build and deployment files of a repo publish and require."""

from wsctl_manifests.packages.ecosystems import is_package_file

__all__ = ["is_package_file"]
