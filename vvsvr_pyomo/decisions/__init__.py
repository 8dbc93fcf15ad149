"""A fitted function inside the user's own Pyomo model."""
