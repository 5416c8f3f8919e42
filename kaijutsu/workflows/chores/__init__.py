"""What a worker does for the workflows. `kaijutsu.cli.worker_parts` lists them."""
