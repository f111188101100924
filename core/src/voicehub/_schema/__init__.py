"""Options: the building blocks of schemas, and validation against them."""
