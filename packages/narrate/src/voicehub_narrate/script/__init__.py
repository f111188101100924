"""Who says what, and the silence after it."""
