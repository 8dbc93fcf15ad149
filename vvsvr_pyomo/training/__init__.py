"""From a problem or a model to a checked result."""
