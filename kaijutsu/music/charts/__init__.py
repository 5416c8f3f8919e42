"""Charts: songs as small text files."""
