"""What the verbs and the chore of `kj schedule` are made of."""
