"""Ways of working that are built from the kernel's parts.

Nothing below imports this package. The verbs of its top-level modules are found by reading them, and the command
hands its `chores` to each worker.
"""
