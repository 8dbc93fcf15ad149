"""`tune`: the kernel's widths, C, epsilon and D from the data."""
