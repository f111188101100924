"""What users hold: the model, its output and its streams."""
