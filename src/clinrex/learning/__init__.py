"""Floor 3: what the learners share: the index, folds, fitting, calibration, the privacy floor."""
