"""Runs verbs in a kernel's process instead of this one."""
