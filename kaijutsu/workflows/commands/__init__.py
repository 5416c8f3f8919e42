"""What the workflows add to a model's shell. `kaijutsu.cli.worker_parts` lists each module's `WRAPPER`."""
