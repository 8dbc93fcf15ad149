"""Plumbing: validation, atomic files, threads, clock and memory."""
