"""The words of a book that a voice may say wrongly: finding them, and a lexicon to correct them."""
