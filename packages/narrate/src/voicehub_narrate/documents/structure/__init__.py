"""What holds for a book in any format: its headings, chapters, notes and wrapping."""
