"""A reader for each kind of file. Each gives a `Document`, and marks what is not the book."""
