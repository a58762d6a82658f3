"""The neural baselines, and the training loop that every torch translator shares."""
