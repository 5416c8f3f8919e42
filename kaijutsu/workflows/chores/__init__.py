"""What a worker does for the workflows. `kaijutsu.cli.chores` lists them."""
