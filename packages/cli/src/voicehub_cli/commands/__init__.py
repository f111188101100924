"""One module for each command: its docstring, `add_arguments` and `run`."""
