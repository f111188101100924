"""The formats of tables, below the level of named columns."""
