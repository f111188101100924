"""Cutting text into pieces that an engine speaks reliably."""
