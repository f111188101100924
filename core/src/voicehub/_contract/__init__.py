"""The contract with plugins: what they implement, and what they hand to the core."""
