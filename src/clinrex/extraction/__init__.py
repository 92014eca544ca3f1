"""Floor 4: the extractor, and a module for each way of learning one."""
