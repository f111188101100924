"""Settings: the backend and its secrets, generation defaults, and reading YAML."""
