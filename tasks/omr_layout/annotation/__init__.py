"""The active-learning loop with a person as the annotator, for pages with no ground truth."""
