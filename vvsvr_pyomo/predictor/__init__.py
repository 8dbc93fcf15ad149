"""The fitted function: its scaling, its domain, its file, and its import from scikit-learn."""
