"""Records what changes in a context's folders, and puts it back.

To record: `recorder` brackets each call, `tracker` keeps one folder's index in the `cache`, and `scan` compares the
two. To go back: `reversal` works out what to write, and `restore` writes it.
"""
