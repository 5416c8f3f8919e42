"""Pure functions from stored blocks to a request that any provider accepts."""
