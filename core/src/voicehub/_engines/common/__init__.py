"""What the speech and token routes share."""
