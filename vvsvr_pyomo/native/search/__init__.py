"""Branch and bound for a linear program whose variables include fitted functions' values."""
