"""A shared instrument for people and language models, with Postgres as its kernel."""

__version__ = "0.1.0"
