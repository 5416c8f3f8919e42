"""Reads a musician's reply as a bandmate would hear it. docs/musicians.md has the rules."""
