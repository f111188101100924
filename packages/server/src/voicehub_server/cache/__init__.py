"""Speech that was made before, or is being made, for an equal request."""
