"""Floor 5: scores, intervals and agreement."""
