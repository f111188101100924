"""What is installed: capability records, plugin discovery and hooks."""
