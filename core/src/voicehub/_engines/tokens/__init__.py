"""The token transport: the backend runs the language model; the prompt and codec are here."""
