"""Ways of working that are built from the kernel's parts.

Nothing below imports this package, except that a verb's module is imported when the verb is named.
`kaijutsu.cli.worker_parts` hands its chores and shell wrappers to each worker.
"""
