"""Nested cross-validation of the classic recipe against untuned defaults, and what can be learned from it."""
