"""The analyst's worked example: its data, and the scripts that play its two models."""
