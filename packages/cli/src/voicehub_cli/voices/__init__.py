"""Voices that have a name: the config file's, and those stored in a folder."""
