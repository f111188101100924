"""The served models: their names, their limits, and the options that callers may set."""
