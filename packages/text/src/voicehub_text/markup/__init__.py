"""One reader for each `text_format`. Each takes arriving text, and gives what is to be said."""
