"""Readers of users' files: documents become blocks of text, and tables rows of cells."""
