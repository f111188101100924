"""A table of any length, spoken into shards by workers that may be on other machines."""
