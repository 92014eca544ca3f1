"""Floor 1: the pattern tree, its printers and parser, and the batch matcher."""
