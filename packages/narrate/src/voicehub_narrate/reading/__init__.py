"""From users' files to blocks of text and rows of cells."""
