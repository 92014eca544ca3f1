"""Floor 2: a trained model as data: apply, explain, save, load, export."""
