"""The parts of `kj loop`. Its rules are in db/functions/workflows/loops."""
