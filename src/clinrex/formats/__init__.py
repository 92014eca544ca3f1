"""Floor 5: a module for each file format."""
