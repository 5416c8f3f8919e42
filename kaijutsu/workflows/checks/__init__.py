"""What `kj loop` and `kj try` share: running a check, against the protected files as they were."""
