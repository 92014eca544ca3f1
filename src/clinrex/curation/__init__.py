"""Floor 6: checking labels, and choosing what to label."""
