"""Where people sit: the ways to watch a context and answer its asks."""
