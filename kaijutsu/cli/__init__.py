"""The `kj` entry point, the verbs that need the caller's own machine, and process supervision."""
