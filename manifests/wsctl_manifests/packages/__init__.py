"""Read what the package, build and deployment files of a repo publish and require."""
