"""The parts of `kj try`. Its rules are in db/functions/workflows/attempts."""
