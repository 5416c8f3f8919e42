"""The structs and errors that every other package shares."""
