"""From a job's takes to the files of a book."""
