"""Running programs on the worker's machine."""
