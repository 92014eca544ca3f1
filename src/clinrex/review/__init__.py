"""Floor 7: the HTML report and the labelling page."""
