"""Turns a script in Markdown into a narrated video. `render` has the steps in order."""
