"""A book as an EPUB 3 whose media overlays show each sentence as it is spoken."""
