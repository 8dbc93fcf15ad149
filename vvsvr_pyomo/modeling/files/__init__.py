"""Models as files for solvers elsewhere, and their solutions read back."""
