"""Each context's lasting sandbox, with its way to the network and its way to git. docs/sandbox.md describes it."""
