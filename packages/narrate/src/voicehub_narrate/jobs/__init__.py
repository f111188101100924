"""Resumable jobs, which books and tables share: each piece is spoken once, and stored."""
