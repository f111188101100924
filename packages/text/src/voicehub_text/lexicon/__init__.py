"""The respellings and phonemes that a caller gives for words, and their files."""
