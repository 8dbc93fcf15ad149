"""Shape constraints on a fitted function: what they say, where they fail, and their proof."""
