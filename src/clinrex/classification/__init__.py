"""Floor 4: the classifier, and a module for each way of learning one."""
