"""Settings: the backend, generation defaults and the config file."""
