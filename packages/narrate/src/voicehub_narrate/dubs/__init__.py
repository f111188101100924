"""Subtitles, spoken into a track that keeps their time."""
