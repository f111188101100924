"""Finds the text that a voice cannot say, and reports all of it at once."""
