"""Audio and text, apart from any engine."""
