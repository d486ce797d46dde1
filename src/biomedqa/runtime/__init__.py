"""Running models: faster kernels, sharing work between processes, and writing long runs."""
