"""The parts of `kj artefact`."""
