"""Floor 5: the files that users bring and want back, a module for each format."""
