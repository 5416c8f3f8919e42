"""Kaijutsu's HTTP API."""
