"""A reader for each kind of file. Each gives a `Manuscript`, and marks what is not the book."""
