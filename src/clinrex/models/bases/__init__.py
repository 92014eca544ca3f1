"""Trained base models: what gives a classifier's probabilities apart from its rules."""
