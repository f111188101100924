"""The job mechanism under books and tables: pieces in, stored takes out."""
