"""Pure functions that read shell or SQL text and say what it would do."""
